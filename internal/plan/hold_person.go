package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// Some steps wait for a person whatever the policy, since they are likely to be a mistake. They are no access control.

// findStepsForPerson finds those among the steps, and the steps that follow them.
// The draft has marked the removal of what is not ours.
func (h *holder) findStepsForPerson(all stages) {
	for _, stage := range all {
		earlier := h.forPerson
		for _, step := range stage {
			if step.Kind.SwitchesPower() || step.Kind == SaveEndpoint {
				continue
			}
			step.needsPerson = cmp.Or(step.needsPerson, h.whyPerson(step))
			overtakes := slices.ContainsFunc(earlier, func(waiting *Step) bool { return h.mustNotOvertake(step, waiting) })
			if step.needsPerson != "" && !h.approvedAlone(step) || step.needsAny(earlier) || overtakes {
				h.forPerson = append(h.forPerson, step)
			}
		}
	}
}

func (h *holder) waitsForPerson(s *Step) bool { return slices.Contains(h.forPerson, s) }

func (h *holder) whyPerson(s *Step) string {
	switch {
	case s.resends != "":
		return fmt.Sprintf("the operation on %s has failed twice, and each try drains nodes", aks.ResourceName(s.Pool.Name))
	case h.Record.Lost && s.Kind != RemoveCluster:
		return "the record was lost, so aksflow cannot tell an edit from a change made in Azure. " +
			"aksflow drift accept keeps Azure's values"
	case h.firstImport() && s.HeldBy(&h.Policy):
		return "the import is new, and Rancher's form may have filled in defaults that nobody chose"
	}
	return ""
}

// firstImport reports whether an import has yet to settle. Editing one before Rancher has read it saves
// the form's defaults, among them the newest Kubernetes version.
func (h *holder) firstImport() bool { return h.spec.Imported && h.Record.Settled == nil }

// resends identifies the last failure, if the step would send a drain that aksflow has already repeated by itself.
func (h *holder) resends(s *Step) string {
	w := h.unfinished(s.Pool.Name)
	if !record.Exhausted(w) || w.State != api.WriteRetryable || !h.Observed.StateOf(w.Pool).Broken() || h.edited(w) ||
		s.Kind == UpdateTags || s.Kind == UpdateMaintenance || s.Kind == SaveEndpoint || s.Kind.SwitchesPower() {
		return ""
	}
	return fmt.Sprint(w.Sends, " ", w.Operation)
}

// mustNotOvertake reports whether a step stays behind an earlier one that waits for a person, although it does
// not need that one. Whoever declines the earlier step would not want it either.
func (h *holder) mustNotOvertake(s, earlier *Step) bool {
	switch {
	case earlier.Kind == UpdateIPRanges && earlier.resends == "":
		return false
	case earlier.owner == "", earlier.resends == "" && h.free(s):
		return !h.free(s)
	}
	return s.owner == earlier.owner || s.Kind == UpgradeControlPlane
}

// explainPerson gives each reason once, and says how to approve without a command where that counts.
func (h *holder) explainPerson(steps []*Step) {
	for _, step := range steps {
		h.why.Why = appendNew(h.why.Why, step.needsPerson)
	}
	if h.why.Why != nil && h.Policy.TakesApprovalsInRancher() && !h.deleting {
		h.why.HowInRancher = policy.HowToSetInRancher(api.AnnotationApprove, h.why.Hash)
	}
}
