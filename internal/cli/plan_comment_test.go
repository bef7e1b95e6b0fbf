package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/status"
)

func previewWith(name string, risk api.Risk, to string) edit.Preview {
	return edit.Preview{Names: status.Names{Name: name}, Steps: []status.Step{{
		Action: "change it", Risk: risk, State: status.StepPending, Changes: []api.Change{{Field: "tags[a]", To: to}},
	}}}
}

func TestACommentHasTheWorstFirstAndFitsGitHub(t *testing.T) {
	t.Parallel()
	var all []edit.Preview
	for i := range 3000 {
		all = append(all, previewWith(fmt.Sprint("own-", i), api.RiskHarmless, fmt.Sprint(i, strings.Repeat("é", 900))),
			previewWith(fmt.Sprint("same-", i), api.RiskRolls, "1.33"), edit.Preview{})
	}
	gone := edit.Preview{
		Names: status.Names{Name: "gone"},
		Steps: []status.Step{{Kind: plan.RemoveCluster, Risk: api.RiskDeletes}},
	}
	comment := planComment(append(all, previewWith("odd", api.RiskDeletes, "@team `x` <img src=x>\n# [a](b)"), gone), nil)
	rest := comment
	for _, part := range []string{
		"6002 of 9002 clusters", "**Harmless**: 3000", "### Deletes the cluster: 1 cluster", "### Deletes nodes",
		"`` tags[a]: @team `x` <img src=x> # [a](b) ``", "### Rolls nodes: 3000 clusters", "same-19, and 2980 more",
		"### Harmless: 1 cluster", fmt.Sprintf("no room for %d clusters", 3000-strings.Count(comment, "### Harmless")),
	} {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			t.Fatalf("%q is missing or out of order:\n%.3000s", part, comment)
		}
	}
	if len(comment) > 65_536 {
		t.Errorf("it has %d bytes", len(comment))
	}
}
