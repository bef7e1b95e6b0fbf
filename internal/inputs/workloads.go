package inputs

import (
	"context"
	"time"

	"k8s.io/client-go/rest"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/disruption"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/text"
)

// insideTimeout is how long a plan waits for a cluster that it may have no route to.
const insideTimeout = 5 * time.Second

// maxBudgets bounds the names that the record keeps for one pool.
const maxBudgets = 20

// Access says how to reach a cluster's own API server.
type Access func(context.Context, *azure.Client, *plan.Input) (*rest.Config, error)

func asAdministrator(ctx context.Context, az *azure.Client, in *plan.Input) (*rest.Config, error) {
	return az.Access(ctx, in.ID)
}

// access returns nil if the config's plans do not look inside its cluster.
func (p *Planner) access(c *configs.Config) Access {
	if p.OwnAccess == nil && (p.ReadsBudgets || p.Defaults == nil && c.Record.Attempt.ReadsBudgets) {
		return asAdministrator
	}
	return p.OwnAccess
}

func (r *reader) ReadWorkloads(pools []string, deprecated bool) aks.Workloads {
	if r.access == nil {
		return aks.UnreadWorkloads("it takes --check-disruption-budgets")
	}
	if r.workloads == nil {
		r.workloads = new(r.lookInside(pools, deprecated))
	}
	if r.workloads.BudgetsUnread != "" {
		r.workloads.Budgets = r.in.Record.Budgets // A preview that cannot reach the cluster has what the worker last saw.
	}
	return *r.workloads
}

func (r *reader) lookInside(pools []string, deprecated bool) (found aks.Workloads) {
	ctx, cancel := context.WithTimeout(r.ctx, insideTimeout)
	defer cancel()
	whyNot := func(err error) string {
		if err == nil {
			return ""
		}
		return text.Clip(text.Plain(err.Error()), 300)
	}
	access, err := r.access(ctx, r.az, r.in)
	if err != nil {
		return aks.UnreadWorkloads(whyNot(err))
	}
	if len(pools) > 0 {
		found.Budgets, err = disruption.Blocking(ctx, access, pools)
		found.BudgetsUnread = whyNot(err)
	}
	for pool, names := range found.Budgets {
		found.Budgets[pool] = names[:min(len(names), maxBudgets)]
	}
	if deprecated {
		found.Deprecated, err = disruption.Deprecated(ctx, access)
		found.DeprecatedUnread = whyNot(err)
	}
	return found
}
