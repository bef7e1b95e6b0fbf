package rollout

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
)

// Nobody watches a Standard's rollout, so it does not wait for ever. A later one takes the clusters that it skips.
// It still halts when its change fails in a cluster, for as long as there is another to spare that change.

const (
	// patience outlasts a weekend, in which a cluster may be stopped and nobody approves.
	patience = 3 * 24 * time.Hour
	// windowPatience outlasts the wait for a weekly maintenance window.
	windowPatience = 8 * 24 * time.Hour
)

// leaveBehind skips the members that a Standard's rollout does not wait for any longer.
func (s stage) leaveBehind(seen Observation) {
	if s.rollout.Spec.Standard == nil {
		return
	}
	var left []v1alpha1.Member
	last := s.index == len(s.rollout.Status.Stages)-1 && s.finished() && !s.rollout.Spec.Standard.Shortened
	for i := range s.Members {
		if why := whyLeft(&s.Members[i], seen.Members[s.Members[i].Name], last, seen.Now); why != "" {
			left = append(left, s.Members[i])
			Note(&left[len(left)-1], s.Members[i].State, why)
		}
	}
	for _, pause := range s.SoakPauses {
		if pause.Since == nil || seen.Now.Sub(pause.Since.Time) < patience {
			continue
		}
		for _, name := range s.edited() {
			if status := seen.Members[name]; status.Off != "" && s.pauseFor(clipCause(status.Off)).Cause == pause.Cause {
				left = append(left, v1alpha1.Member{Name: name, State: v1alpha1.MemberHeld, Reason: "it is stopped"})
			}
		}
	}
	s.leaveOut(sets.New(NamesOf(left)...), left)
	s.dropUnanswered(seen)
}

// whyLeft also keeps the time since which the member has been waited for. Last says that only failures are left.
func whyLeft(m *v1alpha1.Member, seen MemberStatus, last bool, now time.Time) string {
	awaited, held := m.State == v1alpha1.MemberAwaited, m.State == v1alpha1.MemberHeld && seen.Condition == Held
	untouched := awaited || !seen.Edited && seen.Condition != Unknown
	switch {
	case untouched && seen.Exempt != "":
		return seen.Exempt
	case m.State == v1alpha1.MemberFailed && (untouched || seen.Reverted), awaited &&
		seen.Opens.Sub(now) > windowPatience:
		return m.Reason
	case last, held, awaited && m.Reason != "", seen.Resting != "" && !seen.Faulty && seen.Condition != Broken:
		m.Since = cmp.Or(m.Since, &metav1.Time{Time: now})
	default:
		m.Since = nil
		return ""
	}
	forWindow := awaited && !seen.Opens.IsZero() || held && seen.Resting == ""
	if waited := now.Sub(m.Since.Time); waited < patience || forWindow && waited < windowPatience {
		return ""
	}
	return cmp.Or(seen.Resting, m.Reason)
}

// dropUnanswered skips every cluster that waits behind a question which nobody answers.
func (s stage) dropUnanswered(seen Observation) {
	var why string
	for i := s.index; i < len(s.rollout.Status.Stages); i++ {
		later := stageAt(s.rollout, i)
		later.Asked = cmp.Or(later.Asked, &metav1.Time{Time: seen.Now})
		if later.Question == nil && s.rollout.Status.Asks != later.Name || why != "" {
			later.Asked = nil
		} else if seen.Now.Sub(later.Asked.Time) >= patience {
			why = "nobody approved stage " + later.Name
			if later.Question != nil {
				why += ", which waited because " + later.Question.Why
			}
		}
		if why == "" {
			continue
		}
		waiting := slices.Concat(later.Pending, NamesOf(collect.Filter(later.Members, func(m v1alpha1.Member) bool {
			return !m.Failed && !seen.Members[m.Name].Edited
		})))
		later.leaveOut(sets.New(waiting...), collect.Map(waiting, func(name string) v1alpha1.Member {
			m := v1alpha1.Member{Name: name}
			Note(&m, v1alpha1.MemberAwaited, why)
			return m
		}))
		later.Question = nil
	}
}

// deserted reports whether the stage has no cluster, or in a Standard's rollout none left, so that there is nothing
// to approve.
func (s stage) deserted() bool {
	return Size(s.StageStatus) == 0 || s.rollout.Spec.Standard != nil && Size(s.StageStatus) == len(s.Skipped)
}

// Soak returns how long a stage must stay healthy. In a Standard's rollout, one that had the change already need not.
func Soak(r *v1alpha1.Rollout, stage *v1alpha1.Stage) time.Duration {
	if s := StageNamed(r, stage.Name); stage.Soak == nil || r.Spec.Standard != nil && !s.Changed ||
		r.Spec.Releases() && Size(s) == 0 {
		return 0
	}
	return stage.Soak.Duration
}
