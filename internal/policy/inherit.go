package policy

import (
	"strings"

	"github.com/aksflow/aksflow/api"
)

// An inheritance applies the value that Rancher's cluster offers, and returns the choice that is then in force.
// Whoever owns that cluster may tighten a safeguard, and may neither loosen one nor give the approval that one
// asks for. After an error, the caller discards the policy.
type inheritance func(a *Annotation, p *Policy, current, offered Choice) (Choice, error)

// ignoredError says why a value on Rancher's cluster does not count. Unlike a mistake, it holds up nothing.
type ignoredError string

func (why ignoredError) Error() string { return string(why) }

func wouldLoosen(current Choice) error {
	return ignoredError("it would loosen the worker's default, " + current.Value)
}

// replaceDefault yields to the config's value, and to a stricter default.
func replaceDefault(a *Annotation, p *Policy, current, offered Choice) (Choice, error) {
	if current.Source == FromConfig {
		if strings.EqualFold(current.Value, offered.Value) {
			return current, nil
		}
		return current, ignoredError("the config has its own value, " + current.Value)
	}
	err := a.apply(p, offered.Value)
	if err == nil && a.ranksBelow(offered.Value, current.Value) {
		err = wouldLoosen(current)
	}
	return offered, err
}

// addEntries lets the entries of both objects count.
func addEntries(a *Annotation, p *Policy, current, offered Choice) (Choice, error) {
	return current, a.apply(p, offered.Value)
}

// addRequest keeps the values of both objects, so that [Renewed] sees a change to either.
func addRequest(a *Annotation, p *Policy, current, offered Choice) (Choice, error) {
	return current, a.apply(p, inRancher+offered.Value)
}

// addApproval takes an approval where one counts. Only a trusted one may lift a window or a freeze.
func addApproval(a *Annotation, p *Policy, current, offered Choice) (Choice, error) {
	if !p.TakesApprovalsInRancher() {
		return current, ignoredError("under a policy that asks for approval, one counts there only if " +
			api.AnnotationTrustRancher + " is approvals")
	}
	if p.Trust != TrustApprovals {
		offered.Value = strings.ReplaceAll(ApprovalOf(offered.Value), NowSuffix, "")
	}
	return addEntries(a, p, current, offered)
}

// inheritOtherPerson wins over required on the config too, since anybody may set that.
func inheritOtherPerson(a *Annotation, p *Policy, current, offered Choice) (Choice, error) {
	if p.NeedsApproval && !p.OtherPerson && strings.EqualFold(offered.Value, otherPerson) {
		return offered, a.apply(p, offered.Value)
	}
	return replaceDefault(a, p, current, offered)
}

// narrowWindow opens the offered window only while the default one is open.
func narrowWindow(a *Annotation, p *Policy, current, offered Choice) (Choice, error) {
	outer := p.Window
	choice, err := replaceDefault(a, p, current, offered)
	if err != nil || outer == nil || current.Source == FromConfig {
		return choice, err
	}
	if p.Window == nil {
		return current, wouldLoosen(current)
	}
	p.Window = p.Window.within(outer)
	if p.Window == nil {
		return current, ignoredError("it is never open together with the worker's default window, " + current.Value)
	}
	return offered, nil
}

// inheritFreezes adds the offered dates to those in force.
func inheritFreezes(a *Annotation, p *Policy, current, offered Choice) (Choice, error) {
	if len(p.freezes) == 0 {
		return replaceDefault(a, p, current, offered)
	}
	current.Value = AddFreeze(current.Value, offered.Value)
	if current.Source != FromConfig {
		current.Source = FromRancher
	}
	return addEntries(a, p, current, offered)
}

// mergeSettings lets the settings of both objects count. Where both set a key, the config's wins.
func mergeSettings(a *Annotation, p *Policy, current, offered Choice) (Choice, error) {
	own := p.Settings
	err := a.apply(p, offered.Value)
	p.Settings = p.Settings.Under(own)
	return current, err
}
