package notify

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/metrics"
)

// Sender has a worker's activities for notifications.
type Sender struct {
	// File has the routes, or is empty for none. It is read anew each time, so a changed Secret needs no restart.
	File      string
	Temporal  client.Client
	TaskQueue string
	// ReadRun returns a run as the history has it, or nil if Temporal has forgotten it. It fails while the run is open.
	ReadRun func(context.Context, Event) (json.RawMessage, error)

	// turns holds a semaphore for each route, which bounds its open requests.
	turns sync.Map
	// resting holds the last [problem] of each address that has asked for a rest.
	resting sync.Map
}

// Register adds the activities to a worker.
func (s *Sender) Register(registry sdkworker.ActivityRegistry) {
	registry.RegisterActivityWithOptions(s.chooseRoutes, activity.RegisterOptions{Name: ChooseRoutes})
	registry.RegisterActivityWithOptions(s.deliver, activity.RegisterOptions{Name: Deliver})
	registry.RegisterActivityWithOptions(s.postToChat, activity.RegisterOptions{Name: PostToChat})
}

// Announce starts to send an event, unless it is certain that no route wants it.
func (s *Sender) Announce(ctx context.Context, e Event) error {
	if names, err := s.chooseRoutes(e); err == nil && len(names) == 0 {
		return nil
	}
	return Start(ctx, s.Temporal, s.TaskQueue, e)
}

func (s *Sender) chooseRoutes(e Event) (names []string, _ error) {
	all, err := readRoutes(s.File)
	for _, r := range all {
		for _, result := range []string{sent, failed, dropped} { // Prometheus sees no increase in a series that is new.
			metrics.Notifications.WithLabelValues(r.Name, result)
		}
		if r.wants(&e) {
			names = append(names, r.Name)
		}
	}
	return names, err
}

// route returns nil for one that has been removed, whose events are dropped.
func (s *Sender) route(name string) (*route, error) {
	all, err := readRoutes(s.File)
	return collect.Find(all, func(r route) bool { return r.Name == name }), err
}

func (s *Sender) deliver(ctx context.Context, name string, e Event) error {
	r, err := s.route(name)
	if r == nil {
		return err
	}
	if r.Type != webhook {
		id := "notify.chat." + name
		_, err := s.Temporal.SignalWithStartWorkflow(ctx, id, SignalEvent, e,
			client.StartWorkflowOptions{TaskQueue: s.TaskQueue}, TypeChat, Digest{Route: name})
		return err
	}
	var run json.RawMessage
	if !slices.Contains([]Kind{Rollout, Standard, Drift, Changed}, e.Kind) {
		run, err = s.ReadRun(ctx, e)
		if err != nil {
			return err
		}
	}
	return send(ctx, s, r, "application/cloudevents+json; charset=utf-8", asCloudEvent(e, run))
}

func (s *Sender) postToChat(ctx context.Context, d Digest) error {
	r, err := s.route(d.Route)
	if r == nil {
		return err
	} else if r.Type == teams {
		return send(ctx, s, r, "application/json", forTeams(d.paragraphs()))
	}
	return send(ctx, s, r, "application/json", forSlack(d.paragraphs()))
}
