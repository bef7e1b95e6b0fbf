package status

import (
	"cmp"
	"regexp"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/plan"
)

// StepState is how far a step has come.
type StepState string

// The states of a step.
const (
	StepPending StepState = "pending"
	StepRunning StepState = "running"
	StepDone    StepState = "done"
	StepFailed  StepState = "failed"
	// StepAbandoned is a step that a newer edit or a cancellation cut short.
	StepAbandoned StepState = "abandoned"
	// StepHeld is a step that a pause, an approval or a window keeps back.
	StepHeld StepState = "held"
)

var marks = map[StepState]string{StepRunning: "▶", StepDone: "✓", StepFailed: "✗", StepAbandoned: "–"}

// Mark returns the sign that stands before a step in a checklist.
func (s StepState) Mark() string { return cmp.Or(marks[s], "○") }

// Step is one step of a plan or a run, as every command prints it.
type Step struct {
	Kind    plan.Kind    `json:"kind"`
	Action  string       `json:"action"`
	Risk    api.Risk     `json:"risk"`
	Changes []api.Change `json:"changes,omitempty"`
	State   StepState    `json:"state"`
	Cause   string       `json:"cause,omitempty"`
	Started time.Time    `json:"started,omitzero"`
	Ended   time.Time    `json:"ended,omitzero"`
	// RequestIDs are Azure's, for the writes of a step that has run.
	RequestIDs []string `json:"requestIds,omitempty"`

	// Pool is that of a planned step, and WithPools says that it upgrades them all.
	Pool      string `json:"-"`
	WithPools bool   `json:"-"`
}

// PlannedSteps returns the steps of a plan, all in one state.
func PlannedSteps(planned []plan.Step, state StepState) []Step {
	steps := make([]Step, len(planned))
	for i, s := range planned {
		steps[i] = Step{
			Kind: s.Kind, Action: s.Action, Risk: s.ShownRisk(), Changes: s.Changes, State: state,
			Pool: s.Pool.Name, WithPools: s.Cluster.WithPools,
		}
	}
	return steps
}

// HeldSteps returns the steps that a record has.
func HeldSteps(held *api.Held) []Step {
	return collect.Map(held.Steps, func(s api.HeldStep) Step {
		return Step{Kind: plan.Kind(s.Kind), Action: s.Action, Risk: s.Risk, Changes: s.Changes, State: StepHeld}
	})
}

// Title turns the end of "Waiting for cluster [x] to" into a phrase that stands alone.
func (s Step) Title() string {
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

var poolInAction = regexp.MustCompile(`node pool \[\w+\]`)

// Resource names the pool that the step is about, or the cluster. A run's history keeps only the action.
func (s Step) Resource() string {
	return cmp.Or(poolInAction.FindString(s.Action), aks.ResourceName(""))
}
