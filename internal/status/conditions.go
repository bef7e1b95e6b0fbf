package status

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/text"
)

// ForConfig returns the status to store on the config. It follows from the record, so whoever writes it writes the
// same. What the last run said stays until the next has something to say, or Rancher's banner would flicker.
func ForConfig(in Input) api.Status {
	s := Of(in)
	stored := *in.Config.Status.DeepCopy()
	stored.Held = nil
	if s.Held != nil {
		stored.Held = &s.Held.Held
	}
	switch {
	case in.settled():
		stored.Phase = api.PhaseActive
	case !s.Undecided:
		stored.Phase = busyPhase(in)
	case stored.Phase == api.PhaseActive:
		return stored // A save that changes nothing must never leave active.
	}
	shown := s.LastRun
	if s.Rolls != nil { // With the count of nodes, each node would cost a second write.
		shown.Message = in.Record.Attempt.Message
	}
	shown.Failure = dashboardFailure(in, &s.LastRun)
	stored = withConditions(stored, in.Config.Generation, shown, s.Faults())
	meta.SetStatusCondition(&stored.Conditions, drifted(&s, in.Config.Generation))
	return stored
}

func drifted(s *Status, generation int64) metav1.Condition {
	condition := metav1.Condition{
		Type: api.ConditionDrifted, Status: metav1.ConditionFalse, Reason: "NoDrift", ObservedGeneration: generation,
	}
	if len(s.Drift) > 0 {
		condition.Status, condition.Reason = metav1.ConditionTrue, "ChangedInAzure"
		condition.Message = text.Clip(strings.Join(s.Drift, "; "), MaxFailure)
	}
	if s.Exposed {
		condition.Reason = "Exposed"
	}
	return condition
}

// ForUnplannedEdit returns the status to store for an edit that no run has judged in time.
func ForUnplannedEdit(in Input) api.Status {
	stored := *in.Config.Status.DeepCopy()
	stored.Phase = busyPhase(in)
	return withConditions(stored, in.Config.Generation, queued(in.Config.Name, api.Planning), "")
}

// ForObstacle returns the status to store on a config for which no run can start.
func ForObstacle(config *api.AKSClusterConfig, obstacle error) api.Status {
	stored := *config.Status.DeepCopy()
	if stored.Phase == api.PhaseActive {
		stored.Phase = api.PhaseUpdating
	}
	return withConditions(stored, config.Generation, refusal(obstacle.Error()), "")
}

// busyPhase is the phase while Azure does not meet the spec.
func busyPhase(in Input) api.Phase {
	switch r := in.Record; {
	case r.Settled != nil:
		return api.PhaseUpdating
	case (in.Config.Spec.Imported || !r.Created) && r.Cluster != "":
		return api.PhaseImporting
	case r.Created && r.CreateSent.IsZero():
		return api.PhaseCreating // Rancher reads the cluster from Azure as soon as it sees this.
	}
	return api.PhaseNew
}

var reasons = map[api.Outcome]string{
	api.OutcomeWaiting: "Waiting",
	api.OutcomeBlocked: "Blocked",
	api.OutcomeRefused: "Refused",
	api.OutcomeStopped: "Stopped",
}

// withConditions takes the faults that Azure shows, which count once no update is open.
func withConditions(stored api.Status, generation int64, s Summary, faults string) api.Status {
	stored.Message, stored.FailureMessage = s.Message, s.Failure
	stored.ObservedGeneration = generation
	active := stored.Phase == api.PhaseActive
	ready, stalled := active && faults == "", s.Gravest().Failed()
	reason := cmp.Or(reasons[s.Gravest()], "Progressing")
	if ready {
		reason = "Settled"
	} else if active {
		reason, stalled, s.Failure = "Unhealthy", true, "Every edit has landed, but "+faults
	}
	set := func(name string, holds bool, message string) {
		condition := metav1.Condition{
			Type: name, Status: metav1.ConditionFalse, Reason: reason, ObservedGeneration: generation,
		}
		if holds {
			condition.Status = metav1.ConditionTrue
		}
		if holds || name == api.ConditionReady {
			condition.Message = message
		}
		meta.SetStatusCondition(&stored.Conditions, condition)
	}
	set(api.ConditionReady, ready, cmp.Or(s.Message, s.Failure))
	set(api.ConditionReconciling, !ready && !stalled, cmp.Or(s.Message, s.Failure))
	set(api.ConditionStalled, stalled, s.Failure)
	return stored
}
