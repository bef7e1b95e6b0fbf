package starter

import (
	"context"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/run"
)

// Terraform looks at Rancher's cluster one second after it has saved an edit, and takes an active one for done.
// A plan can take longer than that, so the starter shows the update until the run does.

// earlyDelay lets a quick run speak first, and leaves the rest of that second for the write.
const earlyDelay = 300 * time.Millisecond

// unplannedSince returns when an edit was saved in Rancher that no run has answered yet, or zero.
func (w watcher) unplannedSince(c *configs.Config) time.Time {
	owner, known := w.owners.of(c.AKSClusterConfig)
	if !known || c.Status.Phase != api.PhaseActive || c.Deleting() || time.Since(owner.changed) > justSavedLife {
		return time.Time{}
	}
	byAnnotation := !c.Settled() && run.EditedByAnnotation(c)
	saved, inSpec := w.owners.justSaved.Get(rancher.Owner(c.AKSClusterConfig).Name)
	if byAnnotation || inSpec && plan.AsksForChange(&c.Record, saved.(rancher.Cluster).Provenance()) {
		return owner.changed
	}
	return time.Time{}
}

// showEarly shows such an edit as an update. It returns how soon to look again, or zero.
func (w watcher) showEarly(ctx context.Context, c *configs.Config) (time.Duration, error) {
	saved := w.unplannedSince(c)
	if saved.IsZero() {
		return 0, nil
	} else if left := earlyDelay - time.Since(saved); left > 0 {
		return left, nil
	}
	return 0, w.rancher.Announce(ctx, c.AKSClusterConfig, api.Planning.Message(c.Name))
}
