package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// ErrListed means that there is nothing to adopt.
var ErrListed = errors.New("the spec lists the pool already")

// adoption lists a foreign pool in the spec as it is in Azure, unless Rancher has done so, and makes it ours.
type adoption struct{ pool string }

func (a adoption) draft(ctx context.Context, p *Proposal) error {
	if err := p.checkEditable(ctx); err != nil {
		return err
	}
	plan.Adopt(&p.request, a.pool)
	if !p.lists(a.pool) {
		return a.list(ctx, p)
	}
	r := &p.config.Record
	if !slices.Contains(r.Report.ForeignPools, a.pool) && (plan.IsOurs(r, a.pool) || p.config.Current()) {
		p.Needless = ErrListed.Error()
	}
	return nil
}

// Adopt makes a foreign pool ours, unless any step would follow. It returns every pool that it has added to the spec.
func (e *Editor) Adopt(ctx context.Context, object *api.AKSClusterConfig, pool string) ([]api.NodePool, error) {
	p := e.Propose(ctx, object, adoption{pool})
	switch {
	case p.Needless != "":
		return nil, ErrListed
	case !p.Ready():
		return nil, p.problem()
	case len(p.Steps) > 0:
		actions := collect.Map(p.Steps, func(step status.Step) string { return step.Action })
		return nil, fmt.Errorf("the run that follows would also %s. See aksflow plan %s, "+
			"and adopt the pool once that shows no changes", text.List(actions, 5), p.Name)
	}
	return p.after.NodePools[len(p.before.NodePools):], e.Apply(ctx, p)
}

func (a adoption) list(ctx context.Context, p *Proposal) error {
	if record.OwnerOf(&p.config.Record, a.pool) != a.pool {
		return errors.New("it is aksflow's own temporary pool, for a rotation")
	}
	live, _, err := p.editor.ReadCluster(ctx, p.config)
	if live == nil {
		return cmp.Or(err, errors.New("the cluster does not exist in Azure"))
	}
	if live.Pool(a.pool) == nil {
		return fmt.Errorf("the cluster has no such pool in Azure; it has %s", strings.Join(live.PoolNames(), ", "))
	}
	// Rancher's form saves a first list as "all pools but the deleted ones", and so it is read.
	wholeList := p.before.NodePools == nil && rancher.Owner(p.config.AKSClusterConfig) != nil
	for _, pool := range live.Pools {
		if pool.Name != a.pool && !wholeList {
			continue
		}
		if pool.State.Busy() {
			return fmt.Errorf("node pool [%s] is %s in Azure: try again when that has ended", pool.Name, pool.State)
		}
		p.after.NodePools = append(p.after.NodePools, pool.NodePool)
	}
	return nil
}
