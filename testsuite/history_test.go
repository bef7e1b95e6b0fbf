package testsuite

import (
	"slices"
	"strings"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// closedHistory waits for a run to end.
func closedHistory(t *testing.T, c *rig.Cluster, runID string) *history.History {
	t.Helper()
	all := &history.History{}
	for events := c.Env.Temporal.Client.GetWorkflowHistory(t.Context(), c.WorkflowID(), runID, true,
		enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		rig.Must(t, err)
		all.Events = append(all.Events, event)
	}
	return all
}

func TestALongOperationAddsNothingToTheHistory(t *testing.T) {
	c := rig.Shared(t, rig.Plain).ActiveCluster(t)
	hold := c.Hold(emulator.PutPool, "np2")
	c.Edit(scale("np2", 3))
	c.WaitHit(hold)
	polls := len(c.Sub.Journal()) + 25
	rig.Eventually(t, func() error { return rig.Unless(len(c.Sub.Journal()) > polls, "too few polls yet") })
	waitSynced(t, c)
	hold.Remove()

	var activities []string
	events := closedHistory(t, c, c.WaitSettled().Record.Attempt.RunID).GetEvents()
	for _, event := range events {
		if scheduled := event.GetActivityTaskScheduledEventAttributes(); scheduled != nil {
			activities = append(activities, scheduled.GetActivityType().GetName())
			if strings.Trim(string(event.GetUserMetadata().GetSummary().GetData()), `"`) == "" {
				t.Errorf("the activity %s has no summary", scheduled.GetActivityType().GetName())
			}
		}
	}
	if want := []string{"Plan", "UpdatePool", "Sync", "Plan"}; !slices.Equal(activities, want) || len(events) > 60 {
		t.Errorf("%d events with the activities %q, want at most 60 with %q", len(events), activities, want)
	}
}
