package rollout_test

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/rollout"
)

func ofStandard(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, func(dev, prod *v1alpha1.Stage) { dev.MaxParallel, prod.MaxParallel = atOnce, atOnce })
	w.Spec.Standard = &v1alpha1.Origin{Name: "fresh"}
	return w
}

var atOnce = new(intstr.FromString("100%"))

func (w *world) change(name string, change func(*rollout.MemberStatus)) {
	status := w.clusters[name]
	change(&status)
	w.clusters[name] = status
}

func settle(s *rollout.MemberStatus) { s.Condition = rollout.Settled }

func TestAStandardsRolloutWaitsThreeDaysForAStoppedMember(t *testing.T) {
	w := ofStandard(t)
	w.change("dev2", func(s *rollout.MemberStatus) { s.Resting = "it is stopped" })
	w.expect("dev1", v1alpha1.Progressing, "")
	w.change("dev1", func(s *rollout.MemberStatus) { s.Condition, s.Altered = rollout.Settled, true })
	w.now = w.now.Add(71 * time.Hour)
	w.expect("dev1", v1alpha1.Waiting, "waits for dev2: it is stopped")
	w.now = w.now.Add(time.Hour)
	w.expect("dev1", v1alpha1.Waiting, "must stay healthy")
	if skipped := rollout.Skipped(&w.Status.Stages[0]); len(skipped) != 1 || skipped[0].Reason != "it is stopped" {
		t.Errorf("the skipped members are %+v", skipped)
	}
}

func TestAStandardsRolloutSkipsWhatItCannotChangeAndSoaksOnlyAChange(t *testing.T) {
	w := ofStandard(t)
	w.change("prod1", func(s *rollout.MemberStatus) { s.Exempt = "it is exempt" })
	w.change("prod2", func(s *rollout.MemberStatus) { s.Opens = w.now.AddDate(0, 1, 0) })
	w.expect("dev1 dev2", v1alpha1.Progressing, "")
	w.change("dev1", settle)
	w.change("dev2", settle)
	w.expect("dev1 dev2 prod3 prod4", v1alpha1.Progressing, "Stage prod")
	w.change("prod3", func(s *rollout.MemberStatus) { s.Overwritten, s.Reverted = "the tag was changed back", true })
	w.change("prod4", func(s *rollout.MemberStatus) { s.Condition, s.Reason = rollout.Broken, "UpgradeFailed" })
	w.expect("dev1 dev2 prod3 prod4", v1alpha1.Halted, "1 cluster failed in stage prod. prod4")
	w.now = w.now.AddDate(0, 0, 3) // The halt spares no other cluster.
	w.expect("dev1 dev2 prod3 prod4", v1alpha1.Completed, "")
}

func TestAStandardsRolloutStaysHaltedWhileThatSparesACluster(t *testing.T) {
	w := ofStandard(t)
	w.expect("dev1 dev2", v1alpha1.Progressing, "")
	w.change("dev1", settle)
	w.change("dev2", func(s *rollout.MemberStatus) { s.Condition, s.Reason = rollout.Broken, "UpgradeFailed" })
	w.expect("dev1 dev2", v1alpha1.Halted, "")
	w.now = w.now.AddDate(0, 1, 0)
	w.expect("dev1 dev2", v1alpha1.Halted, "")
}

func TestAStandardsRolloutEndsIfNobodyAnswersItsQuestion(t *testing.T) {
	w := ofStandard(t)
	for _, name := range []string{"dev1", "dev2"} {
		w.change(name, func(s *rollout.MemberStatus) { s.Exempt = "it is exempt" })
	}
	w.expect("", v1alpha1.Waiting, "no cluster of stage dev is done")
	w.now = w.now.Add(72 * time.Hour)
	w.expect("", v1alpha1.Completed, "0 failed and 6 skipped")
}

func TestAStandardsRolloutEndsIfNobodyApprovesAStageOrAMembersSteps(t *testing.T) {
	w := ofStandard(t)
	w.Spec.Stages[0].Soak, w.Spec.Stages[1].Approval = nil, true
	w.expect("dev1 dev2", v1alpha1.Progressing, "")
	w.change("dev1", settle)
	w.change("dev2", func(s *rollout.MemberStatus) { s.Condition, s.Reason = rollout.Held, "this needs approval" })
	w.expect("dev1 dev2", v1alpha1.Waiting, "waits for dev2")
	w.now = w.now.AddDate(0, 0, 8)
	w.expect("dev1 dev2", v1alpha1.Waiting, "Stage prod needs approval")
	w.now = w.now.AddDate(0, 0, 3)
	w.expect("dev1 dev2", v1alpha1.Completed, "5 skipped")
}

func TestWhatASkippedMemberHasRunIsNoEvidence(t *testing.T) {
	w := ofStandard(t)
	w.expect("dev1 dev2", v1alpha1.Progressing, "")
	for name, version := range map[string]string{"dev1": "1.34.2", "dev2": "1.33.5"} {
		w.change(name, func(s *rollout.MemberStatus) {
			s.Condition, s.Altered, s.Runs = rollout.Settled, true, []string{version}
		})
	}
	w.expect("dev1 dev2", v1alpha1.Waiting, "must stay healthy")
	w.change("dev1", func(s *rollout.MemberStatus) { s.Overwritten, s.Reverted = "it was changed back", true })
	w.expect("dev1 dev2", v1alpha1.Waiting, "must stay healthy")
	if runs := w.Status.Stages[0].Runs; !slices.Equal(runs, []string{"1.33.5"}) {
		t.Errorf("the stage runs %q", runs)
	}
}
