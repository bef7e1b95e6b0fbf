package worker

import (
	"context"

	sdkworker "go.temporal.io/sdk/worker"
)

const (
	// A waiting step costs a goroutine. None may keep a sync or a plan from starting.
	activitySlots = 50_000
	otherSlots    = 1000
)

// room says whether Kubernetes can take more work.
type room interface {
	Wait(context.Context) error
	Free() bool
}

// pacedSlots takes an activity from Temporal only when there is room to work on
// it. Until then it waits in the task queue, where none of its timeouts runs and
// another worker can have it.
type pacedSlots struct {
	sdkworker.SlotSupplier
	room
}

func (p pacedSlots) ReserveSlot(
	ctx context.Context, info sdkworker.SlotReservationInfo,
) (*sdkworker.SlotPermit, error) {
	if err := p.Wait(ctx); err != nil {
		return nil, err
	}
	return p.SlotSupplier.ReserveSlot(ctx, info)
}

// TryReserveSlot is asked for an eager activity, which skips the task queue.
func (p pacedSlots) TryReserveSlot(info sdkworker.SlotReservationInfo) *sdkworker.SlotPermit {
	if !p.Free() {
		return nil
	}
	return p.SlotSupplier.TryReserveSlot(info)
}

func newTuner(room room) (sdkworker.WorkerTuner, error) {
	fixed, err := sdkworker.NewFixedSizeTuner(sdkworker.FixedSizeTunerOptions{
		NumActivitySlots: activitySlots, NumWorkflowSlots: otherSlots, NumLocalActivitySlots: otherSlots,
		NumNexusSlots: otherSlots,
	})
	if err != nil {
		return nil, err
	}
	return sdkworker.NewCompositeTuner(sdkworker.CompositeTunerOptions{
		ActivitySlotSupplier:        pacedSlots{fixed.GetActivityTaskSlotSupplier(), room},
		WorkflowSlotSupplier:        fixed.GetWorkflowTaskSlotSupplier(),
		LocalActivitySlotSupplier:   fixed.GetLocalActivitySlotSupplier(),
		NexusSlotSupplier:           fixed.GetNexusSlotSupplier(),
		SessionActivitySlotSupplier: fixed.GetSessionActivitySlotSupplier(),
	})
}
