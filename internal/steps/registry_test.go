package steps

import (
	"maps"
	"slices"
	"testing"

	"github.com/aksflow/aksflow/internal/plan"
)

func TestEveryKindThatThePlannerKnowsHasAStep(t *testing.T) {
	t.Parallel()
	if got, want := slices.Sorted(maps.Keys(registry)),
		slices.Sorted(slices.Values(plan.Kinds)); !slices.Equal(got, want) {
		t.Errorf("the registry has %q, and the planner %q", got, want)
	}
}
