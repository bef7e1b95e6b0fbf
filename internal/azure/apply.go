package azure

import (
	"context"
	"errors"

	"github.com/aksflow/aksflow/internal/plan"
)

// ErrNotOurs means that somebody else's cluster has the name.
var ErrNotOurs = errors.New("another cluster has the name")

// Supervisor is asked before each write and told of each wait.
type Supervisor interface {
	// Owns reports whether the cluster that has the name is the one to work on.
	Owns(*plan.Cluster) bool
	// Allow returns an error if the step may no longer write. It is asked as each request leaves.
	Allow(ctx context.Context) error
	// Intend is Allow for the step's own resource, which it notes as pending.
	Intend(ctx context.Context) error
	// Waiting gives the cause of a lasting wait, or "" when it is over.
	Waiting(cause string)
}

// write is what differs from one kind of step to the next.
type write struct {
	// pool is the pool that is written, or "" for the cluster.
	pool string
	// reads lists other pools that send needs as they are now.
	reads []string
	// met reports whether the values are as the step wants them.
	met func(*view) bool
	// notice, if set, is shown every reading.
	notice func(context.Context, *view) error
	// prepare, if set, creates what send refers to.
	prepare func(context.Context, *view) error
	// send returns no operation if the write is already complete.
	send func(context.Context, *view) (operation, error)

	// lifecycle marks the cluster's creation or deletion, which expects it absent at one end.
	lifecycle bool
	// removes marks a deletion.
	removes bool
	// preempts marks a write that Azure takes while the cluster is busy.
	preempts bool
	// cosmetic marks a write that neither cures nor minds a failed state.
	cosmetic bool
	// awaits marks a write that must not resume a failed operation.
	awaits bool
}

// Apply carries out a step on an existing cluster. It is safe to run twice, and
// beside itself: it reads, waits while Azure is busy, writes only if needed, and
// waits for the end. Transient errors are retried until ctx ends.
func (c *Client) Apply(ctx context.Context, id plan.ID, step *plan.Step, s Supervisor) error {
	var w *write
	switch step.Kind {
	case plan.UpdateTags:
		w = c.updateTags(id, &step.Cluster)
	case plan.UpdateRouting, plan.UpdateMonitoring, plan.UpdateIPRanges, plan.UpgradeControlPlane, plan.ReconcileCluster:
		w = c.updateCluster(id, &step.Cluster)
	case plan.AddPool:
		w = c.addPool(id, &step.Pool)
	case plan.UpdatePool:
		w = c.updatePool(id, &step.Pool)
	case plan.UpgradePool:
		return c.upgradePool(ctx, id, step, s)
	case plan.DeletePool:
		w = c.deletePool(id, step.Pool.Name)
	default:
		return plan.Blocked("this worker does not know the step %s", step.Kind)
	}
	w.awaits = step.Awaits
	if err := c.run(ctx, id, w, s); err != nil {
		return advise(err, step)
	}
	return c.connectLogs(ctx, id, &step.Cluster, s)
}
