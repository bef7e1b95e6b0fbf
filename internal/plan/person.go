package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/record"
)

// Some steps wait for a person whatever the policy, since they are likely to be a mistake. They are no access control.

// markForPerson finds those among the steps, and the steps that need them.
// The planner has marked the removal of what is not ours.
func (p *planner) markForPerson(stages [][]Step) {
	var waiting []Step
	for _, stage := range stages {
		for i := range stage {
			step := &stage[i]
			if step.Kind.SwitchesPower() || step.Kind == SaveEndpoint {
				continue
			}
			step.resends = p.resends(step)
			step.needsPerson = cmp.Or(step.needsPerson, p.whyPerson(step))
			step.followsPerson = slices.ContainsFunc(waiting, func(earlier Step) bool { return p.follows(step, &earlier) })
		}
		waiting = append(waiting, keep(stage, func(s Step) bool { return s.waitsForPerson() })...)
	}
}

func (s *Step) waitsForPerson() bool { return s.needsPerson != "" || s.followsPerson }

func (p *planner) whyPerson(s *Step) string {
	switch {
	case s.resends != "":
		return fmt.Sprintf("the operation on %s has failed twice, and each try drains nodes", aks.ResourceName(s.Pool.Name))
	case p.Record.Lost && s.Kind != RemoveCluster:
		return "the record was lost, so aksflow cannot tell an edit from a change made in Azure. " +
			"aksflow drift accept keeps Azure's values"
	case p.firstImport() && s.HeldBy(&p.Policy):
		return "the import is new, and Rancher's form may have filled in defaults that nobody chose"
	}
	return ""
}

// firstImport reports whether an import has yet to settle. Editing one before Rancher has read it saves
// the form's defaults, among them the newest Kubernetes version.
func (p *planner) firstImport() bool { return p.spec.Imported && p.Record.Settled == nil }

// resends identifies the last failure, if the step would send a drain that aksflow has already repeated by itself.
func (p *planner) resends(s *Step) string {
	w, _ := record.PendingOn(&p.record, s.Pool.Name)
	if !record.Exhausted(w) || w.State != api.WriteRetryable || !p.Observed.StateOf(w.Pool).Broken() || p.edited(w) ||
		s.Kind == UpdateTags || s.Kind == UpdateMaintenance {
		return ""
	}
	return fmt.Sprint(w.Sends, " ", w.Operation)
}

// follows reports whether a step needs an earlier one to have run.
func (p *planner) follows(s, earlier *Step) bool {
	pool, earlierPool := p.ownerOf(s.Pool.Name), p.ownerOf(earlier.Pool.Name)
	switch {
	case earlier.Kind == UpdateIPRanges && earlier.resends == "":
		return false
	case s.dependent:
		return true
	case earlierPool == "", earlier.resends == "" && p.free(*s):
		return !p.free(*s)
	}
	// The control plane goes on only once a pool has caught up.
	return pool == earlierPool || s.Kind == UpgradeControlPlane
}

// reasonsForPerson returns each reason once.
func reasonsForPerson(steps []Step) (reasons []string) {
	for _, step := range steps {
		if step.needsPerson != "" && !slices.Contains(reasons, step.needsPerson) {
			reasons = append(reasons, step.needsPerson)
		}
	}
	return reasons
}
