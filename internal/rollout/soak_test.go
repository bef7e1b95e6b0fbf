package rollout_test

import (
	"testing"
	"time"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/rollout"
)

func (w *world) stop(name, schedule string) {
	w.clusters[name] = rollout.MemberStatus{
		Condition: rollout.Settled, Edited: true, Off: schedule, Unready: "Rancher does not show it as Ready",
	}
}

func TestAHealthQueryWithoutAnAnswerOnlyPausesTheSoak(t *testing.T) {
	w := newWorld(t, func(dev, _ *v1alpha1.Stage) { dev.HealthQuery = "up" })
	w.finishDev()
	w.now, w.unanswered = w.now.Add(59*time.Minute), "it got a 503"
	w.expect("dev1 dev2", v1alpha1.Waiting, "is not known, because it got a 503")

	w.now, w.unanswered = w.now.Add(2*time.Minute), ""

	w.expect("dev1 dev2", v1alpha1.Waiting, "until 2027-01-04 10:02:00 UTC")
}

func TestMembersThatNeverRunTogetherEachGetTheirSoak(t *testing.T) {
	w := newWorld(t, asItIs)
	w.finishDev()
	w.stop("dev1", "by night")
	w.expect("dev1 dev2", v1alpha1.Waiting, "goes on when dev1 runs again")

	w.waitAnHour()
	w.become(rollout.Settled, "dev1")
	w.stop("dev2", "by day")
	w.expect("dev1 dev2", v1alpha1.Waiting, "until 2027-01-04 11:00:00 UTC")

	w.waitAnHour()
	w.expect("dev1 dev2 prod1 prod2", v1alpha1.Progressing, "Stage prod")
}

func TestAQueryThatFailsWhileAMemberIsStoppedRestartsNoSoak(t *testing.T) {
	w := newWorld(t, func(dev, _ *v1alpha1.Stage) { dev.HealthQuery = "up" })
	w.finishDev()
	w.now, w.unhealthy = w.now.Add(30*time.Minute), "no value"
	w.stop("dev1", "by night")
	w.expect("dev1 dev2", v1alpha1.Waiting, "a member is stopped")

	w.waitAnHour()
	w.unhealthy = ""
	w.become(rollout.Settled, "dev1")

	w.expect("dev1 dev2", v1alpha1.Waiting, "until 2027-01-04 11:00:00 UTC")
}

func TestAnApprovalFromBeforeAQuestionDoesNotAnswerIt(t *testing.T) {
	w := newWorld(t, func(dev, prod *v1alpha1.Stage) { dev.Soak, prod.Approval = nil, true })
	w.Annotations[v1alpha1.AnnotationApprove], w.Annotations[v1alpha1.AnnotationSkip] = "prod", "dev1,dev2"
	w.expect("", v1alpha1.Waiting, "because no cluster of stage dev is done")

	if err := (rollout.Request{Action: rollout.Approve, Stage: "prod"}).Annotate(w.Rollout, w.now); err != nil {
		t.Fatal(err)
	}

	w.expect("prod1 prod2", v1alpha1.Progressing, "Stage prod")
}
