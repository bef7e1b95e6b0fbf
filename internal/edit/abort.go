package edit

import (
	"context"
	"fmt"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/steps"
)

// ProposeAbort asks that Azure abort what aksflow has started, and that nothing else drain until a retry.
func (f *Editor) ProposeAbort(ctx context.Context, object *api.AKSClusterConfig) *Proposal {
	var spared []string
	p := f.propose(ctx, object, func(ctx context.Context, p *Proposal) error {
		if p.config.Deleting() {
			return failure.Refused(
				"the deletion of a cluster cannot be aborted. Until Azure has begun it, aksflow pause holds it")
		}
		if spared = f.judgeAbort(ctx, p); p.config.Settled() {
			p.Needless = "aksflow is not updating it, so there is nothing to abort"
		}
		p.onConfig[api.AnnotationAbort], p.urgent = new(newRequest()), true
		return nil
	})
	p.Steps = slices.DeleteFunc(p.Steps, func(s status.Step) bool {
		return s.Kind == plan.AbortOperation && slices.Contains(spared, s.Pool)
	})
	if p.Ready() {
		p.Hold, p.Notes = nil, append(p.Notes,
			"an abort undoes nothing. Afterwards nothing rolls nodes or deletes until you run aksflow retry "+p.Name)
	}
	return p
}

// Abort makes that request without waiting for a plan.
func (f *Editor) Abort(ctx context.Context, object *api.AKSClusterConfig) error {
	return f.annotate(ctx, object, api.AnnotationAbort, new(newRequest()))
}

// judgeAbort notes what an abort leaves half done, and returns the resources that are busy with
// somebody else's operation.
func (f *Editor) judgeAbort(ctx context.Context, p *Proposal) (spared []string) {
	az, id, err := f.Connect(ctx, p.config)
	var live *aks.Cluster
	if err == nil {
		live, err = f.Observe(ctx, az, id)
	}
	if live == nil {
		for _, write := range p.config.Record.Pending {
			if err != nil && write.State == "" {
				p.Notes = append(p.Notes, "if its operation still runs, "+plan.HalfDone(write))
			}
		}
		return nil
	}
	poolIsBusy := slices.ContainsFunc(live.Pools, func(pool aks.Pool) bool { return pool.State.Busy() })
	for _, pool := range append([]string{""}, live.PoolNames()...) {
		write, ours := record.PendingOn(&p.config.Record, pool)
		state := live.StateOf(pool)
		if !state.Busy() {
			continue
		}
		var doubt error
		if ours {
			ours, doubt = steps.Started(ctx, az, write, live)
		}
		switch along := pool == "" && state == aks.Updating && poolIsBusy ||
			pool != "" && live.State.Busy() && live.State != aks.Updating; {
		case doubt != nil:
			p.Notes = append(p.Notes, doubt.Error())
		case ours:
			p.Notes = append(p.Notes, plan.HalfDone(write))
			continue
		case !along:
			p.Notes = append(p.Notes, fmt.Sprintf("%s is %s in an operation that aksflow did not start, which goes on",
				aks.ResourceName(pool), state))
		}
		spared = append(spared, pool)
	}
	return spared
}
