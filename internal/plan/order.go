package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
)

// A step comes after the steps that it needs, and waits whenever one of those does. Its phase only says
// which of two steps goes first if neither needs the other, and so never holds anything.

// phase puts capacity and a System pool before anything that takes them away.
type phase int

const (
	awaiting    phase = iota // the end of an operation that is running on the cluster
	onCluster                // the cluster's fields, properties and upgrades
	rollingBack              // one pool at a time
	growing                  // additions and promotions, side by side
	changing                 // other changes in place, side by side
	upgrading                // one pool at a time, unless the policy says otherwise
	rotating                 // one step at a time
	shrinking                // demotions and deletions, side by side
	finishing
)

func byPhase(a, b *Step) int { return cmp.Compare(a.phase, b.phase) }

// turn orders the upgrades and rotations of different pools as the policy says. Any other step keeps its place.
func (s *Step) turn(pol *policy.Policy) int {
	switch {
	case s.phase < upgrading:
		return math.MinInt
	case s.phase > rotating:
		return math.MaxInt
	}
	return pol.PoolOrder.Turn(s.owner)
}

// stages run one after the other. The steps of one run side by side.
type stages [][]*Step

// order puts the draft's steps into stages. The first has the stops and starts, and may be empty.
func order(d *draft) stages {
	d.setDrainsFirst(slices.Concat(arrange(d.steps, &d.Policy)...))
	ordered := d.passFailures(arrange(d.steps, &d.Policy))
	if d.onlyHarmless {
		d.waitForStart()
		// One that waits for a start is held anyway, and must stay, or the edit would settle without it.
		ordered, _ = ordered.split(func(s *Step) bool { return d.free(s) || s.awaitedStart() != nil })
	}
	d.noteFields(ordered)
	d.markBeside(ordered)
	return append(stages{d.power}, ordered...)
}

// waitForStart has the risky steps wait with those that need a start, so that the start's preview shows them.
func (d *draft) waitForStart() {
	start := cmp.Or(collect.Map(d.steps, (*Step).awaitedStart)...)
	for _, step := range d.steps {
		if start != nil && !d.free(step) && step.awaitedStart() == nil {
			step.needs = append(step.needs, start)
		}
	}
}

// arrange goes through the steps by phase, and pulls ahead of each stage whatever that needs.
func arrange(steps []*Step, pol *policy.Policy) (ordered stages) {
	sideBySide := func(p phase) bool {
		return p == growing || p == changing || p == shrinking || p == upgrading && pol.ParallelUpgrades
	}
	inTurn := func(a, b *Step) int { return cmp.Or(cmp.Compare(a.turn(pol), b.turn(pol)), byPhase(a, b)) }
	left := slices.SortedStableFunc(slices.Values(steps), inTurn)
	var place func(wanted func(*Step) bool)
	place = func(wanted func(*Step) bool) {
		for i := slices.IndexFunc(left, wanted); i >= 0; i = slices.IndexFunc(left, wanted) {
			first := left[i]
			stage := keep(left, func(s *Step) bool {
				return s == first || inTurn(s, first) == 0 && sideBySide(s.phase) && wanted(s)
			})
			left = keep(left, func(s *Step) bool { return !slices.Contains(stage, s) })
			place(func(need *Step) bool {
				return slices.ContainsFunc(stage, func(s *Step) bool { return slices.Contains(s.needs, need) })
			})
			ordered = append(ordered, stage)
		}
	}
	place(func(*Step) bool { return true })
	return ordered
}

// split returns the stages with only the steps that may go, and the other steps.
// No step goes without one that it needs.
func (all stages) split(goes func(*Step) bool) (going stages, others []*Step) {
	for _, stage := range all {
		var steps []*Step
		for _, step := range stage {
			if !step.needsAny(others) && goes(step) {
				steps = append(steps, step)
			} else {
				others = append(others, step)
			}
		}
		if steps != nil {
			going = append(going, steps)
		}
	}
	return going, others
}

func (s *Step) needsAny(steps []*Step) bool {
	return slices.ContainsFunc(s.needs, func(need *Step) bool { return slices.Contains(steps, need) })
}

// restsOn reports whether the step needs the other, directly or through further ones.
func (s *Step) restsOn(other *Step) bool {
	return slices.ContainsFunc(s.needs, func(need *Step) bool { return need == other || need.restsOn(other) })
}
