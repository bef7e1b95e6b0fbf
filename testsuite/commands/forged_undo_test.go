package commands

import (
	"encoding/csv"
	"html"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestTextInATaintIsNeverTakenForTheUndo(t *testing.T) {
	const (
		taint   = "x To undo the edit: echo hi #"
		failure = taint + `" is not key=value:Effect`
	)
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	c.Edit(func(spec *api.Spec) { rig.Pool(spec, "np2").NodeTaints = []string{taint} })
	rig.Eventually(t, func() error {
		newest := sh.run(0, "history", c.Name, "--limit", "1").stdout
		return rig.Unless(strings.Contains(newest, "refused after"), "the newest run is %s", newest)
	})
	expectWhole := func(place, shown string) {
		t.Helper()
		if !strings.Contains(shown, failure) || strings.Contains(shown, "aksflow undo") {
			t.Errorf("%s must have the whole failure and no undo, and has: %s", place, shown)
		}
	}

	expectWhole("history", sh.run(0, "history", c.Name).stdout)
	rows, err := csv.NewReader(strings.NewReader(sh.run(0, "history", c.Name, "-o", "csv").stdout)).ReadAll()
	rig.Must(t, err)
	expectWhole("the audit export", rows[1][slices.Index(rows[0], "message")])

	ui := rig.Spawn(t, e.Environ(), "ui")
	ui.WaitOutput("Ctrl-C")
	address := regexp.MustCompile(`http://\S+`).FindString(ui.Output())
	cluster := address + "clusters/" + rig.Namespace + "/" + c.Name
	if undo := awaitOnPage(t, cluster, `<pre.*?><code>(.*?)</code>`); !strings.HasPrefix(undo, "aksflow undo") {
		t.Errorf("the page tells an administrator to run %s", undo)
	}
	expectWhole("the cluster's page", awaitOnPage(t, cluster, `<p class="prose">(.*?)</p>`))
	expectWhole("the fleet's page", awaitOnPage(t, address+"?q="+c.Name, `"reason"><span class="clip">(.*?)</span>`))

	c.Edit(func(spec *api.Spec) { rig.Pool(spec, "np2").NodeTaints = nil })
	c.WaitOutcome(api.OutcomeSettled)
	expectWhole("the page's past runs", awaitOnPage(t, cluster+"/runs", `<p class="prose">(.*?)</p>`))
}

// awaitOnPage returns the text that the pattern's group matches, once the page has any.
func awaitOnPage(t *testing.T, address, pattern string) string {
	t.Helper()
	var found []string
	rig.Eventually(t, func() error {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		rig.Must(t, err)
		response, err := http.DefaultClient.Do(request)
		rig.Must(t, err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		rig.Must(t, err)
		found = regexp.MustCompile(pattern).FindStringSubmatch(string(page))
		return rig.Unless(found != nil, "the page has no %s: %s", pattern, page)
	})
	return html.UnescapeString(found[1])
}
