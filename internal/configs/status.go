package configs

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
)

// The status is a function of the record, so whoever writes it writes the same.

// Undecided reports whether it is still unknown if the config calls for any change.
func (c *Config) Undecided() bool {
	a := &c.Record.Attempt
	open := a.Outcome == api.OutcomeRunning || a.Outcome == api.OutcomeSuperseded
	return !c.Current() || open && a.Steps == nil && a.Message == ""
}

// busyPhase is the phase while Azure does not meet the spec.
func (c *Config) busyPhase() api.Phase {
	switch record := &c.Record; {
	case record.Settled != nil:
		return api.PhaseUpdating
	case (c.Spec.Imported || !record.Created) && record.Cluster != "":
		return api.PhaseImporting
	case record.Created && record.CreateSent.IsZero():
		return api.PhaseCreating // Rancher reads the cluster from Azure as soon as it sees this.
	}
	return api.PhaseNew
}

// DerivedStatus returns what the record says. While that is undecided the phase stays,
// so that a save which changes nothing never leaves active.
func (c *Config) DerivedStatus() api.Status {
	status := *c.Status.DeepCopy()
	if status.Held = nil; c.Hold() != nil {
		status.Held = &c.Hold().Held
	}
	switch {
	case c.Settled():
		status.Phase = api.PhaseActive
	case !c.Undecided():
		status.Phase = c.busyPhase()
	case status.Phase == api.PhaseActive:
		return status
	}
	a := c.LastAttempt()
	if _, standing := c.StandingFailure(); !a.Outcome.Failed() {
		a.Outcome = cmp.Or(standing, a.Outcome)
	}
	describe(&status, c.Generation, a.Outcome, a.Message, c.StatusFailure())
	return status
}

// leaving returns the status of an edit that no run has judged in time.
func (c *Config) leaving() api.Status {
	status := *c.Status.DeepCopy()
	status.Phase = c.busyPhase()
	describe(&status, c.Generation, api.OutcomeRunning, api.Planning.Message(c.Name), "")
	return status
}

// unreadable returns the status of a config whose record cannot be opened.
func unreadable(object *api.AKSClusterConfig, failure error) api.Status {
	status := *object.Status.DeepCopy()
	if status.Phase == api.PhaseActive {
		status.Phase = api.PhaseUpdating
	}
	describe(&status, object.Generation, api.OutcomeRefused, "", failure.Error())
	return status
}

var reasons = map[api.Outcome]string{
	api.OutcomeWaiting: "Waiting", api.OutcomeBlocked: "Blocked", api.OutcomeRefused: "Refused",
	api.OutcomeStopped: "Stopped",
}

func describe(status *api.Status, generation int64, outcome api.Outcome, message, failure string) {
	status.Message, status.FailureMessage, status.ObservedGeneration = message, failure, generation
	ready := status.Phase == api.PhaseActive
	reason := cmp.Or(reasons[outcome], "Progressing")
	if ready {
		reason = "Settled"
	}
	for _, c := range []struct {
		name string
		is   bool
	}{
		{api.ConditionReady, ready},
		{api.ConditionReconciling, !ready && !outcome.Failed()},
		{api.ConditionStalled, outcome.Failed()},
	} {
		condition := metav1.Condition{
			Type: c.name, Status: metav1.ConditionFalse, Reason: reason, ObservedGeneration: generation,
		}
		if c.is {
			condition.Status = metav1.ConditionTrue
		}
		if c.is || c.name == api.ConditionReady {
			condition.Message = cmp.Or(message, failure)
		}
		if c.is && c.name == api.ConditionStalled {
			condition.Message = failure
		}
		meta.SetStatusCondition(&status.Conditions, condition)
	}
}
