package simulation

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// rollOut stands for a rollout's workflow, and has what the oracle knows of that rollout.
type rollOut struct {
	*world
	name string
	wake chan struct{}
	// request is what its members are asked for. An undo has none.
	request *request
	// hadChange has the members that Azure has shown with the whole change, and
	// wereWell those that it has shown healthy during the current decision.
	hadChange, wereWell sets.Set[string]
	// held has what each cluster held when a rollout of held steps chose its members.
	held map[string]*api.Hold
}

func (r *rollOut) object() *v1alpha1.Rollout { return stored[*v1alpha1.Rollout](r.objects, r.name) }

// launch creates a Rollout as the command does.
func (w *world) launch(object *v1alpha1.Rollout, request *request) {
	w.startWorkflow(object.Name, request)
	check(w.person.Create(w.ctx, object))
}

func (w *world) startWorkflow(name string, request *request) {
	r := &rollOut{
		world: w, name: name, wake: make(chan struct{}, 1), request: request,
		hadChange: sets.New[string](), wereWell: sets.New[string](),
	}
	w.rollouts = append(w.rollouts, r)
	w.follow("rollout "+r.name, r.wake, r.advance)
}

// wakeRollouts stands for the starter's signals, and for the workflows' timer of a minute, which would cost too much.
func (w *world) wakeRollouts() {
	for _, r := range w.rollouts {
		if object := r.object(); !object.Status.Phase.Ended() || rollout.Followed(object) != nil {
			signal(r.wake)
		}
	}
}

// advance takes one decision, and returns how soon the next is due.
func (r *rollOut) advance(ctx context.Context) time.Duration {
	if r.object() == nil { // The Standard has deleted it.
		return 0
	}
	worker, meaning := r.worker, &intent{undo: true}
	if r.request != nil {
		meaning = r.request.intent()
		meaning.inParts = true
	} else if r.object().Spec.Releases() {
		meaning = noField()
		meaning.releases = r.held
	}
	clear(r.wereWell)
	summary, err := worker.rollouts.Advance(withIntent(worker.life, meaning), rollout.RefTo(r.object()))
	switch {
	case err != nil:
		_ = azure.Pause(ctx, lostWorker)
	case summary.WakeAfter > 0:
		return max(time.Until(rollout.SoakEnd(r.object())), 0)
	}
	signal(r.wake)
	return 0
}

func (r *rollOut) noteReading(c *cluster, azure *emulator.Cluster) {
	if r.request == nil || r.object().Status.Phase.Ended() && rollout.Followed(r.object()) == nil {
		return
	}
	failed := func(p emulator.Pool) bool { return hasFailed(p.State) }
	if azure.ID != "" && !hasFailed(azure.State) && !slices.ContainsFunc(azure.Pools, failed) {
		r.wereWell.Insert(c.name)
	}
	older := func(p emulator.Pool) bool { return p.NodeImage < r.request.value }
	needless := r.request.field.name == image && c.written.Len() == 0 && !slices.ContainsFunc(azure.Pools, older)
	if !r.hadChange.Has(c.name) && (needless || r.request.metBy(azure)) {
		r.hadChange.Insert(c.name)
	}
}

// afterRolloutWrite judges a new version of a Rollout.
func (w *world) afterRolloutWrite(by *process, before, now *v1alpha1.Rollout) {
	r := w.rollouts[slices.IndexFunc(w.rollouts, func(r *rollOut) bool { return r.name == now.Name })]
	if by.name == "person" {
		signal(r.wake)
		return
	}
	if before.Status.Message != now.Status.Message {
		w.logf("rollout %s is %s: %s", r.name, now.Status.Phase, now.Status.Message)
	}
	if before.Status.Phase != now.Status.Phase {
		w.tally[countOf(phases, now.Status.Phase)]++
		w.wakeRollouts()
	}
	if now.Spec.Releases() && before.Status.Stages == nil {
		r.held = map[string]*api.Hold{}
		for _, c := range collect.Filter(w.clusters, func(c *cluster) bool { return c.config() != nil }) {
			r.held[c.name] = c.status().Held
		}
	}
	var done int
	for i, stage := range now.Status.Stages {
		done += len(stage.Done)
		if r.request == nil {
			continue
		}
		if !r.hadChange.HasAll(stage.Done...) {
			w.breaks(ruleTruth, "rollout %s counts %v as done, and Azure has shown its change on %v",
				r.name, stage.Done, sets.List(r.hadChange))
		}
		if i == 0 || i >= len(before.Status.Stages) {
			continue
		}
		// A Standard's stage also begins when nobody answers, but only to skip its members.
		if was := before.Status.Stages[i]; stage.Began != nil && was.Began == nil {
			r.checkGate(now, i, now.Spec.Standard == nil)
		} else if now.Spec.Standard != nil && len(stage.Done) > len(was.Done) && len(now.Status.Stages[i-1].Done) == 0 {
			r.checkGate(now, i, true)
		}
	}
	if done != now.Status.Done {
		w.breaks(ruleTruth, "rollout %s says that %d are done, and lists %d", r.name, now.Status.Done, done)
	}
}

// checkGate judges the beginning of a later stage.
func (r *rollOut) checkGate(now *v1alpha1.Rollout, i int, changes bool) {
	stage, earlier := now.Spec.Stages[i], now.Status.Stages[i-1]
	approved := strings.Contains(now.Annotations["aksflow.io/approve"], stage.Name)
	switch {
	case changes && !approved && (stage.Approval || len(earlier.Done) == 0):
		r.breaks(ruleHeld, "stage %s of rollout %s begins with no approval, after %d done", stage.Name, r.name,
			len(earlier.Done))
	case !r.wereWell.HasAll(earlier.Done...):
		r.breaks(ruleTruth, "stage %s of rollout %s has passed, and Azure has not just shown %v healthy", earlier.Name,
			r.name, earlier.Done)
	}
}

// noteRelease takes a rollout's approval for one of the steps that were held at its start, and of no others.
func (c *cluster) noteRelease(held *api.Hold) {
	c.tally[released]++
	if held == nil || held.Hash != strings.Fields(c.onConfig[api.AnnotationApprove])[0] {
		c.breaks(ruleHeld, "a rollout approves steps that %s did not hold at its start", c.name)
		return
	}
	c.noteApproval(held, false)
}
