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
	for _, a := range Policies {
		from, to := before.choice(a.Name).Value, p.choice(a.Name).Value
		if a.ranksBelow(to, from) || a.loosens != nil && a.loosens(p, before, now) {
			sentences = append(sentences,
				fmt.Sprintf("this loosens the safeguard %s, from %s to %s", a.ShortName(), from, to))
		}
	}
	slices.Sort(sentences)
	return sentences
}

// widensWindow reports whether the window is open at a time when the earlier one is closed.
func widensWindow(p, before *Policy, now time.Time) bool {
	if p.Window == nil || before.Window == nil {
		return before.Window != nil
	}
	for range comparedOpenings {
		start, end := p.Window.Next(now)
		now = later(start, now)
		oldStart, oldEnd := before.Window.Next(now)
		if oldStart.After(now) {
			return true
		}
		now = earlier(end, oldEnd)
	}
	return false
}

// liftsFreeze reports whether a time that is still to come is no longer frozen.
func liftsFreeze(p, before *Policy, now time.Time) bool {
	for _, frozen := range before.freezes {
		for at := later(frozen.start, now); at.Before(frozen.end); at = p.thaw(at) {
			if !p.Frozen(at) {
				return true
			}
		}
	}
	return false
}

// Exceeds reports whether a policy's value does all that another does, and more.
func Exceeds(annotation, value, other string) bool {
	return annotation == api.AnnotationApproval && strings.EqualFold(value, otherPerson) &&
		strings.EqualFold(other, required)
}
