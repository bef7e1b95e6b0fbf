package rig

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/status"
)

// WaitOutcome waits until a run has ended so for the config as it now is, with
// the newest edit in it, and with a status that says so.
func (c *Cluster) WaitOutcome(outcome api.Outcome) *configs.Config {
	c.t.Helper()
	var config *configs.Config
	Eventually(c.t, func() (err error) {
		config, err = c.reopen(config)
		if err != nil {
			return err
		}
		attempt, stored := config.Record.Attempt, config.Status
		if config.Describe().State != outcome || (outcome == api.OutcomeSettled) != (stored.Phase == api.PhaseActive) ||
			stored.FailureMessage != config.DerivedStatus().FailureMessage {
			return fmt.Errorf("%s is %s in phase %q, not %s: %s%s",
				c.Name, config.Describe().State, stored.Phase, outcome, attempt.Message, attempt.Failure)
		}
		return c.checkDelivered(config.AKSClusterConfig)
	})
	return config
}

// reopen returns the config with its record, which is last unless the config has changed.
func (c *Cluster) reopen(last *configs.Config) (*configs.Config, error) {
	switch object := c.Config(); {
	case object == nil:
		return nil, fmt.Errorf("the config %s does not exist", c.Name)
	case last != nil && last.AKSClusterConfig == object:
		return last, nil
	default:
		return configs.Open(object)
	}
}

// checkDelivered fails while Rancher or the watch still holds back an edit.
func (c *Cluster) checkDelivered(seen *api.AKSClusterConfig) error {
	want := c.Spec
	if c.Env.Rancher != nil && seen.DeletionTimestamp == nil {
		view, err := c.Env.Rancher.Management(c.t.Context(), c.Name)
		if err != nil {
			return err
		}
		if opened, err := configs.Open(seen); err == nil &&
			!maps.Equal(opened.Record.Inherited, policy.Controls(view.Annotations)) {
			return fmt.Errorf("the annotations in Rancher have not reached the config %s", c.Name)
		}
		want = SpecOf(c.t, view.Spec)
	} else if c.Env.Rancher != nil {
		return nil
	}
	return Unless(reflect.DeepEqual(seen.Spec, want), "the edit has not reached the config %s", c.Name)
}

// WaitSettled waits for the active phase, and checks that Azure then meets the
// spec that the test last asked for, with nothing still running.
func (c *Cluster) WaitSettled() *configs.Config {
	c.t.Helper()
	config := c.WaitOutcome(api.OutcomeSettled)
	if unmet := sandbox.Unmet(c.Spec, c.Sub); len(unmet) > 0 {
		c.t.Fatalf("%s is active, but %s", c.Name, strings.Join(unmet, "; "))
	}
	if c.Azure().Busy {
		c.t.Fatalf("%s is active while an operation is running", c.Name)
	}
	return config
}

// WaitFailure waits for a failed run, checks that its text has every fragment, and returns the text.
func (c *Cluster) WaitFailure(outcome api.Outcome, fragments ...string) string {
	c.t.Helper()
	attempt := c.WaitOutcome(outcome).Record.Attempt
	failure := api.WithUndo(attempt.Failure, attempt.Undo)
	for _, fragment := range fragments {
		if !strings.Contains(failure, fragment) {
			c.t.Fatalf("the failure lacks %q: %s", fragment, failure)
		}
	}
	return failure
}

// WaitMessage waits until the config's current step or wait has the fragment, and returns all of it.
func (c *Cluster) WaitMessage(fragment string) (message string) {
	c.t.Helper()
	var config *configs.Config
	Eventually(c.t, func() (err error) {
		config, err = c.reopen(config)
		if err != nil {
			return err
		}
		message = config.Record.Attempt.Message
		return Unless(strings.Contains(message, fragment), "the message lacks %q: %q (failure %q)",
			fragment, message, config.Record.Attempt.Failure)
	})
	return message
}

// WaitHit waits until a fault has befallen a request.
func (c *Cluster) WaitHit(fault *emulator.Injection) {
	c.t.Helper()
	Eventually(c.t, func() error {
		return Unless(fault.Hits() > 0, "no request met the fault; the writes are %q", c.Writes())
	})
}

// WaitApplied waits until Rancher has taken the spec as applied, after which its refresher may overwrite it.
// Without Rancher there is nothing to wait for.
func (c *Cluster) WaitApplied() {
	c.t.Helper()
	if c.Env.Rancher == nil {
		return
	}
	Eventually(c.t, func() error {
		view, err := c.Env.Rancher.Management(c.t.Context(), c.Name)
		return errors.Join(err, Unless(reflect.DeepEqual(view.Spec, view.AppliedSpec) && view.State == "active",
			"Rancher shows %+v", view.Dashboard))
	})
}

// WaitGone waits until the config is.
func (c *Cluster) WaitGone() {
	c.t.Helper()
	Eventually(c.t, func() error {
		if config := c.Config(); config != nil {
			return fmt.Errorf("the config still exists: %+v", config.Status)
		}
		return nil
	})
}

// ExpectWrites checks the writes since Forget. Each argument is a stage: writes
// joined by " + ", in alphabetical order, may have come in any order.
func (c *Cluster) ExpectWrites(stages ...string) {
	c.t.Helper()
	got := c.Writes()
	var want []string
	for _, stage := range stages {
		first := len(want)
		want = append(want, strings.Split(stage, " + ")...)
		if len(want) <= len(got) {
			slices.Sort(got[first:len(want)])
		}
	}
	if !slices.Equal(got, want) {
		c.t.Errorf("the writes are %q, want %q", got, want)
	}
}

// ExpectPhases checks the phases since Forget.
func (c *Cluster) ExpectPhases(want ...api.Phase) {
	c.t.Helper()
	if got := c.Phases(); !slices.Equal(got, want) {
		c.t.Errorf("the phases were %q, want %q", got, want)
	}
}

// ExpectPools checks which pools Azure has.
func (c *Cluster) ExpectPools(want ...string) {
	c.t.Helper()
	var got []string
	for _, pool := range c.Azure().Pools {
		got = append(got, pool.Name)
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		c.t.Errorf("Azure has the pools %q, want %q", got, want)
	}
}

// WorkflowID returns the ID of the cluster's runs.
func (c *Cluster) WorkflowID() string { return run.WorkflowID(Namespace, c.Name) }

// Query asks the newest run, and decodes its answer into result.
func (c *Cluster) Query(query string, result any) error {
	answer, err := c.Env.Temporal.Client.QueryWorkflow(c.t.Context(), c.WorkflowID(), "", query)
	if err != nil {
		return err
	}
	return answer.Get(result)
}

// WaitHeld waits until a run has ended with steps that wait, and returns those.
func (c *Cluster) WaitHeld() *plan.Hold {
	c.t.Helper()
	c.WaitOutcome(api.OutcomeWaiting)
	if c.solo != nil {
		return c.solo.hold.Load()
	}
	var progress run.Progress
	Eventually(c.t, func() error {
		progress = run.Progress{}
		err := c.Query(run.QueryProgress, &progress)
		return errors.Join(err, Unless(progress.Outcome == api.OutcomeWaiting, "the run is not waiting: %+v", progress))
	})
	return progress.Hold
}

// WaitEnd waits until a run has ended for the config as it now is, and checks how. Unlike
// [Cluster.WaitSettled] it lets Azure differ from the spec.
func (c *Cluster) WaitEnd(want api.Outcome) *configs.Config {
	c.t.Helper()
	var config *configs.Config
	Eventually(c.t, func() (err error) {
		config, err = c.reopen(config)
		if err != nil {
			return err
		}
		state := config.Describe().State
		return errors.Join(Unless(state != api.OutcomeRunning && state != status.Queued, "%s is %s", c.Name, state),
			c.checkDelivered(config.AKSClusterConfig))
	})
	if attempt := config.Record.Attempt; config.Describe().State != want {
		c.t.Fatalf("%s is %s, want %s: %s%s; the writes are %q",
			c.Name, config.Describe().State, want, attempt.Message, attempt.Failure, c.Writes())
	}
	return c.WaitOutcome(want)
}
