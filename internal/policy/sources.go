package policy

import (
	"errors"
	"fmt"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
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

// Defaults holds process-wide values by annotation name.
type Defaults map[string]string

// Sources holds all that has a say in a cluster's policy.
type Sources struct {
	Defaults Defaults
	// Rancher holds the annotations of Rancher's cluster, and is nil if the config has none.
	Rancher map[string]string
	Config  map[string]string
}

var errUnknownName = errors.New("unknown name; the names are " + strings.Join(Names, ", "))

// Parse is [Sources.Policy] for a config that Rancher does not own.
func Parse(annotations map[string]string, defaults Defaults) (Policy, error) {
	return Sources{Defaults: defaults, Config: annotations}.Policy()
}

// Policy returns the policy in force. A name or value that it does not know is an
// error, since a mistyped safeguard would otherwise be silently off. The policy
// then has only what could be read, and nothing may be written to Azure under it.
func (s Sources) Policy() (Policy, error) {
	var p Policy
	var problems []string
	choices := s.withoutRancher()
	for _, name := range collect.Keys(choices) {
		err := errUnknownName
		if a := Lookup(name); a != nil {
			err = a.apply(&p, strings.TrimSpace(choices[name].Value))
		}
		if err != nil {
			problems = append(problems, fmt.Sprintf("annotation %s: %v", name, err))
		}
	}

	p.ownedByRancher = s.Rancher != nil
	p.followsRancher = s.Rancher != nil && p.Trust != TrustNone
	for _, name := range collect.Keys(Controls(s.Rancher)) {
		offered := Choice{name, strings.TrimSpace(s.Rancher[name]), FromRancher}
		next := p
		choice, err := next.inherit(choices[name], offered)
		if why, ignored := errors.AsType[ignoredError](err); ignored {
			p.Ignored = append(p.Ignored, fmt.Sprintf("the annotation %s=%s on the cluster in Rancher is ignored: %s",
				name, text.Clip(offered.Value, 80), text.Clip(string(why), 200)))
		} else if err != nil {
			problems = append(problems, fmt.Sprintf("annotation %s on the cluster in Rancher: %v", name, err))
		} else {
			p = next
			choices[name] = choice
		}
	}

	for _, a := range Policies {
		p.InForce = append(p.InForce, choices[a.Name])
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

// withoutRancher lays the config's annotations over the defaults.
func (s Sources) withoutRancher() map[string]Choice {
	choices := map[string]Choice{}
	for _, a := range Policies {
		choices[a.Name] = Choice{a.Name, a.Default(), FromBuiltIn}
	}
	for name, value := range s.Defaults {
		choices[name] = Choice{name, value, FromFlag}
	}
	for name, value := range Controls(s.Config) {
		own := Choice{name, strings.TrimSpace(value), FromConfig}
		if a := Lookup(name); a != nil && a.override != nil {
			own = a.override(choices[name], own)
		}
		choices[name] = own
	}
	return choices
}

// keepOtherPerson keeps required on the config from weakening a default of other-person.
func keepOtherPerson(fallback, own Choice) Choice {
	if strings.EqualFold(own.Value, required) && strings.EqualFold(fallback.Value, otherPerson) {
		return fallback
	}
	return own
}

// keepFreezes adds the config's dates to the default's.
func keepFreezes(fallback, own Choice) Choice {
	if !isNoFreeze(own.Value) {
		own.Value = AddFreeze(fallback.Value, own.Value)
	}
	return own
}

// inherit is the [inheritance] for any name.
func (p *Policy) inherit(current, offered Choice) (Choice, error) {
	switch a := Lookup(offered.Annotation); {
	case p.Trust == TrustNone:
		return current, ignoredError(api.AnnotationTrustRancher + " is none")
	case a == nil:
		return current, errUnknownName
	case a.NotOnRancher:
		return current, ignoredError("only the config or the worker's default can say that")
	case a.inherit != nil:
		return a.inherit(a, p, current, offered)
	default:
		return replaceDefault(a, p, current, offered)
	}
}
