package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/status"
)

// clusterAction is one thing that a person can do to a cluster.
type clusterAction struct {
	name, label, effect string
	offered             func(*status.Status) bool
	// starts says that it lets steps start which no hash names, so the config must be as it was when they were shown.
	starts bool
	// explain adds what will follow for this cluster.
	explain func(context.Context, *fleet.Fleet, *api.AKSClusterConfig, *confirmation) error
	do      func(*http.Request, *fleet.Fleet, *api.AKSClusterConfig, string) error
}

const approve = "approve"

var clusterActions = []clusterAction{{
	name: approve, label: "Approve",
	effect:  "The approval covers exactly these steps. If an edit changes them, they wait again.",
	offered: func(s *status.Status) bool { return s.Held != nil },
	explain: func(ctx context.Context, f *fleet.Fleet, config *api.AKSClusterConfig, c *confirmation) (err error) {
		c.AsksWhy, c.Authors = true, configs.StatusOf(config).Authors
		c.Held, err = heldSteps(ctx, f, config)
		return err
	},
	do: approveShown,
}, {
	name: "retry", label: "Retry",
	effect: "A new run compares the spec with Azure, and sends again what has failed. Approvals and windows still apply.",
	starts: true,
	offered: func(s *status.Status) bool {
		return s.Group() == status.GroupFailed || s.Held != nil && s.Held.NeedsRetry
	},
	explain: func(ctx context.Context, f *fleet.Fleet, config *api.AKSClusterConfig, c *confirmation) error {
		c.Preview = new(f.PreviewRetry(ctx, config))
		return nil
	},
	do: func(r *http.Request, f *fleet.Fleet, config *api.AKSClusterConfig, _ string) error {
		return f.Retry(r.Context(), config)
	},
}, {
	name: "pause", label: "Pause",
	effect:  "No further step starts until you resume. What Azure has accepted runs to its end.",
	offered: func(s *status.Status) bool { return !s.Paused },
	explain: func(_ context.Context, _ *fleet.Fleet, _ *api.AKSClusterConfig, c *confirmation) error {
		c.AsksWhy = true
		return nil
	},
	do: func(r *http.Request, f *fleet.Fleet, config *api.AKSClusterConfig, reason string) error {
		return f.Pause(r.Context(), config, reason)
	},
}, {
	name: "resume", label: "Resume",
	effect:  "The steps that the pause has held may start. Approvals and windows still apply.",
	starts:  true,
	offered: func(s *status.Status) bool { return s.Paused },
	explain: func(ctx context.Context, f *fleet.Fleet, config *api.AKSClusterConfig, c *confirmation) error {
		c.Preview = new(f.PreviewResume(ctx, config))
		return nil
	},
	do: func(r *http.Request, f *fleet.Fleet, config *api.AKSClusterConfig, _ string) error {
		_, err := f.Resume(r.Context(), config)
		return err
	},
}, {
	name: "abort", label: "Abort", effect: "Azure is asked to abort the operations that aksflow has started.",
	offered: func(s *status.Status) bool {
		return !s.Deleting && !slices.Contains([]api.Outcome{api.OutcomeSettled, api.OutcomeRefused, api.OutcomeStopped},
			s.State)
	},
	explain: func(ctx context.Context, f *fleet.Fleet, config *api.AKSClusterConfig, c *confirmation) error {
		c.Preview = &f.ProposeAbort(ctx, config).Preview
		return nil
	},
	do: func(r *http.Request, f *fleet.Fleet, config *api.AKSClusterConfig, _ string) error {
		return f.Abort(r.Context(), config)
	},
}}

func heldSteps(ctx context.Context, f *fleet.Fleet, config *api.AKSClusterConfig) (*edit.Held, error) {
	held, err := f.Held(ctx, config)
	if held == nil && err == nil {
		err = errors.New("no steps wait for approval any more")
	}
	return held, err
}

func approveShown(r *http.Request, f *fleet.Fleet, config *api.AKSClusterConfig, reason string) error {
	held, err := heldSteps(r.Context(), f, config)
	if err != nil {
		return err
	} else if held.Hash != r.PostFormValue("hash") {
		return errors.New("the held steps have changed since they were shown. Look at them again")
	} else if err := f.CheckApprover(r.Context(), config, held.Hold); err != nil {
		return err
	}
	return f.Approve(r.Context(), config, edit.Approval{
		Hash: held.Hash, Now: r.PostFormValue("now") != "", Reason: reason,
	})
}

func (s *site) clusterButtons(ctx context.Context, e *fleet.Entry) (buttons []button) {
	for _, a := range clusterActions {
		if a.offered(&e.Status) {
			buttons = append(buttons, button{
				Label: a.label, Path: s.clusterPath(e.Namespace, e.Name) + "/" + a.name,
				Refusal: s.clusterRefusal(ctx, e.Config, e.Held, a.name),
				Primary: a.name != "pause" && a.name != "abort",
			})
		}
	}
	return buttons
}

func (s *site) clusterRefusal(ctx context.Context, config *api.AKSClusterConfig, hold *api.Hold, action string) string {
	if refusal := s.mayNotPatch(ctx, api.GroupVersion.Group, "aksclusterconfigs", config); refusal != "" ||
		action != approve {
		return refusal
	}
	question := fmt.Sprint(config.UID, hold.Hash, hold.NotBy, hold.Unapprovable)
	return s.refusal(ctx, question, func(ctx context.Context) error { return s.fleet.CheckApprover(ctx, config, hold) })
}

// actOnCluster shows what will follow, and does it once the form comes back.
// Both go by the config as it is now, not by the watch.
func (s *site) actOnCluster(r *http.Request) (view, error) {
	e, err := s.cluster(r)
	i := slices.IndexFunc(clusterActions, func(a clusterAction) bool { return a.name == r.PathValue("action") })
	if err != nil || i < 0 {
		return view{}, cmp.Or[error](err, notFound("There is no such action."))
	}
	config, err := s.fleet.Configs.Object(r.Context(), configs.RefTo(e.Config))
	if err != nil {
		return view{}, err
	}
	a, now, back := clusterActions[i], configs.StatusOf(config), s.clusterPath(e.Namespace, e.Name)
	if !a.offered(&now) {
		return view{}, fmt.Errorf("%s has changed since the page was shown, and there is nothing to %s now",
			e.Title(), a.name)
	}
	var shown string
	if a.starts {
		shown = plan.Fingerprint(config, nil)
	}
	if r.Method == http.MethodPost {
		reason, err := s.submitted(r, config.UID, shown)
		if err == nil {
			err = a.do(r, s.fleet, config, reason)
		}
		return view{redirect: back}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), azurePatience)
	defer cancel()
	c := &confirmation{
		Question: a.label + " " + e.Title() + "?", Effect: a.effect, Button: a.label, Back: back, UID: config.UID,
		Shown:   shown,
		Refusal: s.clusterRefusal(ctx, config, now.Held, a.name),
	}
	return c.view("clusters"), a.explain(ctx, s.fleet, config, c)
}
