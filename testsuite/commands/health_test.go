package commands

import (
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestAFailedUpgradeShowsWhatAzureHasAfterIt(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)

	failUpgrade(c)

	sh.run(0, "status", c.Name).
		has("1.30.6, with nodes at 1.29.0, 1.30.6", "node pool [np2] has failed in Azure", "2 × Standard_DS2_v2")
}

func TestAClusterWithAFailedPoolNeedsAPerson(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, failed, paused, well := shellIn(t, e), e.ActiveCluster(t), e.ActiveCluster(t), e.ActiveCluster(t)
	selector := label(t, failed, paused, well)
	failDrain(failed, "The scaling failed.")
	failed.ScaleInPortal("np2", 4)
	failed.Edit(func(spec *api.Spec) { spec.Tags["team"] = "shop" })
	failed.WaitOutcome(api.OutcomeSettled)
	paused.Annotate(api.AnnotationPaused, "true")
	paused.Edit(scale("np2", 3))
	paused.WaitOutcome(api.OutcomeWaiting)

	sh.run(0, "status", "--failed", "-l", selector).has(failed.Name, "settled,unhealthy")
	listed := sh.run(0, "status", "--needs-person", "-l", selector)
	if listed.has(failed.Name, paused.Name); strings.Contains(listed.stdout, well.Name) {
		t.Errorf("a cluster that is well is listed:\n%s", listed.stdout)
	}
	rig.ExpectText(t, failed.Config().Status.Conditions[0].Message, "node pool [np2] has failed in Azure")
}

func TestAPlanShowsTheRiskOfADrainThatIsRunning(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	drain := c.Hold(emulator.PutPool, "np2")
	c.Edit(upgradeNP2)
	c.WaitHit(drain)

	sh.run(0, "plan", c.Name).has("node pool [np2] (rolls nodes)")
}

func TestTheCASecretIsWrittenAgain(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	c := e.ActiveCluster(t, rig.Created)
	read := func() (string, error) {
		var secret corev1.Secret
		err := e.Kube.Get(t.Context(), client.ObjectKeyFromObject(c.Config()), &secret)
		return string(secret.Data["endpoint"]) + " " + string(secret.Data["ca"]), err
	}
	want, err := read()
	rig.Must(t, err)

	for _, harm := range []string{
		`patch --patch '{"data":{"ca":"eA=="}}'`, `patch --patch '{"data":{"endpoint":null}}'`, "delete",
	} {
		e.Paste(t, "kubectl "+harm+" secret "+c.Name+" -n "+rig.Namespace)

		rig.Eventually(t, func() error {
			got, err := read()
			return rig.Unless(got == want, "after %s, the Secret has %.60q (%v)", harm, got, err)
		})
		c.WaitSettled()
	}
}

func TestAWindowOutsideTheRunningHoursIsWarnedOf(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	c.Annotate(api.AnnotationWindow, "Sat 22:00-04:00 UTC")

	sh.run(0, "start", c.Name, "--schedule", "weekdays 07:00-20:00 UTC", "--dry-run").
		has("the maintenance window is never open while the cluster runs")
}

func TestRangesThatWereClearedInThePortalAreDriftAfterRanchersCopy(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	sh, c := shellIn(t, e), e.ActiveCluster(t, func(c *rig.Cluster) {
		c.Spec.AuthorizedIPRanges = []string{"192.0.2.0/24"}
	})
	c.InPortal(http.MethodPut, "", `{"location":"eastus","properties":{"apiServerAccessProfile":{"authorizedIPRanges":[]}}}`)
	// Rancher notes the time of a refresh in whole seconds.
	lastWrite := c.WaitOutcome(api.OutcomeSettled).Record.LastWrite
	rig.Eventually(t, func() error {
		return rig.Unless(time.Now().Truncate(time.Second).After(lastWrite), "aksflow has just written")
	})

	rig.Must(t, e.Rancher.Refresh(t.Context(), c.Name))
	c.WaitOutcome(api.OutcomeSettled)

	sh.run(exitChanges, "plan", c.Name, "--count-drift").has("the API server is open to every address")
	sh.run(0, "status", c.Name).has("Rancher copied a change from Azure")
}

func TestAHistoryThatIsCutShortSaysSoAndAnExportIsWhole(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	first := c.Attempt().RunID
	for i := range 10 {
		c.Annotate(api.AnnotationRetry, strings.Repeat("x", i+1))
		c.WaitSettled()
	}

	rig.Eventually(t, func() error {
		export := sh.run(0, "history", c.Name, "-o", "csv").stdout
		return rig.Unless(strings.Contains(export, first) && strings.Contains(export, c.Attempt().RunID),
			"the export lacks a run:\n%s", export)
	})
	sh.run(0, "history", c.Name).has("only the last 10 runs", "--limit")
}
