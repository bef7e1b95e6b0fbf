package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/rollout"
)

// rolloutAction is one thing that a person can do to a rollout. Its target is a stage, a member or "".
type rolloutAction struct {
	label, effect string
	decide        func(r *v1alpha1.Rollout, c *rollout.Controls, target string) error
}

var rolloutActions = map[string]rolloutAction{
	approve: {
		"Approve",
		"The stage begins once the one before it has passed, and then edits these clusters. " +
			"Their own approvals and windows still apply.",
		approveStage,
	},
	"retry": {
		"Retry", "These clusters are edited or retried again. The rollout goes on once they are done.",
		func(r *v1alpha1.Rollout, c *rollout.Controls, member string) error {
			return c.Retry(r, strings.Fields(member), time.Now())
		},
	},
	"skip": {
		"Skip", "The rollout goes on without this cluster. An edit that it has made stays.",
		func(r *v1alpha1.Rollout, c *rollout.Controls, member string) error {
			if i := rollout.Current(r); i < 0 || !slices.Contains(rollout.Names(&r.Status.Stages[i]), member) {
				return errors.New("that cluster is not in the current stage")
			}
			c.Skipped = append(c.Skipped, member)
			return nil
		},
	},
	"pause": {
		"Pause", "No further cluster starts until you resume. Clusters that are updating go on.",
		func(_ *v1alpha1.Rollout, c *rollout.Controls, _ string) error {
			c.Paused = true
			return nil
		},
	},
	"resume": {
		"Resume", "Further clusters start again.",
		func(_ *v1alpha1.Rollout, c *rollout.Controls, _ string) error { return c.Resume() },
	},
	"abort": {
		"Abort", "The rollout ends for good, and undoes nothing. Clusters that it has edited go on.",
		func(_ *v1alpha1.Rollout, c *rollout.Controls, _ string) error {
			c.Aborted = true
			return nil
		},
	},
}

func approveStage(r *v1alpha1.Rollout, c *rollout.Controls, stage string) error {
	if stage == "" { // It must be the one that was shown.
		return errors.New("no stage is named")
	}
	_, err := c.StageToApprove(r, stage, false)
	c.Approved = append(c.Approved, stage)
	return err
}

func (s *site) rolloutButton(ctx context.Context, r *v1alpha1.Rollout, action, target string) button {
	b := button{
		Label:   rolloutActions[action].label,
		Path:    s.rolloutPath(r.Namespace, r.Name) + "/" + action,
		Refusal: s.rolloutRefusal(ctx, r, action, target),
	}
	if target != "" {
		b.Path += "?target=" + url.QueryEscape(target)
	}
	return b
}

func (s *site) rolloutButtons(ctx context.Context, r *v1alpha1.Rollout) (buttons []button) {
	controls := rollout.ControlsOf(r)
	if r.Status.Phase.Ended() || controls.Aborted {
		return nil
	}
	add := func(action, target, suffix string, primary bool) {
		b := s.rolloutButton(ctx, r, action, target)
		b.Label, b.Primary = b.Label+suffix, primary
		buttons = append(buttons, b)
	}
	if i, err := controls.StageToApprove(r, "", false); err == nil {
		add(approve, r.Spec.Stages[i].Name, " stage "+r.Spec.Stages[i].Name, r.Status.Phase == v1alpha1.Waiting)
	}
	if len(concerned(r, "retry", "")) > 0 {
		add("retry", "", " failed clusters", true)
	}
	if controls.Paused {
		add("resume", "", "", true)
	} else {
		add("pause", "", "", false)
	}
	add("abort", "", "", false)
	return buttons
}

func (s *site) memberButtons(ctx context.Context, r *v1alpha1.Rollout, stage int, m *v1alpha1.Member) []button {
	switch {
	case r.Status.Phase.Ended() || stage != rollout.Current(r):
	case m.Failed || m.State == v1alpha1.MemberAwaited:
		return []button{s.rolloutButton(ctx, r, "retry", m.Name), s.rolloutButton(ctx, r, "skip", m.Name)}
	case m.State == v1alpha1.MemberHeld:
		return []button{s.rolloutButton(ctx, r, "skip", m.Name)}
	}
	return nil
}

func (s *site) rolloutRefusal(ctx context.Context, r *v1alpha1.Rollout, action, target string) string {
	if refusal := s.mayNotPatch(ctx, v1alpha1.GroupVersion.Group, "rollouts", r); refusal != "" || action != approve {
		return refusal
	}
	return s.refusal(ctx, string(r.UID)+target, func(ctx context.Context) error {
		return s.fleet.Control(ctx, r.Namespace, r.Name, func(r *v1alpha1.Rollout, c *rollout.Controls) error {
			return approveStage(r, c, target)
		}, client.DryRunAll)
	})
}

// concerned returns the members that an action is about.
func concerned(r *v1alpha1.Rollout, action, target string) (names []string) {
	for i := range r.Status.Stages {
		switch stage := &r.Status.Stages[i]; {
		case action == approve && stage.Name == target:
			return rollout.Names(stage)
		case action == "retry" && target == "" && i == rollout.Current(r):
			for _, m := range rollout.Failures(stage) {
				names = append(names, m.Name)
			}
		}
	}
	return append(names, strings.Fields(target)...)
}

// retried keeps a retry off members that have failed since the page was shown.
func retried(r *v1alpha1.Rollout, action, target string) string {
	if action != "retry" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(concerned(r, action, target), " "))))
}

func (s *site) actOnRollout(req *http.Request) (view, error) {
	r, err := s.rollout(req)
	name, target := req.PathValue("action"), req.URL.Query().Get("target")
	a, known := rolloutActions[name]
	if err != nil || !known {
		return view{}, cmp.Or[error](err, notFound("There is no such action."))
	}
	back := s.rolloutPath(r.Namespace, r.Name)
	if req.Method == http.MethodPost {
		return view{redirect: back},
			s.fleet.Control(req.Context(), r.Namespace, r.Name, func(r *v1alpha1.Rollout, c *rollout.Controls) (err error) {
				if c.Reason, err = s.submitted(req, r.UID, retried(r, name, target)); err != nil {
					return err
				}
				return a.decide(r, c, target)
			})
	}
	if err := a.decide(r, new(rollout.ControlsOf(r)), target); err != nil {
		return view{}, err
	}
	c := &confirmation{
		Question: a.label + " rollout " + r.Name + "?", Effect: a.effect, Button: a.label, Back: back, UID: r.UID,
		Shown:   retried(r, name, target),
		Refusal: s.rolloutRefusal(req.Context(), r, name, target), AsksWhy: name == approve,
	}
	if name == approve {
		c.Question = "Approve stage " + target + " of rollout " + r.Name + "?"
	} else if target != "" {
		c.Question = a.label + " " + s.titleOf(r, target) + " in rollout " + r.Name + "?"
	}
	for _, member := range concerned(r, name, target) {
		c.Members = append(c.Members, s.titleOf(r, member))
	}
	return c.view("rollouts"), nil
}
