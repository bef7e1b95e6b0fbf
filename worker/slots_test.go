package worker

import (
	"context"
	"errors"
	"testing"
)

func TestAnActivityIsTakenOnlyWhenThereIsRoom(t *testing.T) {
	t.Parallel()
	full := errors.New("no room")
	answer := full
	tuner, err := newTuner(func(context.Context) error { return answer })
	if err != nil {
		t.Fatal(err)
	}
	if _, err := tuner.GetActivityTaskSlotSupplier().ReserveSlot(t.Context(), nil); !errors.Is(err, full) {
		t.Errorf("without room, an activity gets %v", err)
	}
	if _, err := tuner.GetWorkflowTaskSlotSupplier().ReserveSlot(t.Context(), nil); err != nil {
		t.Errorf("a workflow task needs no room, but gets %v", err)
	}
	answer = nil
	if permit, err := tuner.GetActivityTaskSlotSupplier().ReserveSlot(t.Context(), nil); permit == nil {
		t.Errorf("with room, an activity gets %v", err)
	}
}
