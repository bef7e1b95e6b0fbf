package standard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/text"
)

// The reasons of a Standard's conditions, beside the standings.
const (
	// ReasonMistake says that the spec has one, so nothing is judged.
	ReasonMistake = "Mistake"
	reasonPerson  = "NeedsPerson"
)

const maxMessage = 2000

// Status returns the Standard's next status.
func (r *Report) Status() v1alpha1.StandardStatus {
	last := &r.Standard.Status
	s := v1alpha1.StandardStatus{
		Tally: r.tally(), Clusters: r.named(), Groups: r.groups(), Judged: Digest(r.Standard), Rollouts: r.history,
		News: last.News, ObservedGeneration: r.Standard.Generation, Conditions: slices.Clone(last.Conditions),
	}
	need := r.needOfPerson()
	s.Message = text.Clip(text.Plain(r.message(&s.Tally, need)), maxMessage)
	reason, ready := "Unmet", s.Unmet+s.Unknown == 0
	switch {
	case r.Mistakes != nil:
		reason = ReasonMistake
	case need != "":
		reason = reasonPerson
	case s.Total == 0:
		reason = "NoClusters"
	case ready && s.Pending > 0:
		reason = "Pending"
	case ready:
		reason = "Met"
	}
	stalled := reason == ReasonMistake || reason == reasonPerson
	if news := r.news(&s, stalled); news != "" {
		s.News = &v1alpha1.News{Time: metav1.NewTime(r.Now).Rfc3339Copy(), Message: text.Clip(news, maxMessage)}
	}
	for _, c := range []struct {
		name  string
		holds bool
	}{{api.ConditionReady, ready && !stalled}, {api.ConditionStalled, stalled}} {
		meta.SetStatusCondition(&s.Conditions, metav1.Condition{
			Type: c.name, Status: map[bool]metav1.ConditionStatus{
				true:  metav1.ConditionTrue,
				false: metav1.ConditionFalse,
			}[c.holds],
			Reason: reason, Message: s.Message, ObservedGeneration: s.ObservedGeneration,
			LastTransitionTime: metav1.NewTime(r.Now).Rfc3339Copy(),
		})
	}
	return s
}

// HasMistake reports whether the status says that the spec has one.
func HasMistake(s *v1alpha1.Standard) bool {
	return cmp.Or(meta.FindStatusCondition(s.Status.Conditions, api.ConditionStalled), &metav1.Condition{}).Reason ==
		ReasonMistake
}

func (r *Report) tally() (t v1alpha1.Tally) {
	counts := map[v1alpha1.Standing]*int{
		v1alpha1.Met: &t.Met, v1alpha1.Pending: &t.Pending, v1alpha1.Exempt: &t.Exempt, v1alpha1.Unknown: &t.Unknown,
	}
	for _, c := range r.rows {
		*cmp.Or(counts[c.State], &t.Unmet)++
	}
	t.Total = len(r.rows)
	return t
}

// DescribeTally is a sentence without its full stop.
func DescribeTally(t *v1alpha1.Tally) string {
	if t.Total == 0 {
		return "It selects no cluster"
	}
	sentence := fmt.Sprintf("It is met by %d of %s", t.Met, text.Count(t.Total, "cluster"))
	var others []string
	for word, n := range map[string]int{"pending": t.Pending, "exempt": t.Exempt, "unknown": t.Unknown} {
		if n > 0 {
			others = append(others, fmt.Sprintf("%s: %d", word, n))
		}
	}
	if others != nil {
		sentence += " (" + strings.Join(collect.Union(others), ", ") + ")"
	}
	return sentence
}

func (r *Report) message(t *v1alpha1.Tally, need string) string {
	if r.Mistakes != nil {
		return "Nothing is judged, because of a mistake in " + strings.Join(r.Mistakes, "; and in ")
	}
	sentences := []string{DescribeTally(t), r.outlook(t), need}
	if t.Total == 0 {
		sentences[0] += " in the namespace " + r.Standard.Namespace
	}
	if r.Standard.Spec.Suspend {
		sentences = slices.Insert(sentences, 1, "It is suspended")
	}
	for _, e := range r.Standard.Spec.Exemptions {
		if Lasts(e, r.Now) && !slices.ContainsFunc(r.rows, func(c row) bool { return Covers(e, c.Names) }) {
			sentences = append(sentences, "An exemption names "+e.Cluster+", which is none of its clusters")
		}
	}
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), ". ")
}

// outlook says what will be done about the clusters that do not meet it.
func (r *Report) outlook(t *v1alpha1.Tally) string {
	switch spec, open, opens := &r.Standard.Spec, r.Open(), opening(r.Standard, r.Now); {
	case open != "":
		return "Rollout " + open + " is open" + r.waitOf(open)
	case spec.Suspend, t.Unmet == 0:
		return ""
	case spec.Schedule == "":
		return "It has no schedule, so it only reports"
	case !slices.ContainsFunc(r.rows, func(c row) bool { return c.due(false) }):
		return "No rollout can take the others now"
	case opens.After(r.Now):
		return "The next rollout can start " + policy.When(opens)
	}
	return "A rollout is about to start"
}

// waitOf adds a sentence if that rollout waits, as it may for an approval that no stage has asked for.
func (r *Report) waitOf(name string) string {
	for _, open := range r.Rollouts {
		if open.Name == name && open.Status.Phase == v1alpha1.Waiting {
			return ". " + open.Status.Message
		}
	}
	return ""
}

// needOfPerson says what will not pass by itself, or is empty.
func (r *Report) needOfPerson() string {
	halted := func(entry v1alpha1.StandardRollout) bool { return entry.Phase == v1alpha1.Halted }
	if entry := collect.Find(r.history, halted); entry != nil {
		return "It has halted, and aksflow rollout status " + entry.Name + " says why"
	}
	for i := range r.rows {
		c := &r.rows[i]
		if stopped := r.whyStopped(c); c.State == v1alpha1.Unmet && stopped != "" && r.Standard.Spec.Schedule != "" {
			return "The " + stopped
		} else if c.State == v1alpha1.Conflicting || c.State == v1alpha1.Contested {
			return "In " + c.Title() + ", " + c.Why
		}
	}
	return ""
}

// news says what people should hear of, or is empty.
func (r *Report) news(next *v1alpha1.StandardStatus, stalled bool) string {
	last := &r.Standard.Status
	fallen := collect.Filter(r.rows, func(c row) bool { return c.State.Misses() && !c.last.State.Misses() })
	// A cluster that could not be read for a while has not fallen behind anew.
	fallen = slices.DeleteFunc(fallen, func(c row) bool { return c.last.State == v1alpha1.Unknown && last.Unmet > 0 })
	switch {
	case stalled && !meta.IsStatusConditionTrue(last.Conditions, api.ConditionStalled):
		return next.Message
	case len(fallen) > 0:
		titles := collect.Map(fallen, func(c row) string { return c.Title() })
		return fmt.Sprintf("It is not met by %s. In %s, %s. %s", text.List(titles, 5), titles[0], fallen[0].Why,
			next.Message)
	case last.Unmet > 0 && next.Unmet+next.Unknown == 0 && r.Mistakes == nil:
		return next.Message
	}
	return ""
}
