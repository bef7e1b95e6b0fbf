package course

import (
	"testing"

	"github.com/aksflow/aksflow/api"
)

func TestAStageEndsWithItsGravestOutcomeAndEveryFailure(t *testing.T) {
	t.Parallel()
	got := Gravest([]Ending{
		{Outcome: api.OutcomeSuperseded, Message: "edited"}, {Outcome: api.OutcomeBlocked, Message: "quota"}, {Outcome: api.OutcomeRefused, Message: "size"},
	})
	if want := (Ending{Outcome: api.OutcomeRefused, Message: "quota; size"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
