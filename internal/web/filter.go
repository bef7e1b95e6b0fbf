package web

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/fleet"
)

// filter chooses clusters. All of it is in the address, so that a view can be kept or sent.
type filter struct {
	Search, Labels, State, Version, Region string
	// By is the label that names a cluster's environment.
	By   string
	Page int

	query    url.Values
	selector labels.Selector
	// Mistake says what is wrong with Labels, which then choose nothing.
	Mistake string
}

func filterOf(query url.Values) filter {
	value := func(name string) string { return strings.TrimSpace(query.Get(name)) }
	f := filter{
		Search: value("q"), Labels: value("label"), State: value("state"), Version: value("version"),
		Region: value("region"),
		By:     cmp.Or(value("by"), "env"), query: query,
	}
	f.Page, _ = strconv.Atoi(value("page")) // Anything else is the first.
	var err error
	f.selector, err = labels.Parse(f.Labels)
	if err != nil {
		f.selector, f.Mistake = labels.Nothing(), "The labels are not a selector such as env=prod: "+err.Error()
	}
	return f
}

// With returns the query of the same view with other values, given in pairs. An empty one is removed.
func (f filter) With(pairs ...string) string {
	query := maps.Clone(f.query)
	query.Del("page")
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return "?" + query.Encode()
}

// matches leaves the state aside, which the counts by state need.
func (f *filter) matches(e *fleet.Entry) bool {
	chosen := func(version string) bool { return strings.HasPrefix(version+".", f.Version+".") }
	if f.Version != "" && !slices.ContainsFunc(versionsOf(e), chosen) ||
		f.Region != "" && regionOf(e) != f.Region || !f.selector.Matches(e.Labels) {
		return false
	} else if f.Search == "" {
		return true
	}
	known := strings.ToLower(strings.Join([]string{e.ClusterName, e.Name, e.Config.Spec.ResourceGroup, e.Reason()}, " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(f.Search)), func(word string) bool {
		return !strings.Contains(known, word)
	})
}

func (f *filter) matchesState(e *fleet.Entry) bool {
	return slices.Contains([]string{"", string(e.Group()), string(e.State)}, f.State) ||
		f.State == "paused" && e.Paused || f.State == "needs a person" && e.NeedsPerson()
}

const unknown = "unknown"

// versionsOf returns those that Azure was last seen to run, the oldest first. The spec's may never have run.
func versionsOf(e *fleet.Entry) []string {
	return append(slices.Clip(e.NodeVersions), cmp.Or(e.KubernetesVersion, unknown))
}

func minorOf(version string) string {
	parts := strings.SplitN(version, ".", 3)
	return strings.Join(parts[:min(len(parts), 2)], ".")
}

func regionOf(e *fleet.Entry) string {
	return cmp.Or(aks.NormalizeRegion(e.Config.Spec.ResourceLocation), unknown)
}
