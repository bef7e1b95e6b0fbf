package standard

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/rollout"
)

// keptRollouts is how many of a Standard's rollouts stay once they are over.
// Its status has listedRollouts of them.
const keptRollouts, listedRollouts = 20, 5

// numberOf returns the number that ends the name of a Standard's rollout, or 0 for any other name.
func numberOf(s *v1alpha1.Standard, name string) int {
	digits, ours := strings.CutPrefix(name, s.Name+"-")
	if n, err := strconv.Atoi(digits); ours && err == nil && n < 1_000_000 {
		return max(n, 0)
	}
	return 0
}

// RolloutsOf returns those that the Standard has started, the oldest first.
func RolloutsOf(s *v1alpha1.Standard, all []v1alpha1.Rollout) []v1alpha1.Rollout {
	own := collect.Filter(all, func(r v1alpha1.Rollout) bool {
		return r.Spec.Standard != nil && r.Spec.Standard.Name == s.Name && r.Namespace == s.Namespace
	})
	slices.SortStableFunc(own, func(a, b v1alpha1.Rollout) int { return numberOf(s, a.Name) - numberOf(s, b.Name) })
	return own
}

// historyOf brings the status's list up to date. That outlasts the Rollouts, so that deleting one lifts no stop.
func historyOf(s *v1alpha1.Standard, all []v1alpha1.Rollout) []v1alpha1.StandardRollout {
	own := RolloutsOf(s, all)
	history := collect.Map(own, func(r v1alpha1.Rollout) v1alpha1.StandardRollout {
		entry := v1alpha1.StandardRollout{
			Name: r.Name, Phase: cmp.Or(r.Status.Phase, v1alpha1.Progressing), Goals: r.Spec.Standard.Goals,
			Requested: r.Spec.Standard.Requested,
		}
		if slices.ContainsFunc(all, func(undo v1alpha1.Rollout) bool { return undo.Spec.Undo == r.Name }) ||
			r.Status.UndoneBy != "" {
			entry.Stopped = "undone"
		} else if r.Status.Phase == v1alpha1.Aborted {
			entry.Stopped = "aborted"
		}
		return entry
	})
	for _, entry := range s.Status.Rollouts {
		if slices.ContainsFunc(own, func(r v1alpha1.Rollout) bool { return r.Name == entry.Name }) {
			continue
		} else if !entry.Phase.Ended() {
			entry.Phase, entry.Stopped = v1alpha1.Aborted, "deleted"
		}
		history = append(history, entry)
	}
	slices.SortStableFunc(history, func(a, b v1alpha1.StandardRollout) int {
		return numberOf(s, a.Name) - numberOf(s, b.Name)
	})
	return withoutSpentGoals(history, undoneSinceRequest(own, all))
}

// undoneSinceRequest names the rollouts that were undone after a person last started one, which so overrules nothing.
func undoneSinceRequest(own, all []v1alpha1.Rollout) (names []string) {
	var requested time.Time
	for _, r := range own {
		if r.Spec.Standard.Requested {
			requested = r.CreationTimestamp.Time
		}
	}
	for _, undo := range all {
		if undo.Spec.Undo != "" && !requested.IsZero() && undo.CreationTimestamp.After(requested) {
			names = append(names, undo.Spec.Undo)
		}
	}
	return names
}

// withoutSpentGoals keeps the goals that hold a cluster back, or would after a stop, and drops the old entries without.
func withoutSpentGoals(history []v1alpha1.StandardRollout, undone []string) (kept []v1alpha1.StandardRollout) {
	var overruled bool
	for _, entry := range slices.Backward(history) {
		if overruled && !slices.Contains(undone, entry.Name) || entry.Phase.Ended() && entry.Stopped == "" {
			entry.Goals = nil
		}
		// The last one that a person has started stays, since it overrules the stops before it.
		if len(kept) < listedRollouts || entry.Goals != nil || entry.Requested && !overruled {
			kept = append(kept, entry)
		}
		overruled = overruled || entry.Requested
	}
	slices.Reverse(kept)
	return kept
}

// Open returns the name of the Standard's rollout that has not ended, or "".
func (r *Report) Open() string {
	isOpen := func(entry v1alpha1.StandardRollout) bool { return !entry.Phase.Ended() }
	return cmp.Or(collect.Find(r.history, isOpen), &v1alpha1.StandardRollout{}).Name
}

// nextName follows from the rollouts that there are, so that two who start one at once choose the same.
func (r *Report) nextName() string {
	var last int
	for _, other := range r.Rollouts {
		last = max(last, numberOf(r.Standard, other.Name))
	}
	for _, entry := range r.history {
		last = max(last, numberOf(r.Standard, entry.Name))
	}
	return fmt.Sprint(r.Standard.Name, "-", last+1)
}

// Spent returns the old rollouts to delete.
func (r *Report) Spent() []v1alpha1.Rollout {
	own := RolloutsOf(r.Standard, r.Rollouts)
	return collect.Filter(own[:max(len(own)-keptRollouts, 0)],
		func(old v1alpha1.Rollout) bool { return rollout.Over(&old) })
}

// DescribeRollout gives its name, and how it stands.
func DescribeRollout(r v1alpha1.StandardRollout) string {
	return fmt.Sprintf("%s (%s)", r.Name, cmp.Or(r.Stopped, strings.ToLower(string(r.Phase))))
}
