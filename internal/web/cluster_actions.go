package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/status"
)

// clusterAction is one thing that a person can do to a cluster.
type clusterAction struct {
	name, label, effect string
	offered             func(*status.Status) bool
	// change is previewed, and made only if it still does what was shown. It is nil for an approval and a pause.
	change edit.Change
}

const (
	approve     = "approve"
	pause       = "pause"
	fixDrift    = "fix"
	acceptDrift = "accept"
)

var clusterActions = []clusterAction{{
	name: approve, label: "Approve",
	effect:  "The approval covers exactly these steps. If an edit changes them, they wait again.",
	offered: func(s *status.Status) bool { return s.Held != nil },
}, {
	name: "retry", label: "Retry",
	effect: "A new run compares the spec with Azure, and sends again what has failed. Approvals and windows still apply.",
	offered: func(s *status.Status) bool {
		return s.Group() == status.GroupFailed && (!s.Exposed || s.Failure+s.Faults() != "") || s.Held != nil &&
			s.Held.NeedsRetry
	},
	change: edit.Retry{},
}, {
	name: pause, label: "Pause",
	effect:  "No further step starts until you resume. What Azure has accepted runs to its end.",
	offered: func(s *status.Status) bool { return !s.Paused },
}, {
	name: "resume", label: "Resume",
	effect:  "The steps that the pause has held may start. Approvals and windows still apply.",
	offered: func(s *status.Status) bool { return s.Paused },
	change:  edit.Resume{},
}, {
	name: "abort", label: "Abort", effect: "Azure is asked to abort the operations that aksflow has started.",
	offered: func(s *status.Status) bool {
		return !s.Deleting && !slices.Contains([]api.Outcome{api.OutcomeSettled, api.OutcomeRefused, api.OutcomeStopped},
			s.State)
	},
	change: edit.Abort{},
}, {
	name: "undo", label: "Undo",
	effect:  "The last edit goes back as far as Azure allows, and what has not started is withdrawn.",
	offered: func(s *status.Status) bool { return !s.Deleting },
	change:  edit.Undo{},
}, {
	name: fixDrift, label: "Fix drift",
	effect:  "Azure gets the values from before the drift again. Approvals and windows still apply.",
	offered: hasDrift, change: edit.ResolveDrift{},
}, {
	name: acceptDrift, label: "Accept drift",
	effect:  "The spec gets Azure's values. If Git or Terraform has the spec, change it there too.",
	offered: hasDrift, change: edit.ResolveDrift{Accept: true},
}}

func hasDrift(s *status.Status) bool { return len(s.Drift) > 0 && !s.Deleting && !s.Gone }

func (s *site) clusterButtons(ctx context.Context, e *fleet.Entry) (buttons []button) {
	for _, a := range clusterActions {
		if a.offered(&e.Status) {
			buttons = append(buttons, button{
				Label: a.label, Path: s.clusterPath(e.Namespace, e.Name) + "/" + a.name,
				Refusal: s.clusterRefusal(ctx, e.Config, e.Held, a.name),
				Primary: !slices.Contains([]string{pause, "abort", "undo", fixDrift, acceptDrift}, a.name),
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
func (s *site) actOnCluster(r *http.Request, e *fleet.Entry) (view, error) {
	a := collect.Find(clusterActions, func(a clusterAction) bool { return a.name == r.PathValue("action") })
	if a == nil {
		return view{}, notFound("There is no such action.")
	}
	config, err := s.fleet.Configs.Object(r.Context(), configs.RefTo(e.Config))
	if err != nil {
		return view{}, err
	}
	now, back := configs.StatusOf(config), s.clusterPath(e.Namespace, e.Name)
	if !a.offered(&now) {
		return view{}, fmt.Errorf("%s has changed since the page was shown, and there is nothing to %s now",
			e.Title(), a.name)
	}
	if r.Method == http.MethodPost {
		return view{redirect: back}, s.doToCluster(r, a, config)
	}
	ctx, cancel := context.WithTimeout(r.Context(), azurePatience)
	defer cancel()
	c := &confirmation{
		Question: a.label + " " + e.Title() + "?", Effect: a.effect, Button: a.label, Back: back, UID: config.UID,
		AsksWhy: a.change == nil, Refusal: s.clusterRefusal(ctx, config, now.Held, a.name),
	}
	if a.change != nil {
		proposal := s.fleet.Propose(ctx, config, a.change)
		c.Preview = &proposal.Preview
		c.Shown = proposal.Shown()
		if !proposal.Ready() {
			c.Refusal = cmp.Or(c.Refusal, proposal.Needless, "nothing can be changed as things stand")
		}
	} else if a.name == approve {
		c.Authors = now.Authors
		c.Held, err = s.fleet.Held(ctx, config)
		if c.Held == nil {
			return view{}, cmp.Or(err, edit.ErrNothingHeld)
		}
	}
	return c.view("clusters"), nil
}

func (s *site) doToCluster(r *http.Request, a *clusterAction, config *api.AKSClusterConfig) error {
	reason, err := s.submitted(r, config.UID)
	switch {
	case err != nil:
		return err
	case a.name == pause:
		return s.fleet.Pause(r.Context(), config, reason)
	case a.name == approve:
		steps := collect.Map(r.PostForm["step"], func(number string) int {
			n, _ := strconv.Atoi(number) // There is no step 0.
			return n
		})
		return s.fleet.Approve(r.Context(), config, edit.Approval{
			Hash: r.PostFormValue("hash"), Now: r.PostFormValue("now") != "", Steps: steps, Reason: reason,
		})
	}
	err = s.fleet.Confirm(r.Context(), config, a.change, r.PostFormValue("shown"))
	if errors.Is(err, edit.ErrChanged) {
		return errOutOfDate
	}
	return err
}
