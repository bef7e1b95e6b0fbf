package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/aksflow/aksflow/internal/status"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/rollout"
)

// rolloutActions has the button of each thing that a person can do to a rollout, and what it leads to.
var rolloutActions = map[rollout.Action]struct{ label, effect string }{
	rollout.Approve: {"Approve", "The stage begins once the one before it has passed, and then edits these clusters. " +
		"Their own approvals and windows still apply."},
	rollout.Retry:  {"Retry", "These clusters are edited or retried again. The rollout goes on once they are done."},
	rollout.Skip:   {"Skip", "The rollout goes on without this cluster. An edit that it has made stays."},
	rollout.Pause:  {"Pause", "No further cluster starts until you resume. Clusters that are updating go on."},
	rollout.Resume: {"Resume", "Further clusters start again."},
	rollout.Abort:  {"Abort", "The rollout ends for good, and undoes nothing. Clusters that it has edited go on."},
}

// rolloutRequest takes an address's target, which is a stage, a member or "".
func rolloutRequest(action rollout.Action, target string) rollout.Request {
	if action == rollout.Approve {
		return rollout.Request{Action: action, Stage: target}
	}
	return rollout.Request{Action: action, Members: strings.Fields(target)}
}

func (s *site) rolloutButton(ctx context.Context, r *v1alpha1.Rollout, action rollout.Action, target string) button {
	b := button{
		Label:   rolloutActions[action].label,
		Path:    s.rolloutPath(r.Namespace, r.Name) + "/" + string(action),
		Refusal: s.rolloutRefusal(ctx, r, rolloutRequest(action, target)),
	}
	if target != "" {
		b.Path += "?target=" + url.QueryEscape(target)
	}
	return b
}

func (s *site) rolloutButtons(ctx context.Context, r *v1alpha1.Rollout) (buttons []button) {
	add := func(action rollout.Action, target, suffix string, primary bool) {
		if !action.Possible(r) {
			return
		}
		b := s.rolloutButton(ctx, r, action, target)
		b.Label += suffix
		b.Primary = primary
		buttons = append(buttons, b)
	}
	if stage := rollout.Unapproved(r); stage != "" {
		add(rollout.Approve, stage, " stage "+stage, r.Status.Asks == stage)
	}
	if rollout.AllFailures(r) != nil {
		add(rollout.Retry, "", " failed clusters", true)
	}
	if rollout.ControlsOf(r).Paused {
		add(rollout.Resume, "", "", true)
	} else {
		add(rollout.Pause, "", "", false)
	}
	add(rollout.Abort, "", "", false)
	return buttons
}

func (s *site) memberButtons(ctx context.Context, r *v1alpha1.Rollout, m *v1alpha1.Member) []button {
	switch {
	case !rollout.Skip.Possible(r):
	case m.Failed || m.State == v1alpha1.MemberAwaited:
		return []button{s.rolloutButton(ctx, r, rollout.Retry, m.Name), s.rolloutButton(ctx, r, rollout.Skip, m.Name)}
	case m.State == v1alpha1.MemberHeld:
		return append(s.approvalOf(ctx, r, m), s.rolloutButton(ctx, r, rollout.Skip, m.Name))
	}
	return nil
}

// approvalOf returns the button for a member's own steps, if those wait for an approval.
func (s *site) approvalOf(ctx context.Context, r *v1alpha1.Rollout, m *v1alpha1.Member) []button {
	e := s.live.Cluster(client.ObjectKey{Namespace: r.Namespace, Name: m.Name})
	if e == nil || e.Group() != status.GroupApproval {
		return nil
	}
	return []button{{
		Label: "Approve its steps", Path: s.clusterPath(e.Namespace, e.Name) + "/" + approve, Primary: true,
		Refusal: s.clusterRefusal(ctx, e.Config, e.Held, approve),
	}}
}

func (s *site) rolloutRefusal(ctx context.Context, r *v1alpha1.Rollout, request rollout.Request) string {
	refusal := s.mayNotPatch(ctx, v1alpha1.GroupVersion.Group, "rollouts", r)
	if refusal != "" || request.Action != rollout.Approve {
		return refusal
	}
	return s.refusal(ctx, string(r.UID)+request.Stage, func(ctx context.Context) error {
		return s.fleet.Rollouts().Submit(ctx, r, request, client.DryRunAll)
	})
}

// actOnRollout shows an action's question, or takes its answer if the question is still the same.
func (s *site) actOnRollout(req *http.Request, r *v1alpha1.Rollout) (view, error) {
	ctx := req.Context()
	request := rolloutRequest(rollout.Action(req.PathValue("action")), req.URL.Query().Get("target"))
	action, known := rolloutActions[request.Action]
	if !known {
		return view{}, notFound("There is no such action.")
	}
	if request.Action == rollout.Skip && len(request.Targets(r)) != max(len(request.Members), 1) {
		return view{}, errors.New("the rollout is not waiting for that cluster")
	}
	question, err := s.fleet.Rollouts().Ask(ctx, r, request)
	if err != nil {
		return view{}, err
	}
	back := s.rolloutPath(r.Namespace, r.Name)
	if req.Method == http.MethodPost {
		request.Approval.Reason, err = s.submitted(req, r.UID)
		if err != nil {
			return view{}, err
		} else if req.PostFormValue("shown") != question.Shown {
			return view{}, errOutOfDate
		}
		return view{redirect: back}, s.fleet.Rollouts().Submit(ctx, r, request)
	}

	c := &confirmation{
		Question: action.label + " rollout " + r.Name + "?", Effect: action.effect, Button: action.label, Back: back,
		UID: r.UID, Shown: question.Shown, Previews: question.Previews, Refusal: s.rolloutRefusal(ctx, r, request),
	}
	concerned := rollout.NamesOf(request.Targets(r))
	if request.Action == rollout.Approve {
		c.Question = "Approve stage " + request.Stage + " of rollout " + r.Name + "?"
		c.AsksWhy = true
		concerned = rollout.Names(rollout.StageNamed(r, request.Stage))
		if why := request.Why(r); why != "" {
			c.Caution = "It waits because " + why + "."
		} else if r.Status.Started == nil {
			c.Caution = "Its clusters are chosen when the rollout starts."
		}
	} else if len(request.Members) > 0 {
		c.Question = action.label + " " + s.titleOf(r, request.Members[0]) + " in rollout " + r.Name + "?"
	}
	for _, member := range concerned {
		c.Members = append(c.Members, s.titleOf(r, member))
	}
	return c.view("rollouts"), nil
}
