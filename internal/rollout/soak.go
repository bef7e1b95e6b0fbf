package rollout

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/text"
)

// The hours in which a member is stopped, or the health query tells nothing, neither count towards a soak nor
// restart it. Members on different schedules may never run together, so each schedule has its hours counted by itself.

const (
	unansweredQuery = "the health query"
	// maxCauses bounds the status. The schedules beyond it count as one.
	maxCauses   = 50
	otherCauses = "other schedules"
)

// SoakEnd returns when the current stage's soak is over unless it pauses, or the zero time if none has begun.
func SoakEnd(r *v1alpha1.Rollout) time.Time {
	s := CurrentStage(r)
	if s.HealthySince == nil {
		return time.Time{}
	}
	var longest time.Duration
	for _, pause := range s.SoakPauses {
		longest = max(longest, pause.For.Duration)
	}
	return soakEndWithout(r, longest)
}

func soakEndWithout(r *v1alpha1.Rollout, paused time.Duration) time.Time {
	return CurrentStage(r).HealthySince.Add(Soak(r, &r.Spec.Stages[Current(r)]) + paused)
}

// SoakPause returns a pause that lasts, and that began before its members had soaked for long enough, or nil.
func SoakPause(r *v1alpha1.Rollout) *v1alpha1.SoakPause {
	return collect.Find(CurrentStage(r).SoakPauses, func(pause v1alpha1.SoakPause) bool {
		return pause.Since != nil && pause.Since.Time.Before(soakEndWithout(r, pause.For.Duration))
	})
}

// notePauses begins and ends the pauses of a soak that has begun.
func (s stage) notePauses(seen Observation) {
	members := map[string]string{}
	if seen.Unanswered != "" {
		members[s.pauseFor(unansweredQuery).Cause] = ""
	}
	for _, name := range slices.Backward(s.edited()) {
		if status := seen.Members[name]; status.Off != "" {
			title := Title(&v1alpha1.Member{Name: name, ClusterName: text.Clip(status.ClusterName, maxClusterName)})
			members[s.pauseFor(clipCause(status.Off)).Cause] = title
		}
	}
	for i := range s.SoakPauses {
		pause := &s.SoakPauses[i]
		member, lasts := members[pause.Cause]
		pause.Member = member
		if lasts {
			pause.Since = cmp.Or(pause.Since, &metav1.MicroTime{Time: seen.Now})
		} else if pause.Since != nil {
			pause.For.Duration += seen.Now.Sub(pause.Since.Time)
			pause.Since = nil
		}
	}
}

func clipCause(cause string) string { return text.Clip(cause, maxReason) }

// pauseFor adds the entry if there is none yet.
func (s stage) pauseFor(cause string) *v1alpha1.SoakPause {
	if pause := collect.Find(s.SoakPauses, func(p v1alpha1.SoakPause) bool { return p.Cause == cause }); pause != nil {
		return pause
	}
	if len(s.SoakPauses) >= maxCauses && cause != otherCauses {
		return s.pauseFor(otherCauses)
	}
	s.SoakPauses = append(s.SoakPauses, v1alpha1.SoakPause{Cause: cause})
	return &s.SoakPauses[len(s.SoakPauses)-1]
}

// excuseStops takes a failed health query for no answer while a member is stopped, since it may only be about that.
func (s stage) excuseStops(seen *Observation) {
	isOff := func(name string) bool { return seen.Members[name].Off != "" }
	if seen.Unhealthy != "" && slices.ContainsFunc(s.edited(), isOff) {
		seen.Unanswered, seen.Unhealthy = "a member is stopped, and "+seen.Unhealthy, ""
	}
}
