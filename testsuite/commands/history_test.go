package commands

import (
	"encoding/csv"
	"regexp"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// awaitHistory waits until Temporal's list, which lags, has the fragment at its head.
func awaitHistory(sh shell, name, fragment string) {
	sh.t.Helper()
	rig.Eventually(sh.t, func() error {
		newest := sh.run(0, "history", name, "--limit", "1").stdout
		return rig.Unless(strings.Contains(newest, fragment), "the newest run lacks %q: %s", fragment, newest)
	})
}

func TestHistoryListsEachKindOfEnding(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t, rig.Created)
	failScaling(c, markup)

	hold := c.Hold(emulator.PutPool, "np2")
	c.Annotate(api.AnnotationRetry, "1")
	c.WaitHit(hold)
	awaitHistory(sh, c.Name, "running for")
	rig.Must(t, e.Temporal.Client.CancelWorkflow(t.Context(), c.WorkflowID(), ""))
	c.WaitFailure(api.OutcomeStopped, "cancelled")

	c.Annotate(api.AnnotationRetry, "2")
	c.WaitMessage("update node pool [np2] (step 1 of 1): the pool is still Scaling")
	rig.Must(t, e.Temporal.Client.TerminateWorkflow(t.Context(), c.WorkflowID(), "", "by a test"))
	c.WaitFailure(api.OutcomeStopped, "terminated")
	awaitHistory(sh, c.Name, "terminated")

	sh.run(0, "history", c.Spec.ClusterName).golden("history")
	sh.run(0, "history", c.Name, "--limit", "1", "-o", "json").golden("history-json")
	sh.withoutTemporal().run(exitError, "history", c.Name).has("no answer from Temporal at 127.0.0.1:1")
}

func TestHistoryOutlivesTheConfigAndIsFitForAnAudit(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t, rig.Created)
	c.Annotate(api.AnnotationApproval, "required")
	sh.run(0, "set", c.Name, "--tag", "note=a;=cmd()", "--kubernetes", "1.30.0", "--yes")
	c.Reread()
	c.WaitOutcome(api.OutcomeWaiting)
	sh.run(0, "approve", c.Name, "--yes", "--reason", "=HYPERLINK(1)")
	c.WaitSettled()
	c.Delete()
	c.WaitMessage("to be deleted: this needs approval")
	sh.run(0, "approve", c.Name, "--yes")
	c.WaitGone()
	awaitHistory(sh, rig.Namespace+"/"+c.Name, "✓ 1. delete the cluster")
	sh.run(0, "history", strings.ToUpper(c.Spec.ClusterName)).has("delete the cluster",
		"Edited by admin (unverified). Approved by admin (unverified)")
	sh.run(exitError, "history", "never-there").has("no runs of a deleted one")
	sh.run(exitError, "history", "--all", "--since", "90").has("such as 90d")

	report := sh.run(0, "history", "--all", "--since", "90d", "-o", "csv")
	rig.ExpectText(t, report.stderr, "Temporal keeps runs for 1d")
	rows, err := csv.NewReader(strings.NewReader(report.stdout)).ReadAll()
	rig.Must(t, err)
	var ours string
	for _, row := range rows {
		if row[4] == c.Spec.ClusterName {
			ours += regexp.MustCompile(`[0-9a-f-]{36}`).ReplaceAllString(strings.Join(row[7:], "|"), "ID") + "\n"
		}
	}
	rig.ExpectText(t, ours, `update tags|done|ID|tags[note]||"a;'=cmd()"`,
		"settled||admin (unverified)|admin (unverified)|'=HYPERLINK(1)||upgrade the control plane to "+
			"1.30.0|done|ID|kubernetesVersion|1.29.0|1.30.0")
}
