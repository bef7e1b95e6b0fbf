package commands

import (
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// blockedByABudget has the name of the disruption budget last, as Azure's errors do.
var blockedByABudget = strings.Repeat("A node could not be drained. ", 20) + "It is blocked by pdb checkout-budget."

func TestAnAbortedRolloutFollowsTheMembersThatItHasEdited(t *testing.T) {
	s := newStaged(t, rig.Plain, 4)
	finishes, fails, untouched := s.clusters[0], s.clusters[1], s.clusters[2]
	holds := []*emulator.Injection{finishes.Hold(emulator.PutCluster, ""), fails.Hold(emulator.PutCluster, "")}
	failDrain(fails, "The drain failed.")
	s.rollout(0, "start", "--kubernetes", "1.30", "--stage", "env=dev", "--max-parallel", "2", "--yes")
	finishes.WaitHit(holds[0])
	fails.WaitHit(holds[1])
	s.rollout(0, "abort")
	s.reaches(v1alpha1.Aborted, "0 of 3")

	holds[0].Remove()
	holds[1].Remove()
	s.reaches(v1alpha1.Aborted, "1 of 3 clusters done, 1 failed")
	s.rollout(0, "status").has("The drain failed")
	s.rollout(exitError, "retry").has("has ended")

	fails.Annotate(api.AnnotationRetry, "by hand")
	s.reaches(v1alpha1.Aborted, "2 of 3")
	untouched.ExpectWrites()
}

func TestAFailureIsWholeInARolloutsReportAndOutlastsASkip(t *testing.T) {
	s := newStaged(t, rig.Plain, 1)
	c := s.clusters[0]
	failDrain(c, blockedByABudget)
	s.rollout(0, "start", "--kubernetes", "1.30", "--stage", "env=prod", "--yes")
	s.reaches(v1alpha1.Halted, "pdb checkout-budget")
	s.rollout(0, "pause")
	s.reaches(v1alpha1.Halted, "aksflow rollout resume")
	s.rollout(0, "status").has("Halted and paused")

	s.rollout(0, "skip", c.Name)
	s.reaches(v1alpha1.Paused, "")
	s.rollout(0, "status").has(c.Spec.ClusterName, "skipped", "pdb checkout-budget")
}

func TestAFailedMemberOfAPassedStageIsRetried(t *testing.T) {
	s := newStaged(t, rig.Plain, 3)
	failDrain(s.clusters[0], "The drain failed.")
	s.rollout(0, "start", "--kubernetes", "1.30", "--stage", "env=dev", "--max-failures", "1",
		"--stage", "env=prod", "--soak", "24h", "--yes")
	s.reaches(v1alpha1.Waiting, "Stage prod must stay healthy")
	s.rollout(0, "retry", s.clusters[0].Name, "--yes")
	rig.Eventually(t, func() error {
		now := s.Rollout(t, s.name).Status
		return rig.Unless(now.Done == 3 && now.Failed == 0, "its stages are %+v", now.Stages)
	})
}

func TestARolloutThatCompletesWithAFailureSaysSoUntilThatIsCured(t *testing.T) {
	s := newStaged(t, rig.Plain, 3)
	c := s.clusters[0]
	failDrain(c, "The drain failed.")
	s.rollout(0, "start", "--kubernetes", "1.30", "--stage", "env=dev", "--max-failures", "1", "--yes")
	s.rollout(exitFailed, "status", "--watch").has("Completed with failures", "Failed: "+c.Spec.ClusterName)
	s.run(0, "rollout", "list").has("Completed with failures")
	s.rollout(0, "retry", "--yes")
	s.rollout(0, "status", "--watch").has("Completed with 2 of 2 clusters done")
}

func TestACompletedRolloutIsNotRetriedOnAClusterThatALaterOneHas(t *testing.T) {
	s := newStaged(t, rig.Plain, 3)
	failDrain(s.clusters[0], "The drain failed.")
	s.rollout(0, "start", "--kubernetes", "1.30", "--stage", "env=dev", "--max-failures", "1", "--yes")
	s.reaches(v1alpha1.Completed, "1 failed")
	s.rollout(0, "undo", "--yes")
	rig.Eventually(t, func() error {
		return rig.Unless(s.Rollout(t, s.name+"-undo").Status.Started != nil, "the undo has not started")
	})
	s.rollout(exitError, "retry", "--yes").has("the later rollout " + s.name + "-undo")
}
