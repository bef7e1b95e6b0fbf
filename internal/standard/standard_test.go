package standard_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/standard"
	"github.com/aksflow/aksflow/internal/status"
)

// world is a Standard over dev1, dev2, prod1 and prod2, on a Tuesday morning. At first all meet it.
type world struct {
	standard.Input
	t *testing.T
}

func newWorld(t *testing.T, names ...string) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, Input: standard.Input{
		Now: time.Date(2027, time.January, 5, 9, 0, 0, 0, time.UTC), Findings: map[types.UID]standard.Finding{},
		Standard: &v1alpha1.Standard{ObjectMeta: metav1.ObjectMeta{Name: "fresh"}, Spec: v1alpha1.StandardSpec{
			Require: v1alpha1.Change{NodeImage: v1alpha1.LatestImage}, Schedule: "Tue 06:00-18:00 UTC",
			Stages: []v1alpha1.Stage{
				{Name: "dev", Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"env": "dev"}}}, {Name: "prod"},
			},
		}},
	}}
	for _, name := range append([]string{"dev1", "dev2", "prod1", "prod2"}, names...) {
		w.Clusters = append(w.Clusters, &standard.Cluster{
			Names: status.Names{Name: name}, UID: types.UID(name), Created: true, Labels: map[string]string{"env": name[:3]},
		})
		w.lack("", name)
	}
	return w
}

// lack has the clusters lack an image, or nothing for "".
func (w *world) lack(image string, names ...string) {
	for _, name := range names {
		w.Findings[types.UID(name)] = standard.Finding{}
		if image != "" {
			w.Findings[types.UID(name)] = standard.Finding{Gaps: []standard.Gap{{
				Subject: "nodeImage", Why: "no " + image,
				Goal: image,
			}}}
		}
	}
}

// expect judges, starts what is due, and checks the members of that.
func (w *world) expect(members string) {
	w.t.Helper()
	var got string
	if next := standard.Judge(w.Input).Scheduled(); next != nil {
		got = strings.Join(next.Spec.Standard.Clusters, " ")
		next.Status.Stages = []v1alpha1.StageStatus{{Done: next.Spec.Standard.Clusters}}
		w.Rollouts = append(w.Rollouts, *next)
	}
	w.Standard.Status = standard.Judge(w.Input).Status()
	if got != members {
		w.t.Fatalf("the rollout has %q, want %q: %+v", got, members, w.Standard.Status)
	}
}

func (w *world) end(phase v1alpha1.Phase) {
	last := &w.Rollouts[len(w.Rollouts)-1].Status
	last.Phase, last.Ended = phase, &metav1.Time{Time: w.Now}
}

func (w *world) says(name string, state v1alpha1.Standing, fragment string) v1alpha1.Verdict {
	w.t.Helper()
	v := standard.VerdictsOf(w.Standard).Row(types.UID(name), status.Names{Name: name}).Verdict
	if v.State != state || !strings.Contains(standard.Reason(v), fragment) {
		w.t.Errorf("%s is %+v, want %s with %q", name, v, state, fragment)
	}
	return v
}

const week = 7 * 24 * time.Hour

func TestARolloutStartsOnlyInTheScheduleAndOneAtATime(t *testing.T) {
	w := newWorld(t)
	w.expect("")
	w.Now = w.Now.Add(24 * time.Hour)
	w.lack("x", "dev1", "dev2", "prod1", "prod2")
	w.expect("")
	since := w.says("dev1", v1alpha1.Unmet, "no x").Since
	w.Now = w.Now.Add(week - 24*time.Hour)
	w.expect("dev1 dev2 prod1 prod2")
	w.lack("y", "dev1")
	w.expect("")
	if now := w.says("dev1", v1alpha1.Unmet, "no y").Since; !now.Equal(since) {
		t.Errorf("it was unmet since %s, and now is since %s", since, now)
	}
}

func TestALaterClusterIsCaughtUpWithEvidenceFromTheFirstStage(t *testing.T) {
	w := newWorld(t)
	w.Clusters[0].Hindrance = "it is stopped"
	w.lack("x", "prod2")
	w.expect("dev2 prod2")
}

func TestNoStageGoesAheadOfOneThatCannotTryTheChange(t *testing.T) {
	w := newWorld(t)
	w.lack("x", "dev1", "dev2", "prod1")
	w.Clusters[0].Hindrance = "it is paused"
	w.Standard.Spec.Exemptions = []v1alpha1.Exemption{{Cluster: "dev2", Until: "2027-01-05", Reason: "audit"}}
	w.expect("")
	w.says("dev1", v1alpha1.Unmet, "it is paused")
	w.says("dev2", v1alpha1.Exempt, "until 2027-01-05: audit")
	w.says("prod1", v1alpha1.Unmet, "stage dev has no cluster")
	w.Now = w.Now.Add(week)
	w.expect("dev2 prod1")
}

func TestAStoppedRolloutHoldsItsGoalUntilAPersonStartsOne(t *testing.T) {
	for name, stop := range map[string]func(*world){
		"aborted": func(w *world) { w.end(v1alpha1.Aborted) },
		"deleted": func(w *world) { w.Rollouts = nil },
		"undone": func(w *world) {
			w.end(v1alpha1.Completed)
			w.Rollouts[0].Status.UndoneBy = "back"
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.lack("x", "dev1")
			w.expect("dev1")
			stop(w)
			w.Now = w.Now.Add(week)
			w.expect("")
			w.Rollouts = nil
			w.lack("y", "dev2")
			w.expect("dev2")
			w.end(v1alpha1.Completed)
			w.lack("", "dev2")
			w.says("dev1", v1alpha1.Unmet, "rollout fresh-1 was "+name)
			if !meta.IsStatusConditionTrue(w.Standard.Status.Conditions, api.ConditionStalled) {
				t.Errorf("it is not stalled: %+v", w.Standard.Status)
			}
			next, err := standard.Judge(w.Input).Next(true)
			if err != nil || next.Name != "fresh-3" {
				t.Fatalf("a person starts %v: %v", next, err)
			}
			w.Rollouts = append(w.Rollouts, *next)
			w.end(v1alpha1.Completed)
			w.Now = w.Now.Add(week)
			w.expect("dev1")
		})
	}
}

func TestAnUndoHoldsAlthoughAPersonHasStartedARolloutBeforeIt(t *testing.T) {
	w := newWorld(t)
	w.lack("x", "dev1")
	w.expect("dev1")
	w.end(v1alpha1.Completed)
	requested := w.Rollouts[0].DeepCopy()
	requested.Name, requested.Spec.Standard.Requested, requested.CreationTimestamp.Time = "fresh-2", true, w.Now
	undo := v1alpha1.Rollout{Spec: v1alpha1.RolloutSpec{Undo: "fresh-1"}}
	undo.CreationTimestamp.Time = w.Now.Add(time.Hour)
	w.Rollouts, w.Now = append(w.Rollouts, *requested, undo), w.Now.Add(week)
	w.expect("")
	w.says("dev1", v1alpha1.Unmet, "rollout fresh-1 was undone")
}

func TestAClusterThatARolloutNeverReachedDoesNotRest(t *testing.T) {
	w := newWorld(t)
	w.lack("x", "dev1")
	w.expect("dev1")
	w.Rollouts[0].Status.Stages = []v1alpha1.StageStatus{{Pending: []string{"dev1"}}}
	w.end(v1alpha1.Aborted)
	requested := w.Rollouts[0].DeepCopy()
	requested.Name, requested.Spec.Standard.Requested = "fresh-2", true
	requested.Status.Phase, requested.Status.Stages = v1alpha1.Completed, nil
	w.Rollouts = append(w.Rollouts, *requested)
	w.expect("dev1")
}

func TestTheStatusSaysWhatItsRolloutWaitsForAndCallsNothingMetThatIsNot(t *testing.T) {
	w := newWorld(t)
	w.lack("x", "dev1")
	w.expect("dev1")
	w.Rollouts[0].Status.Phase, w.Rollouts[0].Status.Message = v1alpha1.Waiting, "Stage dev needs approval"
	w.Standard.Spec.Suspend = true
	w.expect("")
	if said := w.Standard.Status.Message; !strings.Contains(said, "needs approval") ||
		!strings.Contains(said, "suspended") {
		t.Errorf("it says %q", said)
	}
	w.Clusters = nil
	w.expect("")
	if ready := meta.FindStatusCondition(w.Standard.Status.Conditions, api.ConditionReady); ready.Reason != "NoClusters" {
		t.Errorf("without clusters it is %+v", ready)
	}
}

func TestTheSameIsTriedOnceADay(t *testing.T) {
	w := newWorld(t)
	w.Standard.Spec.Schedule = "always"
	w.lack("x", "dev1")
	w.expect("dev1")
	w.end(v1alpha1.Completed)
	w.expect("")
	w.says("dev1", v1alpha1.Unmet, "waits for a day")
	w.Now = w.Now.Add(24 * time.Hour)
	w.expect("dev1")
	w.end(v1alpha1.Completed)
	w.lack("y", "dev1")
	w.expect("dev1")
}

func TestAVerdictStandsOnlyWhileItsReadingDoes(t *testing.T) {
	w := newWorld(t)
	w.lack("x", "dev1")
	delete(w.Findings, "prod1")
	w.expect("") // Another worker has yet to read prod1.
	w.lack("", "prod1")
	w.expect("dev1")
	delete(w.Findings, "prod1")
	w.Clusters[2].Reading = &status.Reading{Overdue: w.Now.Add(time.Minute), Failure: "the secret has expired"}
	w.expect("")
	w.says("prod1", v1alpha1.Met, "")
	w.Now = w.Now.Add(time.Hour)
	w.expect("")
	w.says("prod1", v1alpha1.Unknown, "the secret has expired")
}

func TestTenThousandClustersWithAReasonEachFitInTheObject(t *testing.T) {
	var names []string
	for i := range 9996 {
		names = append(names, fmt.Sprintf("prod-%058d", i))
	}
	w := newWorld(t, names...)
	w.Standard.Spec.Schedule = ""
	for _, name := range names {
		w.Findings[types.UID(name)] = standard.Finding{Gaps: []standard.Gap{{Subject: "tags.owner", Why: name +
			strings.Repeat("ü", 300)}}}
	}
	w.expect("")
	if data, _ := json.Marshal(w.Standard); len(data) > 220<<10 || w.Standard.Status.Unmet != len(names) {
		t.Errorf("it has %d bytes, and %d unmet", len(data), w.Standard.Status.Unmet)
	}
	w.says(names[0], v1alpha1.Unmet, names[0])
	w.says(names[9000], v1alpha1.Unmet, "it differs in tags.owner")
}

func TestAnExemptClusterThatAnotherWorkerReadsHoldsNoRollout(t *testing.T) {
	w := newWorld(t)
	w.Standard.Spec.Exemptions = []v1alpha1.Exemption{{Cluster: "prod2", Until: "2999-01-01", Reason: "x"}}
	delete(w.Findings, "prod2")
	w.lack("new", "dev1")
	w.expect("dev1")
	if !w.Rollouts[0].Spec.Standard.Shortened {
		t.Error("the rollout does not say that it lacks a stage")
	}
}

func TestAVersionThatGetsNoMorePatchesIsUnmetAndStartsNothing(t *testing.T) {
	w := newWorld(t)
	w.Findings["prod1"] = standard.Finding{Gaps: []standard.Gap{{Why: "its support has ended", Later: true, Never: true}}}
	w.expect("")
	if s := w.Standard.Status; s.Unmet != 1 || !strings.Contains(s.Clusters[0].Obstacle, "a later minor version") {
		t.Errorf("the status is %+v", s)
	}
}
