package edit

import (
	"maps"
	"slices"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/policy"
)

// loosened returns a sentence for each safeguard in force that an edit of the config weakens.
func loosened(before, after *configs.Config) []string {
	was, is := before.Policy(), after.Policy()
	sentences := is.Loosens(&was, time.Now())
	if before.Record.Protected && !after.Record.Protected && was.Deletion != policy.DeletionProtect {
		sentences = append(sentences, "this lifts the protection against deletion, which has outlasted its annotation")
	}
	if was.Paused && !is.Paused && was.Trust != is.Trust {
		sentences = append(sentences, "this ends the pause that is set on the cluster in Rancher")
	}
	return sentences
}

// stages returns the state after each write. Where a change takes two objects, every stage is at least as well
// guarded as the one before it until the spec has the edit, so a change that is cut short has loosened nothing.
func (p *Proposal) stages() []state {
	if p.config.Cluster == nil || p.after.equal(p.before) {
		return []state{p.after}
	}
	edited := p.withoutLoosening()
	guardedInRancher := p.before.clone()
	for _, a := range policy.Annotations {
		if !a.IsEdit {
			guardedInRancher.onRancher.set(a.Name, edited.onRancher.get(a.Name))
		}
	}
	return slices.CompactFunc([]state{
		p.before,
		guardedInRancher,
		// The spec's edit may need the config's settings, or its leave to rotate.
		{Spec: p.before.Spec, onConfig: edited.onConfig, onRancher: guardedInRancher.onRancher},
		edited,
		// Rancher's cluster comes first, or the config would inherit a value that is about to go.
		{Spec: p.after.Spec, onConfig: edited.onConfig, onRancher: p.after.onRancher},
		p.after,
	}, state.equal)[1:]
}

// withoutLoosening returns the edited state, but with the earlier value of each annotation that would loosen.
func (p *Proposal) withoutLoosening() state {
	kept := state{Spec: p.after.Spec, onConfig: p.before.onConfig, onRancher: p.before.onRancher}
	for _, name := range slices.Sorted(maps.Keys(p.before.patchTo(p.after))) {
		next := kept.clone()
		next.onConfig.set(name, p.after.onConfig.get(name))
		next.onRancher.set(name, p.after.onRancher.get(name))
		// A window that moves is both wider and narrower. If it is closed now, the edit must not get in before it.
		if !p.loosens(kept, next) || name == api.AnnotationWindow && p.isOpen(kept) && !p.isOpen(next) {
			kept = next
		}
	}
	return kept
}

func (p *Proposal) loosens(from, to state) bool {
	return len(loosened(p.configAt(from), p.configAt(to))) > 0
}

func (p *Proposal) isOpen(s state) bool {
	pol, now := p.configAt(s).Policy(), time.Now()
	return !pol.Next(now).Start.After(now)
}
