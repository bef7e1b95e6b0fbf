// Package course has the decisions that a run takes: what a plan permits, whether a step may
// write, and how the run ends. It does no I/O. The workflow and its activities carry them out.
package course

import (
	"fmt"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/text"
)

// Ending is an outcome with its message. The type of this name in package activities is its released form.
type Ending struct {
	Outcome api.Outcome
	Message string
}

// End is an ending, and what the record needs to know besides.
type End struct {
	Ending
	// NotBefore is when a waiting update is due again; zero if only a person can end the wait.
	NotBefore time.Time
	// Halted says that the ending is an earlier failure or an abort, which the plan has found still in the way.
	Halted bool
}

// Settled is the end of a run that has nothing left to do.
func Settled() End { return End{Ending: Ending{Outcome: api.OutcomeSettled}} }

// maxSends is how often a run sends a step that Azure accepts without effect.
const maxSends = 2

// Rounds counts the plans of one run in which each action has appeared.
type Rounds map[string]int

// EndAt returns how the run of the named config ends at its next plan.
// It returns false if the plan's stages are to run.
func (r Rounds) EndAt(p *plan.Plan, name string) (end End, ends bool) {
	switch {
	case p.Empty():
		return Settled(), true
	case len(p.Stages) == 0 && p.Hold.Failure != "":
		return End{Ending: Ending{Outcome: p.Hold.Outcome, Message: p.Hold.Failure}, Halted: true}, true
	case len(p.Stages) == 0:
		end.Ending = Ending{Outcome: api.OutcomeWaiting, Message: p.Hold.Progress(name).Message(name)}
		if !p.Hold.Unapproved || p.Hold.OthersWait { // Until then the window changes nothing.
			end.NotBefore = p.Hold.Opens
		}
		return end, true
	}
	if stuck := r.ineffective(p.Steps()); stuck != "" {
		return End{Ending: Ending{Outcome: api.OutcomeRefused, Message: stuck}}, true
	}
	return End{}, false
}

// ineffective describes the first step that keeps coming back, or returns "".
func (r Rounds) ineffective(steps []plan.Step) string {
	for _, step := range steps {
		if r[step.Action] >= maxSends {
			var fields []string
			for _, change := range step.Changes {
				fields = append(fields, change.String())
			}
			return text.Plain(fmt.Sprintf("could not %s: Azure accepted the change twice and did not make it (%s). "+
				"An Azure Policy or another tool may be overriding it",
				step.Action, text.List(fields, 10)))
		}
	}
	counted := map[string]bool{}
	for _, step := range steps {
		if !counted[step.Action] {
			counted[step.Action] = true
			r[step.Action]++
		}
	}
	return ""
}

// OfFailure returns the ending that a failure of a plan or a step calls for.
func OfFailure(failed *failure.Failure) Ending {
	return Ending{Outcome: failed.Outcome, Message: strings.TrimSpace(text.Plain(failed.Error()))}
}

// InStep names the step in which an ending came about.
func InStep(step *plan.Step, e Ending) Ending {
	return Ending{Outcome: e.Outcome, Message: fmt.Sprintf("could not %s: %s", step.Action, e.Message)}
}

// Gravest merges the endings of a stage's steps. The one that asks most of a person wins,
// and every failure is named.
func Gravest(endings []Ending) Ending {
	var failures []string
	for _, e := range endings {
		if e.Outcome.Failed() {
			failures = append(failures, e.Message)
		}
	}
	for _, outcome := range []api.Outcome{api.OutcomeStopped, api.OutcomeRefused, api.OutcomeBlocked} {
		for _, e := range endings {
			if e.Outcome == outcome {
				return Ending{Outcome: outcome, Message: strings.Join(failures, "; ")}
			}
		}
	}
	return Ending{Outcome: api.OutcomeSuperseded}
}
