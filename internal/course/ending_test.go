package course

import (
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
)

func TestAStageEndsWithItsGravestOutcomeAndEveryFailure(t *testing.T) {
	t.Parallel()
	got := Gravest([]Ending{
		{Outcome: api.OutcomeSuperseded, Message: "edited"},
		{Outcome: api.OutcomeBlocked, Message: "quota"},
		{Outcome: api.OutcomeRefused, Message: "size"},
	})
	if want := (Ending{Outcome: api.OutcomeRefused, Message: "quota; size"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

var scaling = plan.Step{
	Kind: plan.UpdatePool, Action: "update node pool [work]",
	Changes: []plan.Change{{Field: "count", From: "1", To: "2"}},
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
		end, ends := Rounds{}.EndAt(&plan.Plan{Hold: test.hold}, "c-1")
		if !ends || end.Outcome != test.outcome || !end.NotBefore.Equal(test.notBefore) || end.Halted != test.halted {
			t.Errorf("%s: the run ends (%t) as %+v", name, ends, end)
		}
	}
}

func TestAStepThatComesBackInAThirdPlanEndsItsRun(t *testing.T) {
	t.Parallel()
	// An upgrade of several hops has one action several times in one plan, which counts once.
	rounds, p := Rounds{}, plan.Plan{Stages: [][]plan.Step{{scaling}, {scaling}}, Hold: &plan.Hold{Unapproved: true}}
	for range 2 {
		if end, ends := rounds.EndAt(&p, "c-1"); ends {
			t.Fatalf("the run ended early, as %+v", end)
		}
	}
	end, ends := rounds.EndAt(&p, "c-1")
	if !ends || end.Outcome != api.OutcomeRefused ||
		!strings.Contains(end.Message, "twice and did not make it (count: 1 → 2)") {
		t.Errorf("the run ends (%t) as %+v", ends, end)
	}
}
