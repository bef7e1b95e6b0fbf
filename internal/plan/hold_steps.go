package plan

import (
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// A person may approve some of the held steps and not the rest. Each has an ID for that.

func (h *holder) idOf(s *Step) string { return h.hashOf(h.goal(s)) }

// acceptSingleSteps notes the steps that are approved by themselves. An annotation that names none of them counts
// only if it did before, since it may be left from an earlier update.
func (h *holder) acceptSingleSteps(steps []*Step) {
	for _, step := range steps {
		step.resends = h.resends(step)
	}
	for _, annotation := range h.Policy.Approvals {
		ids, known := policy.StepsOf(annotation), annotation == h.earlier.Value
		if ids == nil {
			continue
		}
		named := keep(steps, func(s *Step) bool { return ids.Has(h.idOf(s)) })
		approval := api.Approval{Value: annotation, Independent: known && h.earlier.Independent}
		if len(named) == 0 && !known || !h.accept(approval, h.Signatures[annotation]) {
			continue
		}
		h.single = collect.Merge(h.single, ids)
		h.why.Approved = h.single.String()
		for _, step := range named {
			if step.resends != "" {
				record.Grant(&h.Record, step.Pool.Name)
			}
		}
	}
}

// approvedAlone reports whether the step is one of those, or only finishes a write that was allowed.
func (h *holder) approvedAlone(s *Step) bool {
	return h.single != nil && (h.single.Has(h.idOf(s)) || s.finishesAllowedWrite())
}

// approvedNow reports whether its approval also overrides the window.
func (h *holder) approvedNow(s *Step) bool { return h.single != nil && h.single[h.idOf(s)] }

// nameSteps gives an ID to each of the guarded steps that is held.
func (h *holder) nameSteps(guarded []*Step) {
	var named []*Step
	for _, step := range h.held {
		if !slices.Contains(guarded, step) {
			continue
		}
		step.ID, step.Needs = h.idOf(step), collect.Map(keep(named, step.restsOn), func(s *Step) string { return s.ID })
		named = append(named, step)
	}
}
