package simulation

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/status"
)

// command shows a change's plan, and makes the change when the question is answered.
// Agreed, which may be nil, tells the ledger more than the writes do.
func (c *cluster) command(change edit.Change, meaning *intent, answer string, agreed func()) (ready bool) {
	config := c.config()
	if config == nil {
		return false
	}
	ctx := withIntent(c.ctx, meaning)
	var p *edit.Proposal
	apply := func(write func() error) {
		err := write()
		c.logf("the command on %s is confirmed: %v", c.name, err)
		if err != nil {
			return
		}
		if agreed != nil {
			agreed()
		}
		if p.Error+p.Failure == "" && answer == atOnce && !c.running() && !c.busy() {
			c.shown = drainedBy(p)
		}
	}
	c.perform(func() {
		p = c.person.Propose(ctx, config.DeepCopy(), change)
		c.logf("the command shows %q: %s", collect.Map(p.Steps, status.Step.Title), cmp.Or(p.Needless, p.Failure, p.Error))
		ready = p.Ready()
		switch {
		case ready && answer == later:
			c.questions = append(c.questions, func() { apply(func() error { return c.person.Reapply(ctx, p) }) })
		case ready:
			apply(func() error { return c.person.Apply(ctx, p) })
		case p.Needless != "" && p.Lacks == nil && !c.busy(): // That is as good as a promise.
			c.noteNamed(meaning)
		}
	})
	return ready
}

// drainedBy returns the pools of a preview's risky steps, with "" for the cluster.
func drainedBy(p *edit.Proposal) sets.Set[string] {
	pools := sets.New[string]()
	for _, step := range p.Steps {
		if step.Risk != api.RiskHarmless {
			pools.Insert(poolNamedIn(step.Action))
		}
	}
	return pools
}

// answer confirms the oldest open question.
func (c *cluster) answer([]string) bool {
	if len(c.questions) == 0 {
		return false
	}
	confirm := c.questions[0]
	c.questions = c.questions[1:]
	c.perform(confirm)
	return true
}

func (c *cluster) set(words []string) bool {
	q := c.newRequest(words[0])
	return c.command(edit.Set{Change: &q.change, Attended: true}, q.intent(), words[1], func() {
		c.confirmed.Insert(q.change.RemovePools...)
	})
}

// noField is for a command that must leave the spec alone.
func noField() *intent { return &intent{names: func(field) bool { return false }} }

func (c *cluster) retry(words []string) bool {
	return c.command(edit.Retry{}, noField(), words[0], nil)
}

func (c *cluster) abort(words []string) bool {
	return c.command(edit.Abort{}, noField(), words[0], nil)
}

func (c *cluster) resume(words []string) bool {
	return c.policy(api.AnnotationPaused) != "" && c.command(edit.Resume{}, noField(), words[0], nil)
}

func (c *cluster) pause(words []string) bool {
	return c.annotate(api.AnnotationPaused, "true", words[0] == "rancher")
}

func (c *cluster) rollBack(words []string) bool {
	last := len(words) - 1
	versions := &intent{undo: true, names: func(f field) bool { return f.name == versionOf }}
	return c.command(edit.Rollback{Pools: words[:last]}, versions, words[last], func() {
		for _, pool := range words[:last] {
			// Only its image goes back.
			if regexp.MustCompile(pool + `=[\d.]+/`).MatchString(c.both(api.AnnotationRollback)) {
				c.allow(field{pool, image}, "")
			} else if f := (field{pool, versionOf}); c.asks[f] == nil { // The spec may have the earlier version already.
				c.allow(f, c.wanted[f])
			}
		}
		if !c.running() { // An open run may send one more before the edit has reached it.
			c.callOffUpgrades()
		}
	})
}

func (c *cluster) power(words []string) bool {
	change := edit.Switch{Power: must(policy.ParsePower(strings.Replace(words[1], "schedule", workingHours, 1)))}
	if words[0] != "cluster" {
		change.Pools = words[:1]
	}
	return c.command(change, noField(), words[2], nil)
}

func (c *cluster) resolveDrift(words []string) bool {
	accept := words[0] == "accept"
	return c.command(edit.ResolveDrift{Accept: accept}, &intent{}, words[1], func() {
		if !accept {
			c.allowSpec()
			return
		}
		c.excuseAll() // Azure's values need not be those of an operation that has ended.
		c.ours.Insert(c.saved.AuthorizedIPRanges...)
		for _, pool := range c.saved.NodePools {
			c.ours.Insert(pool.Name)
		}
	})
}

func (c *cluster) adopt([]string) (adopted bool) {
	if config := c.config(); config != nil {
		c.perform(func() {
			_, err := c.person.Adopt(withIntent(c.ctx, &intent{}), config.DeepCopy(), portalPool)
			adopted = err == nil
		})
	}
	if adopted {
		c.ours.Insert(portalPool)
	}
	return adopted
}

func (c *cluster) approve(words []string) (shown bool) {
	config, ctx := c.config().DeepCopy(), withIntent(c.ctx, noField())
	if config == nil || config.Status.Phase == api.PhaseActive && config.DeletionTimestamp == nil {
		return false
	}
	c.perform(func() {
		held, _ := c.person.Held(ctx, config)
		shown = held != nil && held.Hash != ""
		if !shown {
			return
		}
		var steps []int
		chosen := *held.Hold
		if i := slices.IndexFunc(held.Steps, func(s api.HeldStep) bool { return s.ID != "" }); words[0] == "one-step" &&
			i >= 0 {
			steps, chosen.Steps = []int{i + 1}, held.Steps[i:i+1]
		}
		approve := func() {
			err := c.person.Approve(ctx, config, edit.Approval{Hash: held.Hash, Now: words[0] == "now", Steps: steps})
			c.logf("the approval of %q: %v", collect.Map(chosen.Steps, func(s api.HeldStep) string { return s.Action }), err)
			if err == nil {
				c.noteApproval(&chosen, words[0] == "now")
			}
		}
		if words[1] == later {
			c.questions = append(c.questions, approve)
		} else {
			approve()
		}
	})
	return shown
}

// pasteUndo runs the command that a failure offers.
func (c *cluster) pasteUndo([]string) bool {
	if _, ok := c.spec(); !ok || c.config() == nil || c.config().Status.FailureMessage == "" || !c.upToDate() {
		return false
	}
	command := c.status().Undo
	switch {
	case command == "":
		return false
	case strings.HasPrefix(command, "aksflow rollback "):
		return c.rollBack(append(strings.Split(command, " --pool ")[1:], atOnce))
	}
	if !c.undo([]string{atOnce}) && !c.hasFaults() {
		c.breaks(ruleRecovery, "the failure of %s offers an undo that does nothing", c.name)
	}
	return true
}

// maxRollouts keeps a story short.
const maxRollouts = 3

func (c *cluster) startRollout(words []string) bool {
	if len(c.rollouts) >= maxRollouts {
		return false
	}
	q := c.newRequest(words[0])
	c.launch(c.staged(&q.change, words[1]), q)
	return true
}

// releaseHeld starts a rollout of the steps that are held.
func (c *cluster) releaseHeld(words []string) bool {
	if len(c.rollouts) >= maxRollouts {
		return false
	}
	c.launch(c.staged(&v1alpha1.Change{Held: true}, words[0]), nil)
	return true
}

// staged returns a rollout with a stage for each cluster.
func (c *cluster) staged(change *v1alpha1.Change, gate string) *v1alpha1.Rollout {
	r := c.newRollout(v1alpha1.RolloutSpec{Change: change})
	for _, member := range c.clusters {
		stage := v1alpha1.Stage{
			Name:     "stage-" + member.name,
			Selector: &metav1.LabelSelector{MatchLabels: map[string]string{stageLabel: member.name}},
		}
		switch gate {
		case "soak":
			stage.Soak = &metav1.Duration{Duration: aWhile}
		case "approval":
			stage.Approval = len(r.Spec.Stages) > 0
		case "tolerant":
			stage.MaxFailures = new(intstr.FromInt(1))
		}
		r.Spec.Stages = append(r.Spec.Stages, stage)
	}
	return r
}

func (w *world) newRollout(spec v1alpha1.RolloutSpec) *v1alpha1.Rollout {
	return &v1alpha1.Rollout{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("r", len(w.rollouts)+1)}, Spec: spec,
	}
}

// steerRollout is about the oldest rollout that takes the request.
func (c *cluster) steerRollout(words []string) bool {
	for _, r := range c.rollouts {
		if r.steer(rollout.Action(words[0]), c.name) {
			return true
		}
	}
	return false
}

// steer makes a request. Only a skip is about the member.
func (r *rollOut) steer(action rollout.Action, member string) (made bool) {
	object, request := r.object().DeepCopy(), rollout.Request{Action: action}
	switch action {
	case rollout.Approve:
		request.Stage = rollout.Unapproved(object)
	case rollout.Skip:
		request.Members = []string{member}
	}
	if request.Annotate(object.DeepCopy(), time.Now()) != nil {
		return false
	}
	r.perform(func() {
		_, err := r.person.Ask(r.ctx, object, request)
		if err == nil {
			err = r.person.Submit(r.ctx, object, request)
		}
		r.logf("rollout %s %s: %v", action, r.name, err)
		made = err == nil
	})
	return made
}

// undoRollout takes back the newest rollout.
func (c *cluster) undoRollout([]string) bool {
	if len(c.rollouts) == 0 || c.rollouts[len(c.rollouts)-1].request == nil {
		return false
	}
	source := c.rollouts[len(c.rollouts)-1]
	source.steer(rollout.Abort, "")
	c.run(aWhile, func() bool { return source.object().Status.Phase.Ended() })
	undo := c.newRollout(rollout.Undo(source.object()))
	if len(undo.Spec.Stages) == 0 {
		return false
	}
	c.launch(undo, nil)
	return true
}
