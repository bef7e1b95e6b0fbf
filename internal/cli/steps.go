package cli

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/workflows"
)

// stepHeld is the state of a step that a pause, an approval or a window keeps back.
const stepHeld workflows.StepState = "held"

// step is one step of a plan or a run, as every command prints it.
type step struct {
	Kind    plan.Kind           `json:"kind"`
	Action  string              `json:"action"`
	Risk    api.Risk            `json:"risk"`
	Changes []plan.Change       `json:"changes,omitempty"`
	State   workflows.StepState `json:"state"`
	Cause   string              `json:"cause,omitempty"`
	Started time.Time           `json:"started,omitzero"`
	Ended   time.Time           `json:"ended,omitzero"`
}

func plannedSteps(planned []plan.Step, state workflows.StepState) []step {
	steps := make([]step, len(planned))
	for i, s := range planned {
		steps[i] = step{Kind: s.Kind, Action: s.Action, Risk: s.Risk, Changes: s.Changes, State: state}
	}
	return steps
}

func stepsOfRun(progress *workflows.Progress) []step {
	steps := []step{}
	for _, s := range progress.Steps {
		steps = append(steps, step{
			Kind: s.Kind, Action: s.Action, Risk: s.Risk, Changes: s.Changes, State: s.State, Cause: s.Cause, Started: s.Started, Ended: s.Ended,
		})
	}
	if progress.Hold != nil {
		steps = append(steps, plannedSteps(progress.Hold.Steps, stepHeld)...)
	}
	return steps
}

var (
	riskColors = map[api.Risk]color{api.RiskHarmless: faint, api.RiskRolls: yellow, api.RiskDeletes: red}
	stepColors = map[workflows.StepState]color{workflows.StepRunning: cyan, workflows.StepDone: green, workflows.StepFailed: red, stepHeld: yellow}
)

// checklist prints steps with their old and new values. Marks are for steps that belong to a run.
func (p *printer) checklist(steps []step, marks bool) {
	digits := len(fmt.Sprint(len(steps)))
	for i, s := range steps {
		lead := painted{fmt.Sprintf("%*d.", digits, i+1), stepColors[s.State]}
		indent := strings.Repeat(" ", len(lead.text))
		if marks {
			lead.text, indent = s.State.Mark()+" "+lead.text, indent+"  "
		}
		p.line("  %s %s (%s%s)", lead, s.title(), painted{string(s.Risk), riskColors[s.Risk]}, s.note())
		for _, change := range s.Changes {
			p.line("  %s   %s", indent, change)
		}
		// The failure of the run repeats the cause of a step that failed.
		if s.Cause != "" && s.State != workflows.StepFailed {
			p.line("  %s   %s", indent, painted{s.Cause, yellow})
		}
	}
}

// title turns the end of "Waiting for cluster [x] to" into a phrase that stands alone.
func (s *step) title() string {
	switch s.Kind {
	case plan.CreateCluster:
		return "create the cluster"
	case plan.RemoveCluster:
		return "delete the cluster"
	}
	return s.Action
}

func (s *step) note() string {
	switch s.State {
	case workflows.StepPending:
		return ""
	case workflows.StepRunning:
		return ", running for " + elapsed(s.Started, time.Time{})
	case workflows.StepDone:
		return ", done in " + elapsed(s.Started, s.Ended)
	}
	return ", " + string(s.State)
}

// elapsed gives the time from start to end, or to now if there is no end, as kubectl gives ages.
func elapsed(start, end time.Time) string {
	if end.IsZero() {
		end = time.Now()
	}
	return duration.HumanDuration(max(end.Sub(start), 0)) // Clocks differ.
}
