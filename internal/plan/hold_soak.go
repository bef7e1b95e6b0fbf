package plan

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// soak is the time for which a replaced pool is kept. An approval ends it.
type soak struct {
	// begun says that the new pool has taken over. The end is zero until then, and if only an approval ends it.
	begun bool
	end   time.Time
}

func (s *soak) running() bool { return s != nil && s.begun }

// soakBefore holds the deletion of a replaced pool, unless its soak is over.
func (d *draft) soakBefore(deletion *Step, entry api.Replacement) {
	end, seconds := record.SoakEnd(entry), ptr.Deref(entry.SoakSeconds, -1)
	if seconds == 0 || !end.IsZero() && !d.Now.Before(end) {
		return
	}
	deletion.soak = &soak{begun: !entry.Since.IsZero(), end: end}
	kept := fmt.Sprintf("node pool [%s] is kept beside [%s] until ", entry.Pool, entry.With)
	switch {
	case !end.IsZero():
		deletion.needsPerson = kept + policy.When(end)
	case deletion.soak.begun:
		deletion.needsPerson = kept + "somebody approves its deletion"
	case seconds > 0:
		d.warn(kept + "a soak of " + duration.HumanDuration(time.Duration(seconds)*time.Second) +
			" has ended, or aksflow approve ends it")
	default:
		d.warn(kept + "aksflow approve lets it go")
	}
}

// awaitsSoak reports whether the step is a deletion whose soak has yet to begin, or only prepares one that is held.
func (h *holder) awaitsSoak(s *Step) bool {
	return s.soak != nil && !s.soak.begun || s.prepares != nil && s.prepares.soak != nil && h.holds(s.prepares)
}

// explainSoak notes the first end of a soak among the steps that wait for a person.
func (h *holder) explainSoak(steps []*Step) {
	soaking := keep(steps, func(s *Step) bool { return s.soak.running() && !s.soak.end.IsZero() })
	if len(soaking) > 0 {
		h.why.SoakEnds = slices.MinFunc(soaking, func(a, b *Step) int { return a.soak.end.Compare(b.soak.end) }).soak.end
		h.why.OnlySoaks = len(soaking) == len(steps)
	}
}
