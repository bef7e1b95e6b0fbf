package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/text"
)

// Source is where a policy's value comes from. Each wins over those before it.
type Source string

// The sources.
const (
	FromBuiltIn Source = "built-in default"
	FromFlag    Source = "worker's default"
	FromRancher Source = "Rancher's cluster"
	FromConfig  Source = "config"
)

// Choice is the value in force for one annotation.
type Choice struct {
	Annotation string `json:"annotation"`
	Value      string `json:"value"`
	Source     Source `json:"source"`
}

// overriddenBy returns what is in force where the config has a value of its own. Adding a safeguard lifts none.
func (c Choice) overriddenBy(own Choice) Choice {
	switch {
	case own.Annotation == api.AnnotationFreeze && !strings.EqualFold(own.Value, NoFreeze):
		own.Value = AddFreeze(c.Value, own.Value)
	case own.Annotation == api.AnnotationApproval && strings.EqualFold(own.Value, required) &&
		strings.EqualFold(c.Value, otherPerson):
		return c
	}
	return own
}

// Sources holds all that has a say in a cluster's policy.
type Sources struct {
	Defaults Defaults
	// Rancher holds the annotations of Rancher's cluster, and is nil if the config has none.
	Rancher map[string]string
	Config  map[string]string
}

// inRancher parts a request on the config from the same request on Rancher's cluster.
const inRancher = "\nRancher: "

// Parse is [Sources.Policy] for a config that Rancher does not own.
func Parse(annotations map[string]string, defaults Defaults) (Policy, error) {
	return Sources{Defaults: defaults, Config: annotations}.Policy()
}

// Policy returns the policy in force. A name or value that it does not know is an
// error, since a mistyped safeguard would otherwise be silently off. The policy
// then has only what could be read, and nothing may be written to Azure under it.
func (s Sources) Policy() (Policy, error) {
	choices := map[string]Choice{}
	for _, setting := range Settings {
		choices[setting.Annotation] = Choice{setting.Annotation, setting.Values[0], FromBuiltIn}
	}
	for name, value := range s.Defaults {
		choices[name] = Choice{name, value, FromFlag}
	}
	for name, value := range Controls(s.Config) {
		choices[name] = choices[name].overriddenBy(Choice{name, strings.TrimSpace(value), FromConfig})
	}

	var p Policy
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		if err := p.apply(name, strings.TrimSpace(choices[name].Value)); err != nil {
			problems = append(problems, fmt.Sprintf("annotation %s: %v", name, err))
		}
	}
	p.followsRancher = s.Rancher != nil && p.Trust != TrustNone
	inherited := Controls(s.Rancher)
	for _, name := range slices.Sorted(maps.Keys(inherited)) {
		value := strings.TrimSpace(inherited[name])
		switch whyNot, err := p.inherit(name, value, choices[name]); {
		case err != nil:
			problems = append(problems, fmt.Sprintf("annotation %s on the cluster in Rancher: %v", name, err))
		case whyNot != "":
			p.Ignored = append(p.Ignored, fmt.Sprintf("the annotation %s=%s on the cluster in Rancher is ignored: %s",
				name, text.Clip(value, 80), text.Clip(whyNot, 200)))
		case name == api.AnnotationFreeze && choices[name].Source == FromConfig:
			choices[name] = Choice{name, AddFreeze(choices[name].Value, value), FromConfig}
		case name == api.AnnotationFreeze:
			choices[name] = Choice{name, AddFreeze(choices[name].Value, value), FromRancher}
		case choices[name].Source != FromConfig, name == api.AnnotationApproval &&
			!strings.EqualFold(value, choices[name].Value):
			choices[name] = Choice{name, value, FromRancher}
		}
	}

	for _, setting := range Settings {
		p.InForce = append(p.InForce, choices[setting.Annotation])
	}
	if p.Paused {
		p.InForce = append(p.InForce, choices[api.AnnotationPaused])
	}
	if len(p.Power) > 0 {
		p.InForce = append(p.InForce, choices[api.AnnotationPower])
	}
	if problems != nil {
		return p, errors.New(strings.Join(problems, "; "))
	}
	return p, nil
}

// inherit applies an annotation of Rancher's cluster, or says why not. Whoever owns
// that cluster may tighten a safeguard, and may neither loosen one nor give the approval that one asks for.
func (p *Policy) inherit(name, value string, current Choice) (whyNot string, err error) {
	switch {
	case p.Trust == TrustNone:
		return api.AnnotationTrustRancher + " is none", nil
	case name == api.AnnotationTrustRancher:
		return "only the config or the worker's default can say that", nil
	case name == api.AnnotationApprove && !p.TakesApprovalsInRancher():
		return "under a policy that asks for approval, one counts there only if " + api.AnnotationTrustRancher +
			" is approvals", nil
	case name == api.AnnotationApprove && p.Trust != TrustApprovals: // It must not lift a window or a freeze.
		return "", p.apply(name, strings.TrimSuffix(ApprovalOf(value), NowSuffix))
	case name == api.AnnotationApprove, name == api.AnnotationRollback, name == api.AnnotationRequest:
		return "", p.apply(name, value)
	case name == api.AnnotationRetry:
		p.Retry += inRancher + value
		return "", nil
	case name == api.AnnotationAbort:
		p.Abort += inRancher + value
		return "", nil
	case name == api.AnnotationNodeImage:
		p.NodeImage += inRancher + value
		return "", nil
	case name == api.AnnotationApproval && p.NeedsApproval && strings.EqualFold(value, otherPerson):
		// Anybody may set required on the config, so that must not be a way around this.
		return "", p.apply(name, value)
	case current.Source == FromConfig && strings.EqualFold(current.Value, value):
		return "", nil
	case name == api.AnnotationFreeze && len(p.freezes) > 0: // Freezes add up.
	case current.Source == FromConfig:
		return "the config has its own value, " + current.Value, nil
	}

	next := *p
	if err := next.apply(name, value); err != nil {
		return "", err
	}
	if name == api.AnnotationWindow && p.Window != nil && next.Window != nil {
		if next.Window = next.Window.within(p.Window); next.Window == nil {
			return "it is never open together with the worker's default window, " + current.Value, nil
		}
	}
	if name == api.AnnotationFreeze {
		next.freezes = slices.Concat(p.freezes, next.freezes)
	}
	if len(next.weakened(p)) > 0 {
		return "it would loosen the worker's default, " + current.Value, nil
	}
	*p = next
	return "", nil
}

// TakesApprovalsInRancher reports whether an approval on Rancher's cluster counts. Where no policy
// asks for one, it only guards against a mistake, which the cluster's owner may overrule.
func (p *Policy) TakesApprovalsInRancher() bool {
	return p.followsRancher && (p.Trust == TrustApprovals || !p.NeedsApproval)
}

// Source returns where the policy, the pause or the power of that name comes from, or "".
func (p *Policy) Source(annotation string) Source { return p.choice(annotation).Source }

func (p *Policy) choice(annotation string) Choice {
	if i := slices.IndexFunc(p.InForce, func(c Choice) bool { return c.Annotation == annotation }); i >= 0 {
		return p.InForce[i]
	}
	return Choice{}
}

// HowToSet tells a person how to give an annotation a value, on the object where that takes effect.
func (p *Policy) HowToSet(annotation, value string) string {
	if p.followsRancher && p.Source(annotation) != FromConfig {
		return HowToSetInRancher(annotation, value)
	}
	return fmt.Sprintf("set the annotation %s to %s on the config", annotation, value)
}

// HowToSetInRancher tells a person how to give an annotation a value in Rancher's form.
func HowToSetInRancher(annotation, value string) string {
	return fmt.Sprintf("set the annotation %s to %s on the cluster in Rancher, under Labels & Annotations",
		annotation, value)
}
