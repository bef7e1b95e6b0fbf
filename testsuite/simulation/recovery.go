package simulation

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/status"
)

// maxRounds is how often a person looks. Each look may take away only one of several obstacles,
// and each stage of each rollout may have two.
const maxRounds = 12 + 2*3*maxRollouts

// recover ends the faults, and has a person do what aksflow says until nothing is left.
func (w *world) recover() {
	w.logf("the faults end")
	for _, fault := range w.faults {
		fault.Remove()
	}
	w.faults, w.questions, w.worker.writesLeft = nil, nil, 0
	w.subscription.Configure(func(s *emulator.Settings) { s.VCPUQuota = nil })
	w.settle()
}

func (w *world) settle() {
	for round := 1; !w.broken(); round++ {
		w.wakeRollouts()
		w.pass(2 * aWhile)
		if open := w.attendRound(round); open == nil {
			return
		} else if round == maxRounds {
			w.breaks(ruleRecovery, "%s", open[0])
		}
	}
}

// attendRound returns what has yet to end.
func (w *world) attendRound(round int) (open []string) {
	for _, c := range w.clusters {
		if left := c.attend(round); left != "" {
			open = append(open, left)
		}
	}
	for _, r := range w.rollouts {
		if left := r.attend(round); left != "" {
			open = append(open, left)
		}
	}
	return open
}

// These are the messages from which a person takes more than a command. The last is Azure's.
var (
	acceptance    = regexp.MustCompile(`annotation (aksflow.io/accept-cluster) to (\S+) on the (config|cluster)`)
	lostPool      = regexp.MustCompile(`\[(\w+)\] cannot be kept.*Drop it from the spec`)
	condemnedPool = regexp.MustCompile(`agent pool (\w+) since deletion was issued on it`)
)

// attend does what a cluster's status asks of a person, and returns that status. It returns "" if all is well.
func (c *cluster) attend(round int) string {
	if c.config() == nil {
		return ""
	}
	said := c.status()
	if said.State == api.OutcomeSettled && !said.Deleting {
		return ""
	}
	text := said.Failure + " " + said.Message
	c.logf("a person reads that %s is %s: %s", c.name, said.State, text)
	c.forgetShown()
	says := func(fragment string) bool { return strings.Contains(text, fragment) }
	accept, lost := acceptance.FindStringSubmatch(text), lostPool.FindStringSubmatch(text)
	switch condemned := condemnedPool.FindStringSubmatch(text); {
	case said.State == api.OutcomeRunning, said.State == status.Queued:
	case said.Paused:
		c.resume([]string{atOnce})
	case accept != nil:
		c.annotate(accept[1], accept[2], accept[3] != "config")
	case said.Deleting && says("deletion=orphan"), said.Deleting && says("protect"):
		c.annotate(api.AnnotationDeletion, "orphan", false)
	case lost != nil && editing(dropPool)(c, lost[1:]):
	case says("Take it out of the annotation " + api.AnnotationPower):
		c.annotate(api.AnnotationPower, "", false)
	case condemned != nil && c.deletePoolInPortal(condemned[1:]):
	case said.Held != nil && said.State == api.OutcomeWaiting:
		c.approve([]string{"now", atOnce})
	case says("stopped") && c.start():
	case said.Undo != "" && (round%2 == 0 || !says("retry")) && c.pasteUndo(nil):
	case says("retry"), says("is stopped"): // What was stopped may be gone by now.
		c.retry([]string{atOnce})
	case said.State == api.OutcomeRefused:
		c.giveUpEdit()
	case !said.NextTry.IsZero():
		c.pass(time.Until(said.NextTry))
	}
	return c.name + " stays " + string(said.State) + ": " + text
}

// start starts what is stopped, and reports whether anything was.
func (c *cluster) start() bool {
	azure, _ := c.inAzure()
	pool, _ := azure.Pool(userPool)
	switch {
	case azure.Stopped:
		return c.power([]string{"cluster", "running", atOnce}) || c.switchInPortal([]string{"cluster", "start"})
	case pool.Stopped:
		return c.power([]string{userPool, "running", atOnce}) || c.switchInPortal([]string{userPool, "start"})
	}
	return false
}

// giveUpEdit is for a refusal that names what is wrong, and has no command: the person describes the cluster as it is.
func (c *cluster) giveUpEdit() {
	spec, ok := c.spec()
	azure, exists := c.inAzure()
	if !ok {
		return
	}
	spec = *spec.DeepCopy()
	spec.KubernetesVersion, spec.NodePools = azure.Version, nil
	for _, pool := range azure.Pools {
		name := cmp.Or(standsInFor(pool.Name), pool.Name)
		if _, found := azure.Pool(name); name == pool.Name || !found {
			spec.NodePools = append(spec.NodePools, api.NodePool{Name: name, Mode: pool.Mode, VMSize: pool.VMSize})
		}
	}
	if !exists {
		spec = c.fullSpec()
	}
	c.annotate(api.AnnotationRotation, "allow", false)
	c.save(withIntent(c.ctx, &intent{}), spec, "kubectl")
}

// attend is [cluster.attend] for a rollout. A member that a retry does not cure is skipped.
func (r *rollOut) attend(round int) string {
	object := r.object()
	stuck := slices.DeleteFunc(rollout.Unfinished(object), func(m v1alpha1.Member) bool {
		return m.Reason == ""
	})
	switch s := &object.Status; {
	case s.Phase.Ended():
		return ""
	case strings.Contains(s.Message, "rollout resume"):
		r.steer(rollout.Resume, "")
	case strings.Contains(s.Message, "rollout approve"):
		r.steer(rollout.Approve, "")
	case strings.Contains(s.Message, "cannot start"):
		r.steer(rollout.Abort, "")
	case round == 3 && s.Phase == v1alpha1.Halted:
		r.steer(rollout.Retry, "")
	case round > 3 && len(stuck) > 0:
		r.steer(rollout.Skip, stuck[0].Name)
	case rollout.SoakPause(object) != nil:
		for _, name := range rollout.Names(rollout.CurrentStage(object)) {
			r.cluster(name).start()
		}
	case round > 3 && time.Until(rollout.SoakEnd(object)) > 0:
		r.pass(time.Until(rollout.SoakEnd(object)))
	}
	return "rollout " + r.name + " stays " + string(object.Status.Phase) + ": " + object.Status.Message
}
