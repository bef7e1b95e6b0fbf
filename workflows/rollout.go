package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/text"
)

// TypeRollOut is the name of the workflow that drives a Rollout.
const TypeRollOut = "RollOut"

// RolloutID returns the workflow ID of a Rollout.
func RolloutID(namespace, name string) string { return "rollout." + namespace + "." + name }

// rollOut keeps one activity at work on a rollout, and shows its news. All that must last is in Kubernetes.
func rollOut(ctx workflow.Context, ref rollout.Ref) (news rollout.News, err error) {
	if err := workflow.SetQueryHandler(ctx, run.QueryMessage,
		func() (string, error) { return news.Message, nil }); err != nil {
		return news, err
	}
	for !news.Phase.Ended() {
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return news, workflow.NewContinueAsNewError(ctx, TypeRollOut, ref)
		}
		summary := text.Markdown(text.Clip(cmp.Or(news.Message, "Look at the rollout"), 150))
		if err := workflow.ExecuteActivity(longActivity(ctx, summary), rollout.Activity, ref, news).Get(ctx,
			&news); err != nil {
			return news, err
		}
		workflow.SetCurrentDetails(ctx, "**"+string(news.Phase)+"**: "+text.Markdown(news.Message))
	}
	return news, nil
}
