package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// Kind says what an annotation is for.
type Kind string

// The kinds of annotation. The first two have a default, which a flag of the worker can change.
const (
	// KindPolicy says how a cluster is changed.
	KindPolicy Kind = "policy"
	// KindSafeguard is a policy that Rancher's cluster cannot weaken. Previews and the chart watch over its loosening.
	KindSafeguard Kind = "safeguard"
	// KindControl counts for as long as it is there.
	KindControl Kind = "control"
	// KindRequest is about one occasion, and so has no earlier value worth going back to.
	KindRequest Kind = "request"
)

// Annotation is a row of [Annotations].
type Annotation struct {
	Name string
	Kind Kind
	// IsEdit says that the annotation, like the spec, chooses what is done in Azure.
	// Whoever changes it is an editor of the update.
	IsEdit bool
	// NotOnRancher says that the annotation is ignored on Rancher's cluster.
	NotOnRancher bool
	// Values lists the words or forms that are accepted, a policy's built-in default first. Nil accepts any text.
	Values []string
	// Pattern lets Helm refuse a mistyped default where Values are forms.
	Pattern string
	// Ranking lists a safeguard's words from the weakest to the strictest.
	Ranking []string
	Help    string
	// Trigger is what the history says of a run that a change has started. A policy needs none.
	Trigger string

	// set stores one of Values, or any text. A value with a syntax has parse instead.
	set   func(p *Policy, value string)
	parse func(p *Policy, value string) error
	// override returns what is in force where the config has a value. Without it, that value is.
	override func(fallback, own Choice) Choice
	// inherit takes a value from Rancher's cluster. Without it, [replaceDefault] does.
	inherit inheritance
	// loosens compares a safeguard that has no Ranking.
	loosens func(p, before *Policy, now time.Time) bool
}

// Lookup returns the row of that name, or nil.
func Lookup(name string) *Annotation {
	return collect.Find(Annotations, func(a Annotation) bool { return a.Name == name })
}

// Policies holds the rows that have a default.
var Policies = slices.DeleteFunc(slices.Clone(Annotations), func(a Annotation) bool {
	return a.Kind != KindPolicy && a.Kind != KindSafeguard
})

// Lists of the annotations' names.
var (
	// Names has all that people may set.
	Names = collect.Map(Annotations, func(a Annotation) string { return a.Name })
	// Edits has those that are edits.
	Edits = slices.DeleteFunc(slices.Clone(Names), func(name string) bool { return !Lookup(name).IsEdit })
	// Settable has the short names of those that aksflow set --policy and a rollout can change.
	Settable = append(collect.Map(Policies, Annotation.ShortName), Lookup(api.AnnotationPower).ShortName())
)

// IsRequest reports whether the annotation of that name is of [KindRequest].
func IsRequest(name string) bool {
	a := Lookup(name)
	return a != nil && a.Kind == KindRequest
}

// ShortName returns the name without its prefix, as flags and the chart have it.
func (a Annotation) ShortName() string { return strings.TrimPrefix(a.Name, api.AnnotationPrefix) }

// Default returns a policy's built-in value.
func (a Annotation) Default() string { return a.Values[0] }

// Check says what is wrong with a value.
func (a Annotation) Check(value string) error { return a.apply(new(Policy), strings.TrimSpace(value)) }

func (a Annotation) apply(p *Policy, value string) error {
	switch word := strings.ToLower(value); {
	case a.parse != nil:
		return a.parse(p, value)
	case a.Values == nil:
		a.set(p, value)
	case slices.Contains(a.Values, word):
		a.set(p, word)
	default:
		a.set(p, "") // So that a mistyped approval, for one, does not read as none.
		return fmt.Errorf("%q is not one of %s", value, strings.Join(a.Values, ", "))
	}
	return nil
}

// ranksBelow reports whether one word of a safeguard is weaker than another.
func (a Annotation) ranksBelow(value, other string) bool {
	return slices.Index(a.Ranking, strings.ToLower(value)) < slices.Index(a.Ranking, strings.ToLower(other))
}

// Controls returns the annotations that people address to aksflow.
func Controls(annotations map[string]string) map[string]string {
	controls := map[string]string{}
	for name, value := range annotations {
		if strings.HasPrefix(strings.ToLower(name), api.AnnotationPrefix) && name != api.AnnotationRecord {
			controls[name] = value
		}
	}
	return controls
}

// Mistakes returns the names of the annotations that cannot be read.
func Mistakes(annotations map[string]string) []string {
	return collect.Filter(collect.Keys(Controls(annotations)), func(name string) bool {
		a := Lookup(name)
		return a == nil || a.Check(annotations[name]) != nil
	})
}
