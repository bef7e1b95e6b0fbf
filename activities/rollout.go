package activities

import (
	"context"

	"go.temporal.io/sdk/activity"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/aksflow/aksflow/internal/rollout"
)

// RegisterRollouts adds the activity that advances a rollout until it has news.
func RegisterRollouts(
	registry sdkworker.ActivityRegistry, advance func(context.Context, rollout.Ref, rollout.News) (rollout.News, error),
) {
	registry.RegisterActivityWithOptions(func(ctx context.Context, ref rollout.Ref,
		known rollout.News,
	) (news rollout.News, err error) {
		err = keepAlive(ctx, func(ctx context.Context) (err error) {
			news, err = advance(ctx, ref, known)
			return err
		})
		return news, err
	}, activity.RegisterOptions{Name: rollout.Activity})
}
