package inputs

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
)

// Undo returns a command that takes back the cause of a config's failure and nothing
// else. It returns "" unless it has found that the command works.
func (p *Planner) Undo(ctx context.Context, c *configs.Config) string {
	command := fmt.Sprintf("aksflow undo %s/%s", c.Namespace, c.Name)
	if onConfig, onRancher := c.LastGoodValues(); len(onConfig)+len(onRancher) > 0 {
		return command
	}
	if record.Baseline(&c.Record) == nil || c.Deleting() {
		return ""
	}
	in, err := p.ForUndo(ctx, c)
	if err != nil || in.Observed == nil {
		return ""
	}
	if _, ok := plan.Undo(in); ok {
		return command
	}
	return rollbackCommands(c, in)
}

// ForUndo returns the planner's input, even if the edit has named a credential that does not work.
func (p *Planner) ForUndo(ctx context.Context, c *configs.Config) (plan.Input, error) {
	in, err := p.ForRollback(ctx, c, failedUpgrades(&c.Record)...)
	if base := record.Baseline(&c.Record); err != nil && base != nil &&
		base.AzureCredentialSecret != c.Spec.AzureCredentialSecret {
		reachable := c.Clone()
		reachable.Spec.AzureCredentialSecret = base.AzureCredentialSecret
		in, err = p.ForRollback(ctx, reachable, failedUpgrades(&c.Record)...)
	}
	in.Spec = c.Spec
	return in, err
}

// ForRollback returns the planner's input with all that judging a rollback of those pools takes.
func (p *Planner) ForRollback(ctx context.Context, c *configs.Config, pools ...string) (plan.Input, error) {
	pol, err := c.PolicySources(p.Defaults).Policy()
	if err != nil {
		return plan.Input{}, failure.Refused("%v", err)
	}
	az, in, err := p.observe(ctx, c, pol)
	if err != nil || in.Observed == nil {
		return in, err
	}
	id, _ := plan.Bound(&c.Record, in.ID.Subscription)
	in.Region = az.Region(ctx, in.Observed.ResourceLocation, time.Hour)
	in.Earlier = map[string][]aks.EarlierVersion{}
	for _, pool := range collect.Filter(pools, func(name string) bool { return in.Observed.Pool(name) != nil }) {
		offer, err := az.PoolOffer(ctx, id, pool)
		if err != nil {
			return in, err
		}
		in.Earlier[pool] = offer.Earlier
	}
	return in, nil
}

func failedUpgrades(r *api.Record) (pools []string) {
	for _, write := range r.Pending {
		if write.Pool != "" && write.Version != "" && !write.Rejected &&
			(write.State == api.WriteFailed || write.State == api.WriteAborted) {
			pools = append(pools, write.Pool)
		}
	}
	return pools
}

func rollbackCommands(c *configs.Config, in plan.Input) string {
	var flags []string
	for _, pool := range failedUpgrades(&c.Record) {
		if _, err := plan.RollbackTarget(in, pool); err != nil {
			return ""
		}
		flags = append(flags, "--pool", pool)
	}
	if _, _, err := plan.Make(in); flags == nil || err != nil { // Something else is refused too.
		return ""
	}
	return fmt.Sprintf("aksflow rollback %s/%s %s", c.Namespace, c.Name, strings.Join(flags, " "))
}
