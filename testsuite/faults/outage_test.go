package faults_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// In these tests the parts meet twice: for the outage to begin, and for it to end.

// underWay is the work that an outage catches in the middle.
var underWay = []write{
	{creation, "a creation", emulator.PutCluster, ""},
	{longEdit, "an update", emulator.PutCluster, ""},
	{rotation, "a rotation", emulator.DeletePool, "np2"},
	{deletion, "a deletion", emulator.DeleteCluster, ""},
}

// caught returns a part for each kind of work. Its operation is held until
// through, which has to sit the outage out, releases it.
func caught(env *rig.Env, through func(t *testing.T, c *rig.Cluster, hold *emulator.Injection, meet func())) []part {
	var parts []part
	for _, w := range underWay {
		parts = append(parts, part{w.name + " goes on", func(t *testing.T, meet func()) {
			c := w.setUp(t, env)
			hold := w.hold(c)
			w.ask(c)
			c.WaitHit(hold)
			waitLook(t, c, time.Now())
			through(t, c, hold, meet)
			w.expectDone(t, c)
		}})
	}
	return parts
}

// askedMeanwhile is the part of a job that is asked for during the outage.
func askedMeanwhile(env *rig.Env, name string, j job, meanwhile ...func(*testing.T, *rig.Cluster)) part {
	return part{name + " made meanwhile is carried out", func(t *testing.T, meet func()) {
		c := j.setUp(t, env)
		meet()
		j.ask(c)
		for _, check := range meanwhile {
			check(t, c)
		}
		meet()
		j.expectDone(t, c)
	}}
}

// leavesActive is the 10-second rule, which must hold without Temporal.
func leavesActive(t *testing.T, c *rig.Cluster) {
	t.Helper()
	c.WaitPhase(api.PhaseUpdating)
}

// outage runs the parts beside a settled cluster, which must notice nothing.
func outage(t *testing.T, s *site, parts []part, begin, end func()) {
	t.Helper()
	settled := s.ActiveCluster(t)
	since := time.Now()
	sideBySide(t, parts, begin, end)
	if _, read := firstRequest(settled, emulator.GetCluster, since); read {
		t.Error("a settled cluster was read from Azure")
	}
	settled.ExpectPhases(api.PhaseActive)
}

func TestRunsOutliveTheStarterAndItsSuccessorFindsWhatWasAskedMeanwhile(t *testing.T) {
	s := newSite(t, rig.Rancher214)
	starter, worker := s.starter(), s.worker()
	parts := caught(s.Env, func(_ *testing.T, c *rig.Cluster, hold *emulator.Injection, meet func()) {
		deleting := c.Config().DeletionTimestamp != nil
		meet()
		if hold.Remove(); deleting {
			c.WaitGone()
		} else {
			c.WaitSettled()
		}
		meet()
	})
	parts = append(parts,
		askedMeanwhile(s.Env, "a creation", creation),
		askedMeanwhile(s.Env, "an edit", longEdit),
		askedMeanwhile(s.Env, "a deletion", deletion),
		part{"an edit of an update under way replaces the rest of it", func(t *testing.T, meet func()) {
			c := longEdit.setUp(t, s.Env)
			hold := c.Hold(emulator.PutCluster, "")
			kept := *rig.Pool(&c.Spec, "np2")
			longEdit.ask(c)
			c.WaitHit(hold)
			meet()
			c.Edit(func(s *api.Spec) {
				rig.DropPool(s, "np3")
				s.NodePools = append(s.NodePools, kept)
				scalePool(s)
			})
			c.WaitDelivered()
			hold.Remove()
			rig.Eventually(t, func() error {
				outcome := c.Attempt().Outcome
				return rig.Unless(outcome == api.OutcomeSuperseded, "the first run is %s", outcome)
			})
			meet()
			waitAtRest(t, c)
			expectAccepted(t, c, "PatchTags", "PutCluster", "PutPool np2")
			c.ExpectPhases(api.PhaseActive, api.PhaseUpdating, api.PhaseActive)
		}})
	outage(t, s, parts, func() { starter.Stop(syscall.SIGKILL) }, func() { starter = s.starter() })
	s.shutDown(starter, worker)
}

func TestTheSameRunsGoOnAfterTemporalRestarts(t *testing.T) {
	s := newFragileSite(t, rig.Rancher215, newDatabase(t))
	starter, worker := s.starter(), s.worker()
	parts := caught(s.Env, func(t *testing.T, c *rig.Cluster, hold *emulator.Injection, meet func()) {
		before := c.Attempt().RunID
		meet()
		hold.Remove() // The step ends while nobody can be told.
		meet()
		rig.Eventually(t, func() error {
			return s.Temporal.Client.GetWorkflow(t.Context(), c.WorkflowID(), before).Get(t.Context(), nil)
		})
		newest, err := s.Temporal.Client.DescribeWorkflow(t.Context(), c.WorkflowID(), "")
		rig.Must(t, err)
		if after := newest.WorkflowExecution.RunID; after != before {
			t.Errorf("the run %s was followed by %s, want it to finish the work itself", before, after)
		}
	})
	parts = append(parts, askedMeanwhile(s.Env, "an edit", longEdit, leavesActive))
	outage(t, s, parts, s.killTemporal, func() {
		s.toTemporal.waitRefused(4)
		s.restartTemporal()
	})
	s.shutDown(starter, worker)
}

func TestNewRunsPickUpTheWorkAfterTemporalLosesItsDatabase(t *testing.T) {
	s := newFragileSite(t, rig.Rancher214, "")
	starter, worker := s.starter(), s.worker()
	parts := caught(s.Env, func(t *testing.T, c *rig.Cluster, hold *emulator.Injection, meet func()) {
		lost := c.Attempt().RunID
		meet()
		meet()
		rig.Eventually(t, func() error {
			attempt := c.Attempt()
			return rig.Unless(attempt.RunID != lost && attempt.Steps != nil, "no new run has planned: %+v", attempt)
		})
		waitLook(t, c, time.Now())
		hold.Remove()
	})
	parts = append(parts, askedMeanwhile(s.Env, "an edit", longEdit, leavesActive))
	outage(t, s, parts, s.killTemporal, s.replaceTemporal)
	s.shutDown(starter, worker)
}

func TestWorkWaitsWhileKubernetesIsUnreachable(t *testing.T) {
	s := newSite(t, rig.Rancher215)
	starter, worker := s.starter(), s.worker()
	parts := caught(s.Env, func(_ *testing.T, _ *rig.Cluster, hold *emulator.Injection, meet func()) {
		meet()
		hold.Remove()
		meet()
	})
	parts = append(parts,
		askedMeanwhile(s.Env, "an edit", longEdit),
		askedMeanwhile(s.Env, "a deletion", deletion),
		part{"no step starts unchecked, and the query says why", func(t *testing.T, meet func()) {
			c := longEdit.setUp(t, s.Env)
			hold := c.Hold(emulator.PutCluster, "")
			longEdit.ask(c)
			c.WaitHit(hold)
			meet()
			hold.Remove()
			rig.Eventually(t, func() error {
				var message string
				if err := c.Query(run.QueryMessage, &message); err != nil {
					return err
				}
				_, cause, _ := strings.Cut(message, " of 4): ")
				return rig.Unless(cause != "", "the message gives no cause: %q", message)
			})
			expectAccepted(t, c, "PatchTags", "PutCluster")
			meet()
			longEdit.expectDone(t, c)
		}})
	outage(t, s, parts, s.toKubernetes.cut, func() {
		s.toKubernetes.waitRefused(20)
		s.toKubernetes.mend()
	})
	s.shutDown(starter, worker)
}

func TestWorkWaitsWhileAzureIsUnreachableAndSaysSo(t *testing.T) {
	const cause = "Azure does not answer"
	s := newSite(t, rig.Rancher215)
	starter, worker := s.starter(), s.worker()
	parts := caught(s.Env, func(_ *testing.T, c *rig.Cluster, hold *emulator.Injection, _ func()) {
		silence := c.Sub.Inject(emulator.Fault{Effect: emulator.Drop})
		c.WaitMessage(cause)
		hold.Remove()
		silence.Remove()
	})
	for name, asked := range map[string]struct {
		job
		silent emulator.Kind
	}{"a creation waits to log in": {creation, emulator.Token}, "an edit waits to be planned": {job: longEdit}} {
		parts = append(parts, part{name, func(t *testing.T, _ func()) {
			c := asked.setUp(t, s.Env)
			silence := c.Sub.Inject(emulator.Fault{Effect: emulator.Drop, Kind: asked.silent})
			asked.ask(c)
			message := c.WaitMessage("to plan its update: " + cause)
			rig.Eventually(t, func() error {
				view := c.Management()
				return rig.Unless(strings.Contains(view.Message, message), "Rancher shows %+v, want %q",
					view.Dashboard, message)
			})
			silence.Remove()
			asked.expectDone(t, c)
		}})
	}
	sideBySide(t, parts)
	s.shutDown(starter, worker)
}
