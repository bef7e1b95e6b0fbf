package policy

import (
	"strings"

	"github.com/aksflow/aksflow/internal/collect"
)

// NowSuffix follows the hash in an approval that overrides the window.
const NowSuffix = ":now"

// stepsPrefix begins an approval of single steps.
const stepsPrefix = "steps="

// ApprovalOf returns an approve annotation without the mark that only makes it a new one.
func ApprovalOf(annotation string) string {
	approval, _, _ := strings.Cut(annotation, "@")
	return strings.TrimSpace(approval)
}

// StepApprovals has the ID of each step that is approved by itself, and whether it overrides the window.
type StepApprovals map[string]bool

// StepsOf returns nil for the approval of a whole plan.
func StepsOf(approval string) StepApprovals {
	list, single := strings.CutPrefix(approval, stepsPrefix)
	if !single {
		return nil
	}
	steps := StepApprovals{}
	for entry := range strings.SplitSeq(list, ",") {
		id, now := strings.CutSuffix(strings.TrimSpace(entry), NowSuffix)
		steps[id] = now
	}
	return steps
}

// String returns the approve annotation.
func (a StepApprovals) String() string {
	return stepsPrefix + strings.Join(collect.Map(collect.Keys(a), func(id string) string {
		if a[id] {
			return id + NowSuffix
		}
		return id
	}), ",")
}

// Has reports whether the step is approved.
func (a StepApprovals) Has(id string) bool {
	_, approved := a[id]
	return approved
}
