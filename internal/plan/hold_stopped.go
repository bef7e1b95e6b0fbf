package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/policy"
)

// awaitedStart returns the start that the step needs, or nil if its pool and the cluster run.
func (s *Step) awaitedStart() *Step {
	return cmp.Or(keep(s.needs, func(need *Step) bool { return need.Kind.SwitchesPower() })...)
}

// explainStop says what is stopped, and when a schedule starts it.
func (h *holder) explainStop() {
	i := slices.IndexFunc(h.held, func(s *Step) bool { return s.awaitedStart() != nil })
	if i < 0 {
		return
	}
	pool, command := h.held[i].awaitedStart().Pool.Name, "aksflow start "+h.Name
	if pool != "" {
		command += " --pool " + pool
	}
	h.why.Stopped = fmt.Sprintf("%s is stopped; run %s", aks.ResourceName(pool), command)
	if want, _ := h.desiredPower(pool); !want.Until.IsZero() {
		h.why.Stopped = fmt.Sprintf("%s is stopped until %s; to start it now, run %s",
			aks.ResourceName(pool), want.Until.Format(policy.TimeLayout), command)
	}
}
