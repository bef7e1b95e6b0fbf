package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/internal/aks"
)

// Azure runs operations on different pools side by side, so an urgent edit need not wait for a long step.

// markBeside marks each pool's first step if it needs no other, and either removes no node or is an upgrade
// that the policy lets run beside any other.
func (d *draft) markBeside(ordered stages) {
	anyUpgrade := d.Policy.ParallelUpgrades && len(d.Policy.PoolOrder) == 0
	seen := sets.New("")
	for _, s := range slices.Concat(ordered...) {
		idle := d.Observed.StateOf(s.owner) == aks.Succeeded && !d.pending(s.owner) && !d.rotating(s.owner)
		s.beside = !seen.Has(s.owner) && idle && len(s.needs) == 0 && (s.Independent || anyUpgrade && s.phase == upgrading)
		seen.Insert(s.owner)
	}
}

// Beside returns the steps that may start while those pools have steps running, where "" is the cluster,
// and the steps that must wait. It leaves out those that would only await the running ones.
func (p *Plan) Beside(running []string) (now, later []Step) {
	for _, s := range p.Steps() {
		onRunning := slices.Contains(running, s.Pool.Name)
		switch {
		case s.beside && !onRunning && !slices.Contains(running, ""):
			now = append(now, s)
		case s.Kind != ReconcileCluster && (s.Kind != UpdatePool || len(s.Opens) > 0):
			later = append(later, s)
		}
	}
	return now, append(later, p.Held()...)
}
