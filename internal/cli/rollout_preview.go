package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/rollout/driver"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// previewRollout assigns and plans the members, and prints the stages.
func (s *rolloutSession) previewRollout(r *v1alpha1.Rollout) (previews []*edit.Proposal, _ error) {
	ctx := s.cmd.Context()
	leftOut, err := s.assign(r)
	if err != nil {
		return nil, err
	}
	all, err := s.fleet.List(ctx, fleet.Selection{Namespace: r.Namespace})
	if err != nil {
		return nil, err
	}
	for i, stage := range r.Status.Stages {
		names := sets.New(stage.Pending...)
		chosen := collect.Filter(all, func(c *api.AKSClusterConfig) bool { return names.Has(c.Name) })
		members := withProgress(s.cmd, chosen, func(c *api.AKSClusterConfig) *edit.Proposal {
			return s.rollouts.PreviewMember(ctx, r, c)
		})
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		s.stagePreview(r, &r.Spec.Stages[i], members)
		previews = append(previews, members...)
	}
	if r.Spec.Releases() {
		if _, err := s.warnOfUnreleased(r); err != nil {
			return nil, err
		}
	} else if len(leftOut) > 0 {
		s.line("No stage selects %s, so the rollout leaves out %s.",
			text.Count(len(leftOut), "cluster"), text.List(leftOut, 10))
	}
	rival, err := s.rollouts.Rival(ctx, r)
	if rival != "" && r.Spec.Releases() { // What it is shown now would no longer be held by then.
		return nil, fmt.Errorf("nothing was started, since %s. Run this again when that has ended", rival)
	} else if rival != "" && r.Spec.Undo == "" {
		s.line("It would start later, because %s.", rival)
	}
	return previews, err
}

// planPatience is how long the clusters of one merge may take to be planned.
const planPatience = 5 * time.Minute

// assign gives a rollout its members, once it is known what each holds.
func (s *rolloutSession) assign(r *v1alpha1.Rollout) (leftOut []string, err error) {
	var said bool
	_ = wait.PollUntilContextTimeout(s.cmd.Context(), time.Second, planPatience, true,
		func(context.Context) (bool, error) {
			leftOut, err = s.rollouts.Assign(s.cmd.Context(), r)
			_, undecided := errors.AsType[rollout.UndecidedError](err)
			if undecided && !said {
				said = true
				newPrinter(s.cmd.ErrOrStderr()).line("Waiting, because %s…", err)
			}
			return !undecided, nil
		}) // Its last answer says more than that the time is up.
	return leftOut, cmp.Or(s.cmd.Context().Err(), err)
}

// listedMembers is the size of a stage from which only the members with something to say are printed.
const listedMembers = 20

func wouldFail(m *edit.Proposal) bool { return m.Needless == "" && !m.Ready() }

func (p *printer) stagePreview(r *v1alpha1.Rollout, stage *v1alpha1.Stage, members []*edit.Proposal) {
	atOnce := rollout.MaxParallel(stage, len(members))
	var rolls int
	for _, m := range members {
		rolls += m.Rolls()
	}
	facts := []string{
		text.Count(len(members), "cluster"), fmt.Sprint(atOnce, " at a time"), text.Count(rolls, "pool") + " to roll",
	}
	if r.Spec.Releases() {
		facts = facts[:2] // Which pools roll is not in the record.
	}
	if stage.Approval {
		facts = append(facts, "after approval")
	}
	if stage.Soak != nil && len(members) > 0 &&
		(r.Spec.Standard == nil || slices.ContainsFunc(members, (*edit.Proposal).Ready)) {
		facts = append(facts, "then a soak of "+duration.HumanDuration(stage.Soak.Duration))
	}
	p.line("%s: %s", painted{"Stage " + stage.Name, bold}, strings.Join(facts, ", "))
	if r.Spec.Releases() {
		members = p.heldSteps(members)
	}
	for _, m := range members {
		steps := collect.Map(m.Steps, status.Step.Title)
		switch {
		case wouldFail(m):
			p.line("  %s: %s: %s", m.Title(), painted{"would fail", red}, cmp.Or(m.Failure, m.Error))
		case len(members) <= listedMembers || len(m.Notes) > 0:
			p.line("  %s: %s", m.Title(), cmp.Or(m.Needless, text.List(steps, 6), "only its spec or annotations change"))
		}
		if len(members) <= listedMembers {
			p.lines("    Size: %s", status.DescribeSize(m.Size))
		}
		p.lines("    Note: %s", m.Notes...)
	}
	p.warnings(driver.Shortages(members, atOnce)...)
}

// heldSteps prints all that would be approved, with like clusters together. It returns the members that would fail.
func (p *printer) heldSteps(members []*edit.Proposal) []*edit.Proposal {
	var firsts []*edit.Proposal
	titles := map[string][]string{}
	keyOf := func(m *edit.Proposal) string { return fmt.Sprint(m.Steps, m.Notes) }
	for _, m := range collect.Filter(members, (*edit.Proposal).Ready) {
		key := keyOf(m)
		if titles[key] == nil {
			firsts = append(firsts, m)
		}
		titles[key] = append(titles[key], m.Title())
	}
	for _, m := range firsts {
		p.line("  %s:", text.List(titles[keyOf(m)], listedMembers))
		p.checklist(m.Steps, false)
		p.notes(m.Notes...)
	}
	return collect.Filter(members, wouldFail)
}

// warnOfUnreleased names the selected clusters that need a person, and that a rollout of held steps does not have.
func (s *rolloutSession) warnOfUnreleased(r *v1alpha1.Rollout) (found bool, _ error) {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(r.Spec.Selector, &metav1.LabelSelector{}))
	if err != nil {
		return false, err
	}
	stuck, err := s.fleet.Choose(s.cmd.Context(),
		fleet.Selection{Namespace: r.Namespace, Labels: selector.String(), NeedsPerson: true})
	stuck = collect.Filter(stuck, func(e *fleet.Entry) bool {
		return e.State != api.OutcomeSettled && (r.Status.MemberUIDs == "" || !rollout.HasMember(r, e.Config))
	})
	if len(stuck) > 0 {
		s.warnings("the rollout does not have " +
			text.List(collect.Map(stuck, func(e *fleet.Entry) string { return e.Title() }), 10) +
			", whose last change has not landed. aksflow status --needs-person says why")
	}
	return len(stuck) > 0, err
}
