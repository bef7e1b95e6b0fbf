package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
)

// comparedOpenings is how far ahead two windows are compared.
const comparedOpenings = 60

// Loosens returns a sentence for each safeguard of the earlier policy that this one weakens.
func (p *Policy) Loosens(before *Policy, now time.Time) (sentences []string) {
	names := p.weakened(before)
	if p.Window != nil && before.Window != nil && p.Window.exceeds(before.Window, now) {
		names = append(names, api.AnnotationWindow)
	}
	if slices.ContainsFunc(before.freezes, func(frozen span) bool { return !p.covers(frozen, now) }) {
		names = append(names, api.AnnotationFreeze)
	}
	if p.Trust == TrustApprovals && before.Trust != TrustApprovals {
		names = append(names, api.AnnotationTrustRancher)
	}
	for _, name := range names {
		sentences = append(sentences, fmt.Sprintf("this loosens the safeguard %s, from %s to %s",
			strings.TrimPrefix(name, api.AnnotationPrefix), before.choice(name).Value, p.choice(name).Value))
	}
	return sentences
}

// weakened returns the safeguards that are weaker than before at any time.
func (p *Policy) weakened(before *Policy) (names []string) {
	tighter := []Deletion{DeletionDelete, DeletionOrphan, DeletionProtect}
	for name, weaker := range map[string]bool{
		api.AnnotationApproval:   before.NeedsApproval && !p.NeedsApproval || before.OtherPerson && !p.OtherPerson,
		api.AnnotationSafeguards: before.Strict && !p.Strict,
		api.AnnotationWindow:     before.Window != nil && p.Window == nil,
		api.AnnotationPreflight:  p.NoChecks && !before.NoChecks,
		api.AnnotationDeletion:   slices.Index(tighter, p.Deletion) < slices.Index(tighter, before.Deletion),
	} {
		if weaker {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// exceeds reports whether the window is open at a time when the other is closed.
func (w *Window) exceeds(other *Window, now time.Time) bool {
	for range comparedOpenings {
		start, end := w.Next(now)
		if start.After(now) {
			now = start
		}
		otherStart, otherEnd := other.Next(now)
		if otherStart.After(now) {
			return true
		}
		now = slices.MinFunc([]time.Time{end, otherEnd}, time.Time.Compare)
	}
	return false
}

// covers reports whether the policy is frozen for all that is left of a span.
func (p *Policy) covers(frozen span, now time.Time) bool {
	for at := slices.MaxFunc([]time.Time{frozen.start, now}, time.Time.Compare); at.Before(frozen.end); at = p.thaw(at) {
		if !p.Frozen(at) {
			return false
		}
	}
	return true
}
