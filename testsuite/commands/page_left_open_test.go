package commands

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// tab is a confirmation that aksflow ui has shown, and that its reader has left open.
type tab struct {
	t       *testing.T
	address string
	fields  url.Values
}

var (
	pageAddress = regexp.MustCompile(`http://\S+/`)
	hiddenField = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)">`)
)

// openTab waits until the page offers the action, and shows the fragment for it.
func (s shell) openTab(c *rig.Cluster, action, fragment string) *tab {
	s.t.Helper()
	ui := rig.Spawn(s.t, s.environ, "ui")
	ui.WaitOutput("http://")
	opened := &tab{t: s.t, fields: url.Values{}}
	opened.address = pageAddress.FindString(ui.Output()) + "clusters/" + rig.Namespace + "/" + c.Name + "/" + action
	var page string
	rig.Eventually(s.t, func() error {
		_, page = opened.send(http.MethodGet)
		return rig.Unless(strings.Contains(page, fragment), "the page lacks %q: %s", fragment, page)
	})
	for _, field := range hiddenField.FindAllStringSubmatch(page, -1) {
		opened.fields.Set(field[1], html.UnescapeString(field[2]))
	}
	return opened
}

func (b *tab) send(method string) (code int, page string) {
	b.t.Helper()
	request, err := http.NewRequestWithContext(b.t.Context(), method, b.address, strings.NewReader(b.fields.Encode()))
	rig.Must(b.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	answer, err := http.DefaultClient.Do(request)
	rig.Must(b.t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	rig.Must(b.t, err)
	return answer.StatusCode, string(body)
}

func (b *tab) confirm() {
	b.t.Helper()
	if code, page := b.send(http.MethodPost); code != http.StatusOK {
		b.t.Fatalf("the page has answered %d: %s", code, page)
	}
}

func (b *tab) expectOutOfDate() {
	b.t.Helper()
	code, page := b.send(http.MethodPost)
	if code != http.StatusConflict {
		b.t.Fatalf("the page has answered %d to a confirmation that is out of date", code)
	}
	rig.ExpectText(b.t, page, "has changed since the page was shown")
}

func TestAnAbortLeftOpenLeavesALaterUpgradeAlone(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	scaling := startScaling(c)

	abort := sh.openTab(c, "abort", "an abort undoes nothing")
	upgrade := moveOnToAnUpgrade(c, scaling)
	abort.expectOutOfDate()
	expectNoAbort(c, upgrade)
}

func TestARetryLeftOpenRunsNoOtherStep(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	failScaling(c, "No capacity.")

	retry := sh.openTab(c, "retry", "update node pool [np2]")
	c.InPortal(http.MethodDelete, "/agentPools/np2", "")
	retry.expectOutOfDate()
	expectNoAnnotation(t, c, api.AnnotationRetry)

	sh.openTab(c, "retry", "add node pool [np2]").confirm()
	c.Reread()
	c.WaitEnd(api.OutcomeSettled)
}

func TestAResumeLeftOpenStartsNothingThatWasAskedForInRancherSince(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	publishImage(c)
	c.Annotate(api.AnnotationPaused, "true")

	resume := sh.openTab(c, "resume", "There is no step to run")
	c.SaveInRancher(map[string]string{api.AnnotationNodeImage: "now"})
	resume.expectOutOfDate()
	c.WaitOutcome(api.OutcomeWaiting)
	c.ExpectWrites()
}

func TestThePageResumesWithoutAPlanWhereAzureIsOutOfReach(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	c.Annotate(api.AnnotationPaused, "true")

	sh.with("AKSFLOW_AZURE_ENDPOINT=https://127.0.0.1:1").openTab(c, "resume", "is not known from this machine").confirm()
	expectNoAnnotation(t, c, api.AnnotationPaused)
}
