package simulation

import (
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
)

// judgeDrains counts each pool whose nodes begin to go.
func (w *write) judgeDrains() {
	for _, pool := range w.after.Pools {
		old, _ := w.before.Pool(pool.Name)
		begins := (pool.State == upgrading || pool.State == deleting) && pool.State != old.State
		if !begins || !w.cameUp.Has(pool.Name) || w.request.Pool == "" && pool.FailedAlone {
			continue
		}
		w.judgeRisk(pool.Name, "is drained")
		account := pool.Name
		if w.request.Pool == "" && w.drains[account]+w.resends[account] == 0 || w.request.Pool == "" && w.onChannel {
			account = "" // It rolls with the cluster.
		}
		withCluster := w.changes(field{"", versionOf})
		switch again := hasFailed(old.State); {
		case w.cancelled:
			w.breaks(ruleHeld, "pool %s of %s is drained after a person has cancelled the run", pool.Name, w.name)
		case w.shown != nil && !w.shown.Has(pool.Name) && !w.shown.Has(w.request.Pool):
			w.breaks(ruleHeld, "pool %s of %s is drained, which the command did not show", pool.Name, w.name)
		case w.request.Pool == "" && w.asks[field{"", engine}] != nil && (again || w.changes(field{"", engine})):
		case account == "" && (withCluster || w.resends[""]+w.resends[pool.Name] > 0):
		case standsInFor(pool.Name) != "" && !again:
			w.resends[account] = max(w.resends[account], 1)
		case w.drains[account] > 0 && (!again || w.resends[account] == 0):
			w.drains[account]--
			w.resends[account] = 1
		case again && w.resends[account] > 0:
			w.resends[account]--
		case w.retried && isAbove(pool.Version, old.Version):
		default:
			w.breaks(ruleDrains, "pool %s of %s was %s, and is drained with no request left", pool.Name, w.name, old.State)
		}
	}
}

// approvals returns those of steps about a pool, or about the cluster.
func (c *cluster) approvals(pool string) []approval {
	return collect.Filter(c.approved, func(a approval) bool { return poolNamedIn(a.Action) == pool })
}

// judgeRisk judges a write that approvals, windows and freezes hold.
func (w *write) judgeRisk(pool, what string) {
	approvals := w.approvals(pool)
	if w.request.Pool == "" {
		approvals = w.approvals("")
	}
	if f := (field{w.request.Pool, versionOf}); w.was[f] != w.is[f] && w.is[f] != "" {
		// The approval of a minor version is for whichever patch that stands for by then.
		minor := func(to string) bool { return w.wanted[f] != "" && strings.HasPrefix(to, w.wanted[f]+".") }
		approvals = collect.Filter(approvals, func(a approval) bool {
			return slices.ContainsFunc(a.Changes, func(c api.Change) bool {
				return strings.HasPrefix(c.To, w.is[f]) || minor(c.To)
			})
		})
	}
	subject := strings.TrimSpace(w.name + " " + pool)
	switch now := slices.ContainsFunc(approvals, func(a approval) bool { return a.now }); {
	case w.policy(api.AnnotationApproval) == "required" && approvals == nil:
		w.breaks(ruleHeld, "%s %s with no approval", subject, what)
	case w.windowShut() && !now:
		w.breaks(ruleHeld, "%s %s outside its window", subject, what)
	case w.frozen() && !now:
		w.breaks(ruleHeld, "%s %s during a freeze", subject, what)
	}
}
