package activities

import (
	"context"

	"go.temporal.io/sdk/activity"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/rollout/driver"
)

// RegisterRollouts adds the activity that advances a rollout by one decision.
func RegisterRollouts(registry sdkworker.ActivityRegistry, d *driver.Driver) {
	advance := func(ctx context.Context, ref rollout.Ref) (summary rollout.Summary, err error) {
		err = keepAlive(ctx, func(ctx context.Context) error {
			summary, err = d.Advance(ctx, ref)
			return err
		})
		return summary, err
	}
	registry.RegisterActivityWithOptions(advance, activity.RegisterOptions{Name: rollout.Activity})
}
