package worker

import (
	"context"
	"errors"
	"testing"
)

var errFull = errors.New("no room")

// gate has room or none.
type gate bool

func (g *gate) Free() bool { return bool(*g) }

func (g *gate) Wait(context.Context) error {
	if !g.Free() {
		return errFull
	}
	return nil
}

func TestAnActivityIsTakenOnlyWhenThereIsRoom(t *testing.T) {
	t.Parallel()
	var open gate
	tuner, err := newTuner(&open)
	if err != nil {
		t.Fatal(err)
	}
	slots := tuner.GetActivityTaskSlotSupplier()
	if _, err := slots.ReserveSlot(t.Context(), nil); !errors.Is(err, errFull) {
		t.Errorf("without room, an activity gets %v", err)
	}
	if slots.TryReserveSlot(nil) != nil {
		t.Error("without room, an eager activity gets a slot")
	}
	if _, err := tuner.GetWorkflowTaskSlotSupplier().ReserveSlot(t.Context(), nil); err != nil {
		t.Errorf("a workflow task needs no room, but gets %v", err)
	}
	open = true
	if permit, err := slots.ReserveSlot(t.Context(), nil); permit == nil {
		t.Errorf("with room, an activity gets %v", err)
	}
	if slots.TryReserveSlot(nil) == nil {
		t.Error("with room, an eager activity gets no slot")
	}
}
