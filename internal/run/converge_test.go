package run

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/status"
)

// script is a [Driver] that gives the same plan each time, and fails the steps that it has a failure for.
type script struct {
	plan     plan.Plan
	failures map[string]*failure.Failure
	applied  int
}

func (s *script) Plan(PlanInput) (PlanOutput, *failure.Failure) { return PlanOutput{Plan: s.plan}, nil }

func (s *script) Apply(stage []StepInput, ended func(StepInput, StepOutput), _ func()) {
	for _, in := range stage {
		s.applied++
		ended(in, StepOutput{Failure: s.failures[in.Step.Action]})
	}
}

func (*script) Changed() {}

func (*script) Now() time.Time { return noon }

func TestAStageEndsTheRunWithItsGravestOutcomeAndEveryFailure(t *testing.T) {
	t.Parallel()
	s := &script{
		plan: plan.Plan{Stages: [][]plan.Step{{{Action: "tag"}, {Action: "grow"}, {Action: "add"}}, {scaling}}},
		failures: map[string]*failure.Failure{
			"tag": failure.Superseded("edited"), "grow": failure.Refused("size"), "add": failure.Blocked("quota"),
		},
	}
	got := new(Run).Converge(s)
	if got.Outcome != api.OutcomeRefused || got.Message != "could not grow: size; could not add: quota" ||
		s.applied != 3 {
		t.Errorf("after %d steps the run ends as %+v", s.applied, got)
	}
}

func TestTheMessageNamesTheRunningStepsUpToASaneLength(t *testing.T) {
	t.Parallel()
	var p Progress
	for i := range 8 {
		p.Steps = append(p.Steps, status.Step{Action: fmt.Sprintf("add %d", i+1), State: status.StepRunning})
	}
	p.Steps[0].State, p.Steps[3].Cause = status.StepDone, "Azure is busy\x1b[2J"
	want := `Waiting for cluster [c] to add 2, add 3, add 4, add 5, add 6 and 2 more (steps 2-8 of 8): Azure is busy\x1b[2J`
	if got := p.Running().Message("c"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

var scaling = plan.Step{
	Kind: plan.UpdatePool, Action: "update node pool [work]",
	Changes: []api.Change{{Field: "count", From: "1", To: "2"}},
}

func TestAPlanWithNothingToStartEndsItsRun(t *testing.T) {
	t.Parallel()
	opens, held := time.Date(2030, 1, 5, 22, 0, 0, 0, time.UTC), []plan.Step{scaling}
	for name, test := range map[string]struct {
		hold      *plan.Hold
		outcome   api.Outcome
		notBefore time.Time
		halted    bool
	}{
		"nothing is left": {outcome: api.OutcomeSettled},
		"a window will open": {
			hold: &plan.Hold{Steps: held, Opens: opens}, outcome: api.OutcomeWaiting, notBefore: opens,
		},
		"the window needs an approval too": {
			hold: &plan.Hold{Steps: held, Opens: opens, Unapproved: true}, outcome: api.OutcomeWaiting,
		},
		"an earlier failure is in the way": {
			hold:    &plan.Hold{Steps: held, Outcome: api.OutcomeRefused, Failure: "no drain"},
			outcome: api.OutcomeRefused, halted: true,
		},
	} {
		end := new(Run).Converge(&script{plan: plan.Plan{Hold: test.hold}})
		if end.Outcome != test.outcome || !end.NotBefore.Equal(test.notBefore) || end.Halted != test.halted {
			t.Errorf("%s: the run ends as %+v", name, end)
		}
	}
}

func TestAStepThatComesBackInAThirdPlanEndsItsRun(t *testing.T) {
	t.Parallel()
	// An upgrade of several hops has one action several times in one plan, which counts once.
	s := &script{plan: plan.Plan{Stages: [][]plan.Step{{scaling}, {scaling}}, Hold: &plan.Hold{Unapproved: true}}}
	end := new(Run).Converge(s)
	named := strings.Contains(end.Message, "twice and did not make it (count: 1 → 2)")
	if s.applied != 4 || end.Outcome != api.OutcomeRefused || !named {
		t.Errorf("after %d steps the run ends as %+v", s.applied, end)
	}
}

// interrupted is a run of one upgrade, during which one pool is scaled twice, the second time during the first.
type interrupted struct {
	script
	applied []string
}

func (s *interrupted) Plan(in PlanInput) (out PlanOutput, _ *failure.Failure) {
	switch {
	case in.Running == nil:
		out.Stages = [][]plan.Step{{{Action: "upgrade"}}}
	case len(in.Running) == 1:
		out.Stages = [][]plan.Step{{scaling}}
	default:
		out.Later = []string{scaling.Action}
	}
	return out, nil
}

func (s *interrupted) Apply(stage []StepInput, ended func(StepInput, StepOutput), edited func()) {
	if stage[0].Number <= 2 {
		edited()
	}
	s.applied = append(s.applied, stage[0].Step.Action)
	ended(stage[0], StepOutput{})
}

func TestAnEditThatWaitedOnlyForAShortStepDoesNotWaitForTheLongOne(t *testing.T) {
	t.Parallel()
	s := &interrupted{}
	got := new(Run).Converge(s)
	if got.Outcome != api.OutcomeSuperseded ||
		!slices.Equal(s.applied, []string{scaling.Action, scaling.Action, "upgrade"}) {
		t.Errorf("after %q the run ends as %s", s.applied, got.Outcome)
	}
}

// cancelledBeside has a person cancel the run while only the newer edit's step is left.
type cancelledBeside struct{ interrupted }

func (s *cancelledBeside) Apply(stage []StepInput, ended func(StepInput, StepOutput), edited func()) {
	var out StepOutput
	if stage[0].Number == 1 {
		edited()
	} else {
		out.Failure = &failure.Failure{Outcome: api.OutcomeStopped}
	}
	ended(stage[0], out)
}

func TestACancelDuringANewerEditsStepStopsTheRun(t *testing.T) {
	t.Parallel()
	if got := new(Run).Converge(&cancelledBeside{}); got.Outcome != api.OutcomeStopped {
		t.Errorf("the run ends as %s", got.Outcome)
	}
}
