package workflows

import (
	"errors"
	"log/slog"
	"strconv"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	temporallog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	sdktestsuite "go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/aksflow/aksflow/internal/notify"
)

func notifying() *sdktestsuite.TestWorkflowEnvironment {
	var suite sdktestsuite.WorkflowTestSuite
	suite.SetLogger(temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	Register(env)
	return env
}

func TestAReceiverThatIsDownForTenMinutesGetsItsEventAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	env := notifying()
	var mu sync.Mutex
	began, delivered := env.Now(), map[string]time.Duration{}
	env.RegisterActivityWithOptions(func(notify.Event) ([]string, error) {
		return []string{"down", "up"}, nil
	}, activity.RegisterOptions{Name: notify.ChooseRoutes})
	env.RegisterActivityWithOptions(func(route string, _ notify.Event) error {
		if route == "down" && env.Now().Sub(began) < 10*time.Minute {
			// This environment gives up after ten tries, where a server has no limit.
			return temporal.NewApplicationErrorWithOptions("down", "",
				temporal.ApplicationErrorOptions{NextRetryDelay: 2 * time.Minute})
		}
		mu.Lock()
		defer mu.Unlock()
		delivered[route] = env.Now().Sub(began)
		return nil
	}, activity.RegisterOptions{Name: notify.Deliver})
	env.ExecuteWorkflow(notify.TypeNotify, notify.Event{ID: "1"})
	if err := env.GetWorkflowError(); err != nil || len(delivered) != 2 || delivered["up"] >= delivered["down"] {
		t.Errorf("delivered after %v (%v)", delivered, err)
	}
}

func TestTwoHundredFailuresAreTwoChatMessages(t *testing.T) {
	t.Parallel()
	env := notifying()
	var posted []notify.Digest
	env.RegisterActivityWithOptions(func(d notify.Digest) error {
		posted = append(posted, d)
		return nil
	}, activity.RegisterOptions{Name: notify.PostToChat})
	for i := range 400 { // Each comes twice.
		e := notify.Event{ID: strconv.Itoa(i / 2), Kind: "failed"}
		env.RegisterDelayedCallback(func() {
			env.SignalWorkflow(notify.SignalEvent, e)
		}, time.Duration(i)*50*time.Millisecond+time.Millisecond)
	}
	env.ExecuteWorkflow(notify.TypeChat, notify.Digest{Route: "ops"})
	next, ok := errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError())
	if !ok || len(posted) != 1 {
		t.Fatalf("posted %d messages, and ended with %v", len(posted), env.GetWorkflowError())
	}
	var rest notify.Digest
	if err := converter.GetDefaultDataConverter().FromPayloads(next.Input, &rest); err != nil {
		t.Fatal(err)
	}
	if count := func(d notify.Digest) int {
		return len(d.Described) + d.Others[0].Count
	}; count(posted[0])+count(rest) != 200 || rest.Route != "ops" {
		t.Errorf("the messages have %d and %d events", count(posted[0]), count(rest))
	}
}

func TestAChatThatIsDownKeepsItsEventsInFewBytes(t *testing.T) {
	t.Parallel()
	env := notifying()
	env.RegisterActivityWithOptions(func(notify.Digest) error {
		return temporal.NewApplicationErrorWithOptions("down", "",
			temporal.ApplicationErrorOptions{NextRetryDelay: time.Hour})
	}, activity.RegisterOptions{Name: notify.PostToChat})
	env.RegisterDelayedCallback(func() {
		for i := range 1000 {
			env.SignalWorkflow(notify.SignalEvent, notify.Event{ID: strconv.Itoa(i), Kind: "failed"})
		}
	}, time.Minute)
	began := env.Now()
	env.ExecuteWorkflow(notify.TypeChat, notify.Digest{Route: "ops", Described: []notify.Event{{Kind: "failed"}}})
	next, ok := errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError())
	var kept notify.Digest
	if !ok || converter.GetDefaultDataConverter().FromPayloads(next.Input, &kept) != nil ||
		len(kept.Described)+kept.Others[0].Count != 1001 || env.Now().Sub(began) > time.Hour {
		t.Errorf("after %s the run ended with %v, and kept %+v", env.Now().Sub(began), env.GetWorkflowError(), kept.Others)
	}
}
