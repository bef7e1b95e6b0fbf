package rollout_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/rollout"
)

// world is a rollout over dev1, dev2 and prod1 to prod4, with clusters that do as they are told.
type world struct {
	*v1alpha1.Rollout
	t        *testing.T
	now      time.Time
	clusters map[string]rollout.MemberStatus
	// edited lists the edits in order, and unhealthy is the health query's answer.
	edited                []string
	unhealthy, unanswered string
}

func selects(env string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"env": env}}
}

func newWorld(t *testing.T, prepare func(dev, prod *v1alpha1.Stage)) *world {
	t.Helper()
	t.Parallel()
	w := &world{
		Rollout: &v1alpha1.Rollout{}, t: t,
		now:      time.Date(2027, time.January, 4, 9, 0, 0, 0, time.UTC),
		clusters: map[string]rollout.MemberStatus{},
	}
	w.Name, w.Annotations = "q1", map[string]string{}
	w.Spec.Stages = []v1alpha1.Stage{
		{Name: "dev", Selector: selects("dev"), Soak: &metav1.Duration{Duration: time.Hour}},
		{Name: "prod", MaxParallel: new(intstr.FromInt32(2))},
	}
	prepare(&w.Spec.Stages[0], &w.Spec.Stages[1])
	var all []rollout.Cluster
	for name := range strings.FieldsSeq("dev1 dev2 prod1 prod2 prod3 prod4") {
		all = append(all, rollout.Cluster{Name: name, Labels: map[string]string{"env": name[:len(name)-1]}})
		w.clusters[name] = rollout.MemberStatus{Condition: rollout.Settled}
	}
	if _, err := rollout.Assign(w.Rollout, all); err != nil {
		t.Fatal(err)
	}
	return w
}

func asItIs(_, _ *v1alpha1.Stage) {}

// expect runs the rules until they rest, and checks the edits so far and what the rollout says.
func (w *world) expect(edited string, phase v1alpha1.Phase, message string) {
	w.t.Helper()
	for i := 0; i < 5 && !w.Status.Phase.Ended(); i++ {
		names, query := rollout.Watched(w.Rollout, i == 0)
		seen := rollout.Observation{Now: w.now, Members: map[string]rollout.MemberStatus{}, Queried: query != ""}
		if seen.Queried {
			seen.Unhealthy, seen.Unanswered = w.unhealthy, w.unanswered
		}
		for _, name := range names {
			seen.Members[name] = w.clusters[name]
		}
		for _, name := range rollout.Candidates(w.Rollout, seen) {
			seen.Members[name] = w.clusters[name]
		}
		rollout.Next(w.Rollout, seen)
		for _, stage := range w.Status.Stages {
			for _, m := range stage.Members {
				if rollout.MayEdit(w.Rollout, &m) {
					w.edited = append(w.edited, m.Name)
					w.clusters[m.Name] = rollout.MemberStatus{Condition: rollout.Working, Edited: true, TurnTaken: true}
				}
			}
		}
	}
	if got := strings.Join(w.edited, " "); got != edited || w.Status.Phase != phase ||
		!strings.Contains(w.Status.Message, message) {
		w.t.Fatalf("it has edited %q and is %s: %s\nwant %q and %s: %s",
			got, w.Status.Phase, w.Status.Message, edited, phase, message)
	}
}

func (w *world) become(condition rollout.Condition, names ...string) {
	for _, name := range names {
		w.clusters[name] = rollout.MemberStatus{Condition: condition, Edited: true, TurnTaken: true, Reason: "a reason"}
	}
}

func (w *world) finishDev() {
	w.t.Helper()
	w.expect("dev1", v1alpha1.Progressing, "Stage dev has 0 of 2 clusters done")
	w.become(rollout.Settled, "dev1")
	w.expect("dev1 dev2", v1alpha1.Progressing, "1 of 2")
	w.become(rollout.Settled, "dev2")
	w.expect("dev1 dev2", v1alpha1.Waiting, "must stay healthy until 2027-01-04 10:00:00 UTC")
}

func (w *world) waitAnHour() { w.now = w.now.Add(time.Hour) }

func TestStagesPassTheirGatesInOrder(t *testing.T) {
	w := newWorld(t, func(_, prod *v1alpha1.Stage) { prod.Approval = true })
	w.finishDev()
	w.waitAnHour()
	w.expect("dev1 dev2", v1alpha1.Waiting, "Stage prod needs approval")
	w.Annotations[v1alpha1.AnnotationApprove] = "prod"
	w.expect("dev1 dev2 prod1 prod2", v1alpha1.Progressing, "0 of 4")
	w.become(rollout.Held, "prod1", "prod2")
	w.expect("dev1 dev2 prod1 prod2", v1alpha1.Waiting, "waits for prod1: a reason")
	w.Annotations[v1alpha1.AnnotationPaused] = "true"
	w.become(rollout.Settled, "prod1", "prod2")
	w.expect("dev1 dev2 prod1 prod2", v1alpha1.Paused, "rollout resume q1")
	w.Annotations[v1alpha1.AnnotationPaused], w.Annotations[v1alpha1.AnnotationSkip] = "false", "prod3"
	w.expect("dev1 dev2 prod1 prod2 prod4", v1alpha1.Progressing, "2 of 4")
	w.become(rollout.Settled, "prod4")
	w.expect("dev1 dev2 prod1 prod2 prod4", v1alpha1.Completed,
		"Completed with 5 of 6 clusters done, 0 failed and 1 skipped")
}

func TestAStageKeepsItsOwnApprover(t *testing.T) {
	w := newWorld(t, func(dev, prod *v1alpha1.Stage) { dev.Approval, prod.Approval = true, true })
	w.Annotations[v1alpha1.AnnotationApprove], w.Annotations[api.AnnotationApprovedBy] = "prod", "board"
	w.expect("", v1alpha1.Waiting, "Stage dev needs approval")
	w.Annotations[v1alpha1.AnnotationApprove], w.Annotations[api.AnnotationApprovedBy] = "dev,prod", "team"
	w.finishDev()
	w.waitAnHour()
	w.expect("dev1 dev2 prod1 prod2", v1alpha1.Progressing, "0 of 4")
	var approvers []string
	for _, m := range rollout.Milestones(w.Rollout, w.now) {
		if m.Approval != nil {
			approvers = append(approvers, m.Stage.Name+" by "+m.Approval.By)
		}
	}
	if want := []string{"dev by team", "prod by board"}; !slices.Equal(approvers, want) {
		t.Errorf("the approvals are %q, want %q", approvers, want)
	}
}

func TestApprovalsByHandThatCannotBeToldApartAreCreditedToNobody(t *testing.T) {
	w := newWorld(t, func(dev, prod *v1alpha1.Stage) { dev.Approval, prod.Approval = true, true })
	w.Annotations[v1alpha1.AnnotationApprove], w.Annotations[api.AnnotationApprovedBy] = "dev,prod", "the last"
	w.expect("dev1", v1alpha1.Progressing, "")
	for _, stage := range w.Status.Stages {
		if stage.Approval.By != "" {
			t.Errorf("stage %s is credited to %s", stage.Name, stage.Approval.By)
		}
	}
}

func TestARetryOverrulesOnlyTheObstacleThatStoodWhenItWasWritten(t *testing.T) {
	w := newWorld(t, asItIs)
	w.clusters["dev1"] = rollout.MemberStatus{Condition: rollout.Working}
	w.clusters["dev2"] = rollout.MemberStatus{Condition: rollout.Broken, Reason: "an old failure"}
	w.Annotations[v1alpha1.AnnotationRetry] = "dev2@early"
	w.expect("", v1alpha1.Waiting, "it is busy")
	w.Annotations[v1alpha1.AnnotationRetry] = "dev1@1,dev2@early"
	w.clusters["dev1"] = rollout.MemberStatus{Condition: rollout.Broken, Reason: "a later failure"}
	w.expect("", v1alpha1.Waiting, "a later failure")
	w.Annotations[v1alpha1.AnnotationRetry] = "dev1@2,dev2@early"
	w.expect("dev1", v1alpha1.Progressing, "")
}

func TestAResumeIsAboutOnePause(t *testing.T) {
	w := newWorld(t, asItIs)
	resume := rollout.Request{Action: rollout.Resume}
	w.expect("dev1", v1alpha1.Progressing, "")
	w.Annotations[v1alpha1.AnnotationPaused] = "true"
	shown := resume.Subject(w.Rollout)
	w.become(rollout.Settled, "dev1")
	w.expect("dev1", v1alpha1.Paused, "")
	if resume.Subject(w.Rollout) != shown {
		t.Error("a member that ends during the pause voids the resume")
	}
	delete(w.Annotations, v1alpha1.AnnotationPaused)
	w.expect("dev1 dev2", v1alpha1.Progressing, "")
	w.Annotations[v1alpha1.AnnotationPaused] = "true"
	if resume.Subject(w.Rollout) == shown {
		t.Error("the resume fits a later pause")
	}
}

func TestAFailureHaltsUntilItsRetryHasSucceeded(t *testing.T) {
	w := newWorld(t, asItIs)
	w.expect("dev1", v1alpha1.Progressing, "")
	w.become(rollout.Broken, "dev1")
	w.expect("dev1", v1alpha1.Halted, "1 cluster failed in stage dev. dev1: a reason")
	if !rollout.NeedsPerson(w.Rollout) || !meta.IsStatusConditionTrue(w.Status.Conditions, "Stalled") {
		t.Errorf("it does not ask for a person: %+v", w.Status)
	}
	w.Annotations[v1alpha1.AnnotationRetry] = "dev1@1"
	w.expect("dev1 dev1", v1alpha1.Halted, "")
	w.become(rollout.Settled, "dev1")
	w.expect("dev1 dev1 dev2", v1alpha1.Progressing, "")
}

func TestAFailureInOrAfterTheSoakHaltsAndTheSoakBeginsAnew(t *testing.T) {
	for name, seen := range map[string]rollout.MemberStatus{
		"failed": {Condition: rollout.Broken, Reason: "why"}, "blocked": {Condition: rollout.Blocked, Reason: "why"},
		"not ready":    {Condition: rollout.Settled, Unready: "why"},
		"changed back": {Condition: rollout.Working, Overwritten: "why", Reverted: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, func(_, prod *v1alpha1.Stage) { prod.Approval = true })
			w.finishDev()
			w.waitAnHour()
			w.expect("dev1 dev2", v1alpha1.Waiting, "needs approval")
			seen.Edited = true
			w.clusters["dev1"], w.Annotations[v1alpha1.AnnotationApprove] = seen, "prod"
			w.expect("dev1 dev2", v1alpha1.Halted, "dev1: why")
			w.become(rollout.Settled, "dev1")
			w.expect("dev1 dev2", v1alpha1.Waiting, "until 2027-01-04 11:00:00 UTC")
		})
	}
}

func TestNoAnswerOpensNoGate(t *testing.T) {
	w := newWorld(t, func(dev, _ *v1alpha1.Stage) { dev.HealthQuery = "up" })
	w.finishDev()
	w.waitAnHour()
	w.become(rollout.Unknown, "dev2")
	w.expect("dev1 dev2", v1alpha1.Waiting, "dev2 cannot be read")
	w.become(rollout.Settled, "dev2")
	w.unhealthy = "a zero"
	w.expect("dev1 dev2", v1alpha1.Halted, "not healthy: a zero")
	w.unhealthy = ""
	w.expect("dev1 dev2", v1alpha1.Waiting, "until 2027-01-04 11:00:00 UTC")
}

func TestBusyAndStoppedMembersAreAwaitedWithoutTakingATurn(t *testing.T) {
	w := newWorld(t, asItIs)
	w.clusters["dev1"], w.clusters["dev2"] = rollout.MemberStatus{Condition: rollout.Settled, Resting: "it is stopped"},
		rollout.MemberStatus{Condition: rollout.Working}
	w.expect("", v1alpha1.Waiting, "waits for dev1: it is stopped")
	w.become(rollout.Settled, "dev2")
	w.expect("dev2", v1alpha1.Progressing, "")
	w.Annotations["aksflow.io/pause"] = "true"
	w.expect("dev2", v1alpha1.Paused, "aksflow.io/pause is not one of")
}

func TestAToleratedFailureIsNotHidden(t *testing.T) {
	w := newWorld(t, func(dev, prod *v1alpha1.Stage) {
		dev.MaxFailures, dev.Soak, prod.MaxParallel = new(intstr.FromString("50%")), nil, new(intstr.FromString("100%"))
	})
	w.expect("dev1", v1alpha1.Progressing, "")
	w.become(rollout.Blocked, "dev1") // It will run again by itself, so it keeps its turn.
	w.expect("dev1", v1alpha1.Waiting, "waits for dev1")
	w.become(rollout.Broken, "dev1")
	w.expect("dev1 dev2", v1alpha1.Progressing, "")
	w.become(rollout.Settled, "dev2")
	w.expect("dev1 dev2 prod1 prod2 prod3 prod4", v1alpha1.Progressing, "")
	w.become(rollout.Settled, "prod1", "prod2", "prod3", "prod4")
	w.expect("dev1 dev2 prod1 prod2 prod3 prod4", v1alpha1.Completed, "5 of 6 clusters done, 1 failed")
	if meta.IsStatusConditionTrue(w.Status.Conditions, "Ready") {
		t.Error("it is Ready")
	}
}

func TestTheLargestRolloutFitsInKubernetesAndALargerOneIsRefused(t *testing.T) {
	t.Parallel()
	r := &v1alpha1.Rollout{
		Spec: v1alpha1.RolloutSpec{
			Stages: []v1alpha1.Stage{
				{Name: "all", MaxParallel: new(intstr.FromString("100%")), MaxFailures: new(intstr.FromString("100%"))},
			},
		},
	}
	var all []rollout.Cluster
	seen := rollout.Observation{Members: map[string]rollout.MemberStatus{}}
	for i := range rollout.MaxMembers + 1 {
		all = append(all, rollout.Cluster{Name: fmt.Sprintf("c-%061d", i)})
		seen.Members[all[i].Name] = rollout.MemberStatus{
			ClusterName: strings.Repeat("n", 63), Condition: rollout.Broken, Reason: strings.Repeat("a long failure ", 100),
		}
	}
	_, err := rollout.Assign(r, all)
	if err == nil || !strings.Contains(err.Error(), "selects 10001 clusters") {
		t.Errorf("one too many gives %v", err)
	}
	if _, err = rollout.Assign(r, all[1:]); err != nil {
		t.Fatal(err)
	}
	rollout.Next(r, seen)
	rollout.Shorten(r)
	if data, err := json.Marshal(r); err != nil || len(data) > 1<<20 || len(r.Status.Stages[0].Members) == 0 {
		t.Errorf("with %d members that wait, it has %d bytes (%v)", len(r.Status.Stages[0].Members), len(data), err)
	}
}
