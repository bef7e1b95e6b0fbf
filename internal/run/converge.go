package run

import (
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// maxSends is how often a run sends a step that Azure accepts without effect.
const maxSends = 2

// Driver has the loop's work done: by activities in the workflow, and by plain calls in process.
type Driver interface {
	Plan(PlanInput) (PlanOutput, *failure.Failure)
	// Apply runs steps side by side, and calls ended as each ends. It awaits them all, also after
	// one has failed, since Azure would carry on with the others anyway. Meanwhile it calls edited for each newer edit.
	Apply(stage []StepInput, ended func(StepInput, StepOutput), edited func())
	// Changed is called whenever the run's progress has.
	Changed()
	Now() time.Time
}

// Run is what a run remembers between its plans.
type Run struct {
	Ticket   Ticket
	Deletion bool
	Started  time.Time
	Progress Progress
	// sends counts the plans in which each action has appeared.
	sends map[string]int
	// overtaken says that steps of a newer edit have run beside the plan's own, so that plan is out of date.
	overtaken bool
	// unstarted says that none of the newest edit could start beside the running steps.
	unstarted bool
}

// Converge plans and applies until a plan has nothing that may start, or something fails.
func (r *Run) Converge(d Driver) Ending {
	for {
		out, failed := d.Plan(PlanInput{Ticket: r.Ticket, Deletion: r.Deletion})
		if failed != nil {
			return gravest(failed)
		}
		r.Ticket.Fingerprint, r.Ticket.Version = out.Fingerprint, out.Version
		r.Progress.Hold, r.Progress.Report, r.Progress.Authors = out.Hold, out.Report, out.Authors
		if len(out.Stages) == 0 {
			return r.endingAt(out.Hold)
		}
		if failed := r.countSends(out.Steps()); failed != nil {
			return gravest(failed)
		}
		switch failures := r.apply(d, &out.Plan); {
		case r.overtaken && gravest(failures...).Outcome != api.OutcomeStopped:
			// The next run does the rest of both edits, and reports any failure.
			return Ending{Outcome: api.OutcomeSuperseded}
		case failures != nil:
			// The steps that were to follow a stop are not in its plan. The next one holds the stop, and has them.
			if stopsFirst(&out.Plan) && turnedAway(failures) && !r.Deletion {
				continue
			}
			return gravest(failures...)
		}
		if r.Deletion && out.Hold == nil {
			return Ending{Outcome: api.OutcomeSettled} // Its steps saw the cluster or the temporary pools gone.
		}
	}
}

// FinishInput returns what it takes to record that the run ends so.
func (r *Run) FinishInput(e Ending) FinishInput {
	return FinishInput{
		Ticket: r.Ticket, Ending: e, Started: r.Started, Steps: len(r.Progress.Steps), Deletion: r.Deletion,
	}
}

// stopsFirst reports whether a plan has only stops to start, and holds other steps.
func stopsFirst(p *plan.Plan) bool {
	return p.Hold != nil && !slices.ContainsFunc(p.Steps(), func(s plan.Step) bool {
		return s.Kind != plan.StopCluster && s.Kind != plan.StopPool
	})
}

// turnedAway reports whether the failures have changed nothing, are in the record, and will not pass by themselves.
func turnedAway(failures []*failure.Failure) bool {
	return !slices.ContainsFunc(failures, func(f *failure.Failure) bool {
		return !f.Rejected || f.Outcome != api.OutcomeRefused || f.Recorded == nil
	})
}

// apply runs one stage after the other, and returns the failures. After one, nothing more starts, unless
// Azure has only turned a step away. The independent steps on other resources then still run.
func (r *Run) apply(d Driver, p *plan.Plan) (failures []*failure.Failure) {
	number := len(r.Progress.Steps)
	r.Progress.Steps = append(r.Progress.Steps, status.PlannedSteps(p.Steps(), status.StepPending)...)
	for _, steps := range p.Stages {
		var stage []StepInput
		for _, step := range steps {
			shown := &r.Progress.Steps[number]
			number++
			onIt := func(f *failure.Failure) bool { return slices.Contains(f.Recorded, step.Pool.Name) }
			if failures != nil && (!step.Independent || slices.ContainsFunc(failures, onIt)) {
				continue
			}
			shown.State, shown.Started = status.StepRunning, d.Now()
			stage = append(stage, StepInput{Ticket: r.Ticket, Number: number, Step: step})
		}
		if stage == nil {
			continue
		}
		running := len(stage)
		d.Changed()
		d.Apply(stage, func(in StepInput, out StepOutput) {
			endStep(&r.Progress.Steps[in.Number-1], out, d.Now())
			if out.Failure != nil {
				out.Failure.Subject = in.Step.Action
				failures = append(failures, out.Failure)
			}
			r.Ticket.Version = out.Version
			if len(stage) > 1 || r.overtaken {
				r.Ticket.Version = "" // Any of the steps may have been the last to write.
			}
			running--
			if running > 0 {
				d.Changed()
			}
		}, func() { failures = append(failures, r.startBeside(d)...) })
		if r.overtaken || !turnedAway(failures) {
			break
		}
	}
	return failures
}

// startBeside runs the steps of a newer edit that need not wait for the running ones, and shows what does wait.
// It returns the failures that say that the run was cancelled. The others are in the record.
func (r *Run) startBeside(d Driver) (cancelled []*failure.Failure) {
	in := PlanInput{Ticket: r.Ticket}
	var last int
	for i, step := range r.Progress.Steps {
		if step.State == status.StepRunning {
			in.Running = append(in.Running, step.Pool)
		}
		if step.State != status.StepPending {
			last = i + 1
		}
	}
	if r.Deletion || in.Running == nil {
		return nil
	}
	in.Version = ""
	out, failed := d.Plan(in)
	if len(out.Stages) > 0 {
		r.Ticket.Fingerprint, r.Ticket.Version, r.Progress.Authors = out.Fingerprint, out.Version, out.Authors
		r.Progress.Steps, r.overtaken = r.Progress.Steps[:last], true
	}
	r.unstarted = len(out.Stages) == 0
	r.Progress.noteNewerEdit(out.Later, failed)
	cancelled = collect.Filter(r.apply(d, &out.Plan),
		func(f *failure.Failure) bool { return f.Outcome == api.OutcomeStopped })
	d.Changed()
	// A further edit may have come, and have waited only for those steps.
	if len(out.Stages) > 0 && r.unstarted && len(cancelled) == 0 {
		return r.startBeside(d)
	}
	return cancelled
}

// endingAt returns the ending at a plan that has nothing to start.
func (r *Run) endingAt(hold *plan.Hold) Ending {
	switch {
	case hold == nil:
		return Ending{Outcome: api.OutcomeSettled}
	case hold.Failure != "":
		return Ending{Outcome: hold.Outcome, Message: hold.Failure, Halted: true}
	}
	wait := hold.Progress(r.Ticket.Name)
	ending := Ending{Outcome: api.OutcomeWaiting, Message: wait.Message(r.Ticket.Name), Progress: wait}
	// Until the approval, the window changes nothing.
	if (!hold.Unapproved || hold.OthersWait) && !policy.Never(hold.Opens) {
		ending.NotBefore = hold.Opens
	}
	if !hold.SoakEnds.IsZero() && (ending.NotBefore.IsZero() || hold.SoakEnds.Before(ending.NotBefore)) {
		ending.NotBefore = hold.SoakEnds
	}
	return ending
}

// countSends fails if a step keeps coming back.
func (r *Run) countSends(steps []plan.Step) *failure.Failure {
	if r.sends == nil {
		r.sends = map[string]int{}
	}
	// An upgrade of several hops has one action several times in one plan, which counts once.
	counted := map[string]bool{}
	for _, step := range steps {
		switch {
		case counted[step.Action]:
		case r.sends[step.Action] >= maxSends:
			return ineffective(step)
		default:
			counted[step.Action] = true
			r.sends[step.Action]++
		}
	}
	return nil
}

func ineffective(step plan.Step) *failure.Failure {
	var changes []string
	for _, change := range step.Changes {
		changes = append(changes, change.String())
	}
	failed := failure.Refused("Azure accepted the change twice and did not make it (%s)", text.List(changes, 10))
	failed.Subject = step.Action
	return failed.Advise("An Azure Policy or another tool may be overriding it")
}

// gravity orders the outcomes of failures by how much they ask of a person.
var gravity = []api.Outcome{api.OutcomeSuperseded, api.OutcomeBlocked, api.OutcomeRefused, api.OutcomeStopped}

// gravest returns an ending that has the gravest outcome and names every failure.
func gravest(failures ...*failure.Failure) Ending {
	ending := Ending{Outcome: api.OutcomeSuperseded}
	var sentences []string
	for _, failed := range failures {
		if slices.Index(gravity, failed.Outcome) > slices.Index(gravity, ending.Outcome) {
			ending.Outcome = failed.Outcome
		}
		if failed.Outcome.Failed() {
			sentences = append(sentences, Sentence(failed))
			ending.Remedy = text.Plain(failed.Remedy)
			ending.Recorded = append(ending.Recorded, failed.Recorded...)
		}
	}
	ending.Message = strings.Join(sentences, "; ")
	return ending
}

// Sentence returns a failure as text that is safe to store and to print.
func Sentence(failed *failure.Failure) string { return strings.TrimSpace(text.Plain(failed.Error())) }

// InternalError is the failure of a run that met a fault in aksflow itself.
func InternalError(cause string) *failure.Failure {
	return failure.Blocked("aksflow met an internal error, and tries again by itself: %s", cause)
}
