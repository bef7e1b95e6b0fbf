package simulation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/plan"
)

// Tally counts how often each thing has occurred. It shows what the stories never reach.
type Tally map[Count]int

// Count is one thing that is counted, as its group, a slash and its name.
type Count string

func countOf[Name ~string](group string, name Name) Count { return Count(group + "/" + string(name)) }

// The groups of counts.
const (
	events   = "Events"
	steps    = "Steps"
	holds    = "Holds"
	phases   = "Phases of rollouts"
	verdicts = "Verdicts of a Standard"
)

// These occur during a long step.
const (
	toldOfDrift       Count = "The watch/tells of a change"
	fixedDrift        Count = "The watch/fixes drift"
	startedByStandard Count = "The watch/starts a Standard's rollout"
	released          Count = "Holds/a rollout approves one"
	besideAStep       Count = "During a step/a newer edit starts"
	countedNodes      Count = "During a step/nodes are counted"
)

// reasons has each reason for a hold.
var reasons = []struct {
	name  string
	holds func(*plan.Hold) bool
}{
	{"a pause", func(h *plan.Hold) bool { return h.Paused }},
	{"an approval", func(h *plan.Hold) bool { return h.Unapproved && h.Why == nil }},
	{"a person", func(h *plan.Hold) bool { return h.Why != nil }},
	{"a window", func(h *plan.Hold) bool { return !h.Opens.IsZero() && !h.Frozen }},
	{"a freeze", func(h *plan.Hold) bool { return h.Frozen }},
	{"a retry", func(h *plan.Hold) bool { return h.Halted }},
	{"a stop", func(h *plan.Hold) bool { return h.Stopped != "" }},
	{"a soak", func(h *plan.Hold) bool { return !h.SoakEnds.IsZero() }},
	{"a check", func(h *plan.Hold) bool { return h.Outcome == api.OutcomeBlocked }},
}

func (c *cluster) notePlan(p *plan.Plan) {
	for _, step := range p.Steps() {
		c.tally[countOf(steps, step.Kind)]++
	}
	for _, reason := range reasons {
		if p.Hold != nil && reason.holds(p.Hold) {
			c.tally[countOf(holds, reason.name)]++
		}
	}
}

// expected lists what must occur, by group.
func expected() (all []Count) {
	for _, k := range kinds {
		if k.share != apart {
			all = append(all, countOf(events, k.name))
		}
	}
	for _, kind := range plan.Kinds {
		all = append(all, countOf(steps, kind))
	}
	for _, reason := range reasons {
		all = append(all, countOf(holds, reason.name))
	}
	for _, phase := range []v1alpha1.Phase{
		v1alpha1.Progressing, v1alpha1.Waiting, v1alpha1.Paused, v1alpha1.Halted, v1alpha1.Aborted, v1alpha1.Completed,
	} {
		all = append(all, countOf(phases, phase))
	}
	all = slices.Insert(all, slices.Index(all, countOf(holds, reasons[0].name)), released)
	return append(all, besideAStep, countedNodes, toldOfDrift, fixedDrift, startedByStandard,
		countOf(verdicts, v1alpha1.Met), countOf(verdicts, v1alpha1.Unmet))
}

// Missing returns what has never occurred.
func (t Tally) Missing() []Count {
	return collect.Filter(expected(), func(c Count) bool { return t[c] == 0 })
}

func (t Tally) String() string {
	var text strings.Builder
	var group string
	for _, c := range expected() {
		in, name, _ := strings.Cut(string(c), "/")
		if in != group {
			group = in
			fmt.Fprintf(&text, "\n%s:\n", group)
		}
		fmt.Fprintf(&text, "%10d  %s\n", t[c], name)
	}
	return text.String()
}
