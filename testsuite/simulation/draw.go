package simulation

import (
	"math/rand/v2"
	"slices"
	"time"
)

// minEvents is the fewest in a story that is drawn.
const minEvents = 32

// aWhile is long enough for most updates.
const aWhile = time.Minute

var (
	// midway falls between two requests of a run, or inside one of its first operations.
	midway = []time.Duration{
		2 * time.Millisecond, 5 * time.Millisecond, 9 * time.Millisecond, 16 * time.Millisecond,
		time.Second, 2 * time.Second, operationTime + 2*time.Second, 2*operationTime + 3*time.Second,
	}
	pauses = slices.Concat(
		slices.Repeat(slices.Concat(midway, []time.Duration{0, 0, aWhile, aWhile, aWhile}), 5),
		[]time.Duration{20 * time.Minute, 3 * time.Hour},
	)
)

// Faults sit where something comes just before or during a risky change. By chance alone that would be rare.
var (
	preludes = []string{
		"fail", "fail", "fail", "preempt", "policy", "policy", "defaults", "hang", "portal-scale", "portal-add-pool",
		"portal-upgrade", "portal-ranges", "edit-autoscaling", "new-image", "power", "lose-answer",
	}
	riskyChanges = []string{
		"edit-version", "edit-version", "edit-size", "edit-size", "set", "set", "set", "drop-pool", "start-rollout",
		"edit-ranges", "portal-upgrade", "replace-pool", "force", "renew",
	}
	interruptions = []string{
		"fail", "policy", "defaults", "portal-scale", "portal-scale", "autoscale", "refresh", "edit-tag", "retry", "abort",
		"roll-back", "roll-back", "apply-old-file", "pause", "kill-worker", "end-run", "approve", "paste-undo",
		"steer-rollout", "undo-rollout", "undo", "undo", "edit-count",
	}
)

// Draw returns the story of a seed. Each story has only some kinds of event, so that those meet each other often.
func Draw(seed uint64) Story {
	random := rand.New(rand.NewPCG(seed, 0))
	s := Story{Seed: seed, Rancher: random.IntN(2) == 0}
	add := func(k *kind, cluster string, then ...time.Duration) {
		e := Event{Kind: k.name, Cluster: cluster, Then: pick(random, then)}
		for _, choices := range k.words {
			e.Words = append(e.Words, pick(random, choices))
		}
		if k.name == daysPass {
			e.Then = pick(random, []time.Duration{9 * time.Hour, 26 * time.Hour})
		}
		s.Events = append(s.Events, e)
	}
	oneKind := func(names []string) *kind { return kindNamed(pick(random, names)) }

	names := clusterNames[:pick(random, []int{1, 1, 1, 2, 2, 3})]
	for _, name := range names {
		add(oneKind(origins), name, aWhile, aWhile, aWhile, time.Second, 0)
	}
	var chosen []*kind
	for i, k := range kinds {
		if k.share != apart && random.IntN(100) < k.share {
			chosen = append(chosen, slices.Repeat([]*kind{&kinds[i]}, k.weight)...)
		}
	}
	for len(s.Events) < minEvents {
		cluster := pick(random, names)
		if random.IntN(5) > 0 {
			add(pick(random, chosen), cluster, pauses...)
			continue
		}
		add(oneKind(preludes), cluster, 0, aWhile)
		add(oneKind(riskyChanges), cluster, append(slices.Clone(midway), aWhile, aWhile)...)
		add(oneKind(interruptions), cluster, 0, time.Second, aWhile, aWhile)
	}
	// Earlier, a deletion would leave the other events nothing to happen to.
	if random.IntN(4) == 0 {
		add(kindNamed("policy"), names[0], 0, aWhile)
		add(kindNamed("delete"), names[0], pauses...)
		add(oneKind(interruptions), names[0], aWhile)
	}
	if random.IntN(6) == 0 { // A Standard acts only when the watch looks.
		events := s.Events
		s.Events = nil
		for i, e := range events {
			s.Events = append(s.Events, e)
			if i == len(names)-1 {
				add(kindNamed(declare), e.Cluster, 0)
			}
			if i >= len(names)-1 && random.IntN(4) == 0 {
				add(kindNamed("watch"), names[0], pauses...)
			}
		}
	} else if random.IntN(6) == 0 { // A merge in Git, and its release.
		for _, name := range names {
			s.Events = append(s.Events, Event{Kind: "policy", Cluster: name, Words: []string{"config", "approval=required"}})
			add(oneKind(riskyChanges), name, 0, aWhile)
		}
		add(kindNamed(releaseHeld), names[0], pauses...)
		for range 4 {
			add(oneKind(slices.Concat(interruptions, riskyChanges)), pick(random, names), pauses...)
		}
	}
	return s
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }
