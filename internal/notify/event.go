// Package notify tells people and programs of runs and rollouts, by Slack, Microsoft Teams or CloudEvents.
//
// Each event is a Temporal workflow of its own, so a receiver can hold up nothing else. Histories have only a
// route's name. Its address is read from the file as each request leaves.
package notify

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// The names of the workflows, their signal and their activities. Like the types here, they are stored in histories.
const (
	// TypeNotify takes one event to each route that wants it.
	TypeNotify = "Notify"
	// TypeChat gathers one chat route's events into few messages.
	TypeChat    = "NotifyChat"
	SignalEvent = "event"

	ChooseRoutes = "ChooseRoutes"
	Deliver      = "DeliverEvent"
	PostToChat   = "PostToChat"
)

// Patience is how long a receiver is tried.
const Patience = 7 * 24 * time.Hour

// Kind is what an event is about.
type Kind = record.News

// Rollout is a stage that begins, passes or needs approval, or a rollout that halts or ends.
const Rollout Kind = "rollout"

// Standard is a cluster that no longer meets one, a Standard that needs a person, or one that all meet again.
const Standard Kind = "standard"

// The kinds of change in Azure that was not aksflow's.
const (
	// Drift is one that a person should look at.
	Drift Kind = "drift"
	// Changed is any other, such as a new node image.
	Changed Kind = "changed"
)

// kinds has the most urgent first.
var kinds = []Kind{
	record.Failed, Drift, record.NeedsApproval, record.DeletionHeld, Rollout, Standard, record.Recovered,
	record.Finished, Changed, record.Routine,
}

// maxMessage keeps an event small. The whole failure is in the run.
const maxMessage = 1000

// Event is one thing that has happened.
type Event struct {
	// ID is the same each time that the event is sent.
	ID   string    `json:"id"`
	Kind Kind      `json:"kind"`
	Time time.Time `json:"time"`

	Namespace string `json:"namespace"`
	// Config and Cluster, the name in Azure, are set for a change in Azure, and for a run, whose ID is the event's.
	Config  string `json:"config,omitempty"`
	Cluster string `json:"cluster,omitempty"`
	// Standard is the name of the one that the event is about.
	Standard string `json:"standard,omitempty"`
	// Rollout, Phase and Stage are set for a rollout.
	Rollout string `json:"rollout,omitempty"`
	Phase   string `json:"phase,omitempty"`
	Stage   string `json:"stage,omitempty"`
	// State is set when a rollout halts or ends. It may say more than Phase, as in "Completed with failures".
	State string `json:"state,omitempty"`
	// Approver and ApprovalReason are those of a stage that begins.
	Approver       string `json:"approver,omitempty"`
	ApprovalReason string `json:"approvalReason,omitempty"`

	Labels map[string]string `json:"labels,omitempty"`
	// Message is the reason, and Next the command to run.
	Message string `json:"message"`
	Next    string `json:"next"`
}

func about(c *configs.Config, message string) Event {
	return Event{
		Namespace: c.Namespace, Config: c.Name, Cluster: text.Clip(c.Spec.ClusterName, 63),
		Labels:  labels.Merge(c.Cluster.Labels(), c.Labels),
		Message: text.Clip(message, maxMessage), Next: "aksflow status " + c.Namespace + "/" + c.Name,
	}
}

// OfSighting returns the event for a change in Azure.
func OfSighting(c *configs.Config, s api.Sighting) Event {
	e := about(c, s.Unsent)
	e.ID, e.Kind, e.Time = fmt.Sprintf("%s.%d", c.UID, s.Time.UnixMilli()), Changed, s.Time
	if s.Drift {
		e.Kind = Drift
	}
	return e
}

// OfRun returns the event for the run that the record has just ended.
func OfRun(c *configs.Config) Event {
	now := c.Describe()
	last, config := now.LastRun, c.Namespace+"/"+c.Name
	message := last.Message
	if last.State.Failed() {
		message = last.Problem // An undo must not outlive its failure in a chat, since it would also undo every later edit.
	}
	e := about(c, message)
	e.ID, e.Kind, e.Time = c.Record.Attempt.RunID, Kind(c.Record.Notified.News), time.Now().UTC()
	switch {
	case e.Kind == record.NeedsApproval:
		e.Next = "aksflow approve " + config
	case last.State == api.OutcomeSettled && configs.Released(c.AKSClusterConfig):
		outcome := "The config has been deleted, and nothing was deleted in Azure"
		if plan.Deletes(c.Spec, &c.Record, c.Policy()) {
			outcome = "The cluster has been deleted"
		}
		e.Message, e.Next = cmp.Or(e.Message, outcome), "aksflow history "+config
	case last.State == api.OutcomeSettled && now.Faults() != "":
		e.Message = "The update has ended, but " + now.Faults()
	case last.State == api.OutcomeSettled:
		e.Message, e.Next = "The cluster meets its spec", "aksflow history "+config
	}
	return e
}

// Start has the event sent, unless Temporal remembers that it has been.
func Start(ctx context.Context, temporal client.Client, taskQueue string, e Event) error {
	_, err := temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: "notify." + e.ID, TaskQueue: taskQueue, WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		StaticSummary: text.Markdown(e.title()),
	}, TypeNotify, e)
	return err
}

var predicates = map[Kind]string{
	record.Failed: "failed", record.NeedsApproval: "waiting for approval", record.Recovered: "recovered",
	record.Finished: "finished", record.Routine: "run ended",
	record.DeletionHeld: "waiting to be deleted", Drift: "drifted", Changed: "changed in Azure",
	Standard: "Standards",
}

func (e *Event) title() string {
	if e.Kind == Standard {
		return "Standard " + e.Standard
	}
	subject := status.Title(e.Cluster, e.Config)
	if e.Kind == Rollout {
		subject = "Rollout " + e.Rollout
	}
	return text.Plain(subject + ": " + cmp.Or(predicates[e.Kind], strings.ToLower(cmp.Or(e.State, e.Phase))))
}
