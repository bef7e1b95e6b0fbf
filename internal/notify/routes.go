package notify

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/specfile"
)

// The kinds of receiver.
const (
	slack   = "slack"
	teams   = "teams"
	webhook = "webhook"
)

const (
	// everything stands for all kinds of event.
	everything Kind = "all"
	// maxFile is what a Secret can hold.
	maxFile = 1 << 20
)

// route is one receiver, and the events that it wants.
type route struct {
	Name string `json:"name"`
	Type string `json:"type"`
	URL  string `json:"url"`
	// Authorization is sent as that header.
	Authorization string `json:"authorization"`
	Selector      string `json:"selector"`
	Events        []Kind `json:"events"`

	selector labels.Selector
}

// addresses matches what an error may have quoted of one, in whatever place the file had it.
var addresses = regexp.MustCompile(`\S*//\S*`)

// CheckFile says what is wrong with a file of routes, if one is named.
func CheckFile(file string) error {
	_, err := readRoutes(file)
	return err
}

// readRoutes returns none if no file is named.
func readRoutes(file string) ([]route, error) {
	if file == "" {
		return nil, nil
	}
	source, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	var document struct {
		Routes []route `json:"routes"`
	}
	err = specfile.ReadOne(source, maxFile, &document)
	for i := 0; err == nil && i < len(document.Routes); i++ {
		err = document.Routes[i].check(document.Routes[:i])
		if err != nil {
			err = fmt.Errorf("route %d: %w", i+1, err)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %s", file, addresses.ReplaceAllString(err.Error(), "(an address)"))
	}
	return document.Routes, nil
}

func (r *route) check(earlier []route) (err error) {
	r.Type = strings.ToLower(r.Type)
	r.URL, r.Authorization = strings.TrimSpace(r.URL), strings.TrimSpace(r.Authorization)
	switch address, err := url.Parse(r.URL); {
	case content.IsDNS1123Label(r.Name) != nil:
		return errors.New("it needs a name of lower-case letters, digits and dashes")
	case slices.ContainsFunc(earlier, func(other route) bool { return other.Name == r.Name }):
		return fmt.Errorf("an earlier route has the name %s too", r.Name)
	case !slices.Contains([]string{slack, teams, webhook}, r.Type):
		return errors.New("its type must be slack, teams or webhook")
	case err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http":
		return errors.New("its url must be an https or http address")
	}
	for _, kind := range r.Events {
		if kind != everything && !slices.Contains(kinds, kind) {
			return fmt.Errorf("there is no event %q; the events are %v, and all", kind, kinds)
		}
	}
	r.selector, err = labels.Parse(r.Selector)
	if err != nil {
		return errors.New("its selector must be one that kubectl takes, such as env=prod")
	}
	return nil
}

func (r *route) wants(e *Event) bool {
	listed := slices.Contains(r.Events, e.Kind) || slices.Contains(r.Events, everything) ||
		e.Kind == record.Recovered && slices.Contains(r.Events, record.Finished)
	return (listed || len(r.Events) == 0 && e.Kind != record.Routine && e.Kind != Changed) &&
		r.selector.Matches(labels.Set(e.Labels))
}
