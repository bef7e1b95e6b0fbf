package commands

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestUpgradeRaisesAFleetAndVersionsShowsIt(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, first, second := shellIn(t, e), e.ActiveCluster(t), e.ActiveCluster(t)
	selector := label(t, first, second)
	first.AddForeignPool("gpu")
	second.Annotate(api.AnnotationApproval, "required")
	first.Sub.Configure(func(s *emulator.Settings) { s.LatestNodeImage = "AKSUbuntu-2204gen2containerd-202601.07.0" })

	sh.run(exitError, "upgrade", first.Name).has("say what to upgrade")
	sh.run(exitError, "upgrade", first.Name, "--to", "newest").has(`"newest" is not a version`)
	sh.run(exitFailed, "upgrade", first.Name, "--to", "1.99", "--yes").has("nothing is changed", "1.99 is not offered")
	sh.run(0, "upgrade", second.Name, "--to", "1.29.0", "--node-image", "--yes").has("there is nothing to change")
	sh.run(0, "upgrade", "-l", selector, "--to", "1.31", "--node-image", "--yes").golden("upgrade")
	second.Reread()
	second.WaitOutcome(api.OutcomeWaiting)
	sh.run(0, "approve", "-l", selector, "--yes").has("has no steps that wait for approval", "is approved.")
	sh.run(0, "wait", "-l", selector)
	first.ExpectWrites("PutCluster", "PutCluster", "PutPool gpu", "PutPool np1", "PutPool np2")

	sh.run(0, "versions", "-l", selector).golden("versions")
	sh.run(0, "history", "-l", selector, "--limit", "1").has(first.Name, second.Name, "an approval")
	sh.run(exitError, "wait", "-l", "test=none").has("No clusters found")
	second.Sub.Inject(emulator.Fault{Effect: emulator.Refuse, Status: http.StatusForbidden})
	sh.run(exitError, "versions", "-l", selector, "-o", "json").has(`"support": "supported"`, "AuthorizationFailed")
}

func TestAScheduleStopsAClusterAndAStartOverridesIt(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	sh.run(exitFailed, "stop", c.Name, "--pool", "np1", "--yes").has("is a System pool")
	sh.run(exitError, "start", c.Name, "--schedule", "weekdays 7-20").has("--schedule", "Europe/Berlin")

	// Nothing but the time starts the run that stops it.
	closed := fmt.Sprintf("daily %02d:00 for 1h in UTC", time.Now().UTC().Add(12*time.Hour).Hour())
	c.Annotate(api.AnnotationPower,
		"running until "+time.Now().Add(3*time.Second).UTC().Format(time.RFC3339)+", then "+closed)
	rig.Eventually(t, func() error { return rig.Unless(c.Azure().Stopped, "the cluster still runs") })
	c.WaitSettled()
	c.Edit(scale("np2", 3))
	c.WaitOutcome(api.OutcomeWaiting)
	sh.run(0, "status", c.Name).has("Power:          stopped", "the cluster is stopped until",
		"to start it now, run aksflow start")
	sh.run(0, "status", "--failed", "-l", label(t, c)).has("No failed clusters found")
	sh.run(0, "stop", c.Name, "--dry-run").has("update node pool [np2] (harmless, held)")

	sh.run(0, "start", c.Name, "--yes").has("start the cluster (harmless)", "and then follows the schedule")
	c.Reread()
	c.WaitSettled()
	c.ExpectWrites("StopCluster", "StartCluster", "PutPool np2")
	sh.run(0, "start", c.Name, "--yes").has("it is as you ask already")

	rig.Must(t, c.Sub.StopCluster(c.Spec.ResourceGroup, c.Spec.ClusterName))
	sh.run(0, "start", c.Name, "--yes")
	rig.Eventually(t, func() error { return rig.Unless(!c.Azure().Stopped, "the cluster is still stopped") })
}

func TestAnUpgradeOverTheQuotaWritesNothingAndGoesOnByItself(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, c := shellIn(t, e), e.ActiveCluster(t, func(c *rig.Cluster) {
		big := sandbox.Pool("np3", 3)
		big.VMSize, big.MaxSurge = "Standard_D8s_v5", "3"
		c.Spec.NodePools = append(c.Spec.NodePools, big)
	})
	c.Sub.Configure(func(s *emulator.Settings) { s.VCPUQuota = map[string]int{"standardDSv5Family": 34} })
	const numbers = "needs 24 more vCPUs of standardDSv5Family in eastus; 10 are free"
	sh.run(exitFailed, "upgrade", c.Name, "--to", "1.30", "--yes").has(numbers)

	// The worker may keep the quota that it read for the creation for a few seconds.
	c.Annotate(api.AnnotationApproval, "required")
	c.Edit(func(spec *api.Spec) {
		spec.KubernetesVersion = "1.30.6"
		for i := range spec.NodePools {
			spec.NodePools[i].OrchestratorVersion = "1.30.6"
		}
	})
	rig.Eventually(t, func() error {
		c.Annotate(api.AnnotationRetry, c.Config().ResourceVersion)
		notes := c.WaitOutcome(api.OutcomeWaiting).Record.Report.Notes
		return rig.Unless(strings.Contains(strings.Join(notes, ""), numbers), "the notes are %q", notes)
	})
	sh.run(0, "approve", c.Name, "--yes").has("a check would stop the held steps now")
	c.Reread()
	c.WaitFailure(api.OutcomeBlocked, numbers)
	sh.run(exitFailed, "plan", c.Name).golden("plan-over-quota")
	c.ExpectWrites()

	c.Sub.Configure(func(s *emulator.Settings) { s.VCPUQuota = nil })
	c.WaitSettled()
	c.ExpectWrites("PutCluster", "PutPool np1", "PutPool np2", "PutPool np3")
}

func TestDoctorNamesTheActionsThatACredentialLacks(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	c := e.ActiveCluster(t)
	c.Sub.Restrict(c.Sub.ClientID, []string{
		"Microsoft.ContainerService/managedClusters/read", "Microsoft.Authorization/permissions/read",
	})
	shellIn(t, e).run(exitError, "doctor", "-l", label(t, c)).has("✗ Credential",
		"Microsoft.ContainerService/managedClusters/agentPools/write")
}
