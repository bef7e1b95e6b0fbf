package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/text"
)

// previewRollout plans every member and prints the stages. It returns how many members would fail.
func previewRollout(cmd *cobra.Command, f *fleet.Fleet, p *printer, r *v1alpha1.Rollout) (refused int, _ error) {
	ctx := cmd.Context()
	leftOut, err := f.AssignMembers(ctx, r)
	if err != nil {
		return 0, err
	}
	all, err := f.List(ctx, fleet.Selection{Namespace: r.Namespace})
	if err != nil {
		return 0, err
	}
	for i, members := range r.Status.Stages {
		names := sets.New(members.Pending...)
		chosen := slices.DeleteFunc(slices.Clone(all), func(c *api.AKSClusterConfig) bool { return !names.Has(c.Name) })
		stage := fleet.StagePreview{Stage: &r.Spec.Stages[i]}
		if stage.Members = withProgress(cmd, chosen, func(c *api.AKSClusterConfig) *edit.Proposal {
			return f.PreviewMember(ctx, r, c)
		}); ctx.Err() != nil {
			return 0, ctx.Err()
		}
		refused += p.stagePreview(&stage)
	}
	if len(leftOut) > 0 {
		p.line("No stage selects %s, so the rollout leaves out %s.",
			text.Count(len(leftOut), "cluster"), text.List(leftOut, 10))
	}
	rival, err := f.Rival(ctx, r)
	if rival != "" && r.Spec.Undo == "" {
		p.line("It would start later, because %s.", rival)
	}
	return refused, err
}

// listedMembers is the size of a stage from which only the members with something to say are printed.
const listedMembers = 20

func (p *printer) stagePreview(s *fleet.StagePreview) (refused int) {
	facts := []string{
		text.Count(len(s.Members), "cluster"),
		fmt.Sprint(rollout.MaxParallel(s.Stage, len(s.Members)), " at a time"),
		text.Count(s.Rolls(), "pool") + " to roll",
	}
	if s.Approval {
		facts = append(facts, "after approval")
	}
	if s.Soak != nil {
		facts = append(facts, "then a soak of "+duration.HumanDuration(s.Soak.Duration))
	}
	p.line("%s: %s", painted{"Stage " + s.Name, bold}, strings.Join(facts, ", "))
	for _, m := range s.Members {
		var steps []string
		for _, step := range m.Steps {
			if steps = append(steps, step.Title()); step.Risk == api.RiskDisrupts || step.Risk == api.RiskOneWay {
				m.Notes = append(m.Notes, fmt.Sprintf("the step to %s is marked %q", step.Title(), step.Risk))
			}
		}
		switch {
		case m.Needless == "" && !m.Ready():
			refused++
			p.line("  %s: %s: %s", m.Title(), painted{"would fail", red}, cmp.Or(m.Failure, m.Error))
		case len(s.Members) <= listedMembers || len(m.Notes) > 0:
			p.line("  %s: %s", m.Title(), cmp.Or(m.Needless, text.List(steps, 6), "only its spec or annotations change"))
		}
		if m.Ready() && m.Hold != nil && m.Hold.NeedsApproval {
			m.Notes = append(m.Notes, "its steps need an approval of their own")
		}
		for _, note := range m.Notes {
			p.line("    Note: %s", note)
		}
	}
	for _, shortage := range s.Shortages() {
		p.line("  %s: %s", painted{"Warning", yellow}, shortage)
	}
	return refused
}
