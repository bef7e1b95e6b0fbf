package fleet

import (
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/workflows"
)

// StepHeld is the state of a step that a pause, an approval or a window keeps back.
const StepHeld workflows.StepState = "held"

// Step is one step of a plan or a run, as every command prints it.
type Step struct {
	Kind    plan.Kind           `json:"kind"`
	Action  string              `json:"action"`
	Risk    api.Risk            `json:"risk"`
	Changes []plan.Change       `json:"changes,omitempty"`
	State   workflows.StepState `json:"state"`
	Cause   string              `json:"cause,omitempty"`
	Started time.Time           `json:"started,omitzero"`
	Ended   time.Time           `json:"ended,omitzero"`
	// RequestIDs are Azure's, for the writes of a step that has run.
	RequestIDs []string `json:"requestIds,omitempty"`

	// pool is that of a planned step, and withPools says that it upgrades them all.
	pool      string
	withPools bool
}

// PlannedSteps returns the steps of a plan, all in one state.
func PlannedSteps(planned []plan.Step, state workflows.StepState) []Step {
	steps := make([]Step, len(planned))
	for i, s := range planned {
		steps[i] = Step{
			Kind: s.Kind, Action: s.Action, Risk: s.Risk, Changes: s.Changes, State: state,
			pool: s.Pool.Name, withPools: s.Cluster.WithPools,
		}
	}
	return steps
}

// HeldSteps returns the steps that a record has.
func HeldSteps(held *api.Held) (steps []Step) {
	for _, s := range held.Steps {
		step := Step{Kind: plan.Kind(s.Kind), Action: s.Action, Risk: s.Risk, State: StepHeld}
		for _, change := range s.Changes {
			step.Changes = append(step.Changes, plan.Change(change))
		}
		steps = append(steps, step)
	}
	return steps
}

func stepsOfRun(progress *workflows.Progress) []Step {
	steps := []Step{}
	for _, s := range progress.Steps {
		steps = append(steps, Step{
			Kind: s.Kind, Action: s.Action, Risk: s.Risk, Changes: s.Changes, State: s.State, Cause: s.Cause,
			Started: s.Started, Ended: s.Ended,
			RequestIDs: s.RequestIDs,
		})
	}
	if progress.Hold != nil {
		steps = append(steps, PlannedSteps(progress.Hold.Steps, StepHeld)...)
	}
	return steps
}

// Title turns the end of "Waiting for cluster [x] to" into a phrase that stands alone.
func (s *Step) Title() string {
	switch s.Kind {
	case plan.CreateCluster:
		return "create the cluster"
	case plan.StopCluster, plan.StartCluster:
		return s.Action + " the cluster"
	case plan.RemoveCluster:
		return "delete the cluster"
	}
	return s.Action
}
