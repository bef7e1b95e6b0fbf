package workflows

import (
	"cmp"
	"fmt"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/text"
)

const (
	// TypeRollOut is the name of the workflow that drives a Rollout.
	TypeRollOut = "RollOut"
	// SignalWake ends a rollout's sleep. It says nothing, since all that must be known is in Kubernetes.
	SignalWake = "wake"
)

// RolloutID returns the workflow ID of a Rollout.
func RolloutID(namespace, name string) string { return run.FitID("rollout." + namespace + "." + name) }

// rollOut advances a rollout until it has ended and no member is updating, and sleeps whenever it can only wait.
// Each activity and each timer has the rollout's message for a label,
// so the history reads as its stages, soaks and halts.
func rollOut(ctx workflow.Context, ref rollout.Ref) (summary rollout.Summary, _ error) {
	message := func() (string, error) { return summary.Message, nil }
	if err := workflow.SetQueryHandler(ctx, run.QueryMessage, message); err != nil {
		return summary, err
	}
	wake := workflow.GetSignalChannel(ctx, SignalWake)
	for !summary.Phase.Ended() || summary.Following || wake.Len() > 0 {
		label := text.Markdown(text.Clip(cmp.Or(summary.Message, "Look at the rollout"), 150))
		if summary.WakeAfter > 0 && wake.Len() == 0 {
			asleep, cancel := workflow.WithCancel(ctx)
			timer := workflow.NewTimerWithOptions(asleep, summary.WakeAfter, workflow.TimerOptions{Summary: label})
			workflow.NewSelector(ctx).
				AddFuture(timer, func(workflow.Future) {}).
				AddReceive(wake, func(workflow.ReceiveChannel, bool) {}).
				Select(ctx)
			cancel()
		}
		for wake.Len() > 0 { // The next decision answers them all.
			wake.Receive(ctx, nil)
		}
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() && ctx.Err() == nil {
			return summary, workflow.NewContinueAsNewError(ctx, TypeRollOut, ref)
		}
		var next rollout.Summary
		if err := workflow.ExecuteActivity(longActivity(ctx, label), rollout.Activity, ref).Get(ctx, &next); err != nil {
			return summary, err
		}
		summary = next
		workflow.SetCurrentDetails(ctx, rolloutDetails(&summary))
		listOutcome(ctx, run.SearchOutcome, strings.ToLower(string(summary.Phase)))
	}
	return summary, nil
}

func rolloutDetails(summary *rollout.Summary) string {
	state := cmp.Or(string(summary.State), string(summary.Phase))
	lines := []string{fmt.Sprintf("**%s**: %s\n", state, text.Markdown(summary.Message))}
	for _, s := range summary.Stages {
		lines = append(lines, fmt.Sprintf("- Stage %s: %d of %d done, %d partial, %d failed, %d skipped; %s",
			text.Markdown(s.Name), s.Done, s.Total, s.Partial, s.Failed, s.Skipped, s.State))
	}
	return strings.Join(lines, "\n")
}
