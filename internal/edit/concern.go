package edit

import (
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/status"
)

// Concern is something about a plan at which a pipeline may stop: a risk and all that are worse, or one of these.
type Concern string

// The concerns that are no risk of a step.
const (
	Loosens    Concern = "loosens"
	Overwrites Concern = "overwrites"
)

// risks go from the least to the worst, each with its word.
var risks = []struct {
	api.Risk
	word Concern
}{
	{api.RiskHarmless, "harmless"},
	{api.RiskDisrupts, "disrupts"},
	{api.RiskRolls, "rolls"},
	{api.RiskOneWay, "one-way"},
	{api.RiskDeletes, "deletes"},
}

// Concerns lists them all.
func Concerns() (all []Concern) {
	for _, risk := range risks {
		all = append(all, risk.word)
	}
	return append(all, Loosens, Overwrites)
}

// Worst returns the greatest risk of the steps and its rank, which is zero without any.
func (v *Preview) Worst() (worst api.Risk, rank int) {
	for i, risk := range risks {
		if slices.ContainsFunc(v.Steps, func(s status.Step) bool { return s.Risk == risk.Risk }) {
			worst, rank = risk.Risk, i+1
		}
	}
	return worst, rank
}

// Raises reports whether the plan has that concern. A value that is not known yet may bring any, unless it is a tag.
func (v *Preview) Raises(c Concern) bool {
	_, rank := v.Worst()
	switch {
	case !v.New && slices.ContainsFunc(v.Unknown, func(name string) bool { return name != string(plan.TagsField) }):
		return true
	case c == Loosens:
		return v.Loosens != nil
	case c == Overwrites:
		return v.Overwrites != nil
	}
	return rank > slices.Index(Concerns(), c)
}

// DeletesCluster reports whether a step deletes the whole cluster in Azure.
func (v *Preview) DeletesCluster() bool {
	return slices.ContainsFunc(v.Steps, func(s status.Step) bool { return s.Kind == plan.RemoveCluster })
}

// Warnings returns the notes that a reviewer must not miss.
func (v *Preview) Warnings() []string { return slices.Concat(v.Loosens, v.Overwrites) }

// PlainNotes returns the others.
func (v *Preview) PlainNotes() []string {
	return collect.Filter(v.Notes, func(note string) bool { return !slices.Contains(v.Warnings(), note) })
}
