package commands

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestRetryOfTheFailedLeavesTheOthersAlone(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, healthy, failed := shellIn(t, e), e.ActiveCluster(t), e.ActiveCluster(t)
	selector := label(t, healthy, failed)
	failScaling(failed, "No capacity.")

	sh.run(0, "retry", "--failed", "-l", selector, "--yes").golden("retry")
	failed.WaitSettled()
	if value, set := healthy.Config().Annotations[api.AnnotationRetry]; set {
		t.Errorf("the healthy cluster got the retry %q", value)
	}
	sh.run(0, "retry", "--failed", "-l", selector).has("No failed clusters found.")
}

func TestPauseSaysWhatStillRunsAndResumeGoesOn(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, busy, idle := shellIn(t, e), e.ActiveCluster(t), e.ActiveCluster(t)
	selector := label(t, busy, idle)
	hold := busy.Hold(emulator.PutPool, "np1")
	busy.Edit(func(spec *api.Spec) {
		scale("np1", 2)(spec)
		rig.DropPool(spec, "np2")
	})
	busy.WaitHit(hold)

	sh.run(0, "pause", "-l", selector).golden("pause")
	sh.with("AKSFLOW_AZURE_ENDPOINT=https://127.0.0.1:1").run(0, "pause", busy.Name).
		has("Azure could not be asked", "aksflow sent a change to node pool [np1] before the pause")
	hold.Remove()
	busy.WaitOutcome(api.OutcomeWaiting)
	busy.ExpectWrites("PutPool np1")
	sh.run(0, "status", busy.Name).has("waiting,paused", "delete node pool [np2] (deletes, held)")
	sh.run(0, "retry", idle.Name).has("It is paused")

	sh.run(0, "resume", idle.Name)
	sh.run(0, "resume", "-l", selector).golden("resume")
	busy.WaitSettled()
	busy.ExpectWrites("PutPool np1", "DeletePool np2")
}
