package faults_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// beUnreliable turns a fifth of a subscription's answers into a 429, a 500 or
// silence after the request was acted on, in equal shares. It returns the faults.
func beUnreliable(sub *emulator.Subscription, seed uint64) []*emulator.Injection {
	const share = 0.2 / 3
	var faults []*emulator.Injection
	for i, fault := range []emulator.Fault{
		{Effect: emulator.Refuse, Status: http.StatusTooManyRequests, RetryAfter: time.Second},
		{Effect: emulator.Refuse, Status: http.StatusInternalServerError},
		{Effect: emulator.LoseAnswer},
	} {
		// Each fault sees only what those before it let through.
		fault.Probability, fault.Seed = share/(1-float64(i)*share), 3*seed+uint64(i)
		faults = append(faults, sub.Inject(fault))
	}
	return faults
}

// eachWrite runs a test for every kind of write.
func eachWrite(t *testing.T, writes []write, test func(*testing.T, write, *rig.Cluster)) {
	t.Helper()
	t.Parallel()
	for _, w := range writes {
		t.Run(w.name, func(t *testing.T) {
			rig.InProcess.Run(t, rig.Plain, func(t *testing.T, e *rig.Env) { test(t, w, w.setUp(t, e)) })
		})
	}
}

// expectNoFailure fails the test, when it ends, if the config has shown a failure from now on.
func expectNoFailure(t *testing.T, c *rig.Cluster) {
	t.Helper()
	failures := make(chan string, 1)
	c.Observe(func(config *api.AKSClusterConfig) {
		if failure := config.Status.FailureMessage; failure != "" && len(failures) == 0 {
			failures <- failure
		}
	})
	t.Cleanup(func() {
		if len(failures) > 0 {
			t.Errorf("a run failed over something transient: %s", <-failures)
		}
	})
}

func TestAClusterLivesItsWholeLifeWhileAFifthOfAzuresAnswersAreBad(t *testing.T) {
	env := rig.Shared(t, rig.Plain)
	var parts []part
	for seed := range uint64(3) {
		parts = append(parts, part{fmt.Sprint("seed ", seed), func(t *testing.T, _ func()) {
			c := env.NewCluster(t, emulator.Settings{
				OperationTime: 300 * time.Millisecond, AsyncTags: seed%2 == 0, OmitETags: seed%3 == 0,
			})
			faults := beUnreliable(c.Sub, seed)
			expectNoFailure(t, c)
			for _, j := range []job{creation, monitoring, rotation, longEdit, deletion} {
				j.ask(c)
				j.expectDone(t, c)
				c.Forget()
			}
			if !slices.ContainsFunc(faults, func(fault *emulator.Injection) bool { return fault.Hits() > 0 }) {
				t.Error("every answer was good")
			}
		}})
	}
	sideBySide(t, parts)
}

func TestAnAcceptedWriteWhoseAnswerIsLostIsNotSentAgain(t *testing.T) {
	eachWrite(t, everyWrite, func(t *testing.T, w write, c *rig.Cluster) {
		expectNoFailure(t, c)
		// For a while the cluster's view of its pools denies that the write arrived.
		c.Sub.Configure(func(s *emulator.Settings) {
			s.OperationTime, s.ClusterViewLag = 500*time.Millisecond, time.Second
		})
		lost := c.Sub.Inject(emulator.Fault{Effect: emulator.LoseAnswer, Kind: w.kind, Pool: w.pool})
		w.ask(c)
		c.WaitHit(lost)
		w.expectDone(t, c)
	})
}

func TestAPreemptedOperationIsSentAgain(t *testing.T) {
	eachWrite(t, slices.DeleteFunc(slices.Clone(everyWrite), write.prerequisite),
		func(t *testing.T, w write, c *rig.Cluster) {
			expectNoFailure(t, c)
			c.Sub.Inject(emulator.Fault{Effect: emulator.PreemptOperation, Kind: w.kind, Pool: w.pool, Times: 1})
			preempted := strings.TrimSpace(string(w.kind) + " " + w.pool)
			again := preempted
			if w.kind == emulator.PatchTags {
				again = string(emulator.PutCluster) // Only a whole write takes a cluster out of Canceled.
			}
			w.writes = slices.Insert(slices.Clone(w.writes), slices.Index(w.writes, preempted)+1, again)
			w.ask(c)
			w.expectDone(t, c)
			if c.Exists() {
				expectHealthy(t, c.Azure())
			}
		})
}

func TestAWaitThatLastsShowsItsCauseUntilItIsOver(t *testing.T) {
	env := rig.Shared(t, rig.Plain)
	refusing := func(fault emulator.Fault) func(*testing.T, *rig.Cluster) *emulator.Injection {
		fault.Kind = emulator.PutCluster
		return func(_ *testing.T, c *rig.Cluster) *emulator.Injection { return c.Sub.Inject(fault) }
	}
	var parts []part
	for cause, obstruct := range map[string]func(*testing.T, *rig.Cluster) *emulator.Injection{
		"Azure is throttling requests": refusing(emulator.Fault{
			Effect: emulator.Refuse, Status: http.StatusTooManyRequests, RetryAfter: time.Second,
		}),
		"retrying after Azure answered InternalServerError": refusing(emulator.Fault{Effect: emulator.Refuse}),
		"Azure does not answer":                             refusing(emulator.Fault{Effect: emulator.Drop}),
		"Azure is busy with another operation": refusing(emulator.Fault{
			Effect: emulator.Refuse, Status: http.StatusConflict, Code: "OperationNotAllowed",
			Message: "Another operation is in progress.",
		}),
		"node pool [portal] is still Creating in Azure": func(_ *testing.T, c *rig.Cluster) *emulator.Injection {
			defer c.AddForeignPool("portal")
			return c.Hold(emulator.PutPool, "portal")
		},
	} {
		parts = append(parts, part{cause, func(t *testing.T, _ func()) {
			c := env.ActiveCluster(t)
			obstacle, hold := obstruct(t, c), c.Hold(emulator.PutCluster, "")
			c.Edit(restrictAccess)
			step := strings.TrimSuffix(c.WaitMessage("(step 1 of 1): "+cause), ": "+cause)
			obstacle.Remove()
			rig.Eventually(t, func() error {
				message := c.Config().Status.Message
				return rig.Unless(message == step, "the message is %q, want %q", message, step)
			})
			hold.Remove()
			c.WaitSettled()
			expectAccepted(t, c, "PutCluster")
		}})
	}
	sideBySide(t, parts)
}

func TestAnOperationThatOutlastsTheStepTimeoutIsSlowAndHasNotFailed(t *testing.T) {
	waitForRoom(t)
	env := rig.Private(t, rig.Plain.Options())
	// Only the operator that is meant to run out of time is short of it.
	operator := env.Operate(t, rig.Operator{})
	var parts []part
	for _, w := range underWay {
		parts = append(parts, part{w.name, func(t *testing.T, meet func()) {
			c := w.setUp(t, env)
			hold := w.hold(c)
			w.ask(c)
			c.WaitHit(hold)
			meet()
			c.WaitMessage("this is slow: Azure has been at work for over 3s")
			if stored := c.Config().Status; stored.Phase == api.PhaseActive || stored.FailureMessage != "" {
				t.Errorf("the status is %+v", stored)
			}
			meet()
			hold.Remove()
			w.expectDone(t, c)
		}})
	}
	replace := func(o rig.Operator) func() {
		return func() {
			operator()
			operator = env.Operate(t, o)
		}
	}
	sideBySide(t, parts, replace(rig.Operator{StepTimeout: 3 * time.Second}), replace(rig.Operator{}))
}
