package inputs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/record"
)

// maxUndo keeps a failure with its command below the 32 KiB of a condition's message.
const maxUndo = 12000

// Undo returns a command that takes back the cause of a config's failure and nothing
// else. It returns "" unless it has found that the command works.
func (p *Planner) Undo(ctx context.Context, c *configs.Config) string {
	if _, mistake := c.PolicySources(p.Defaults).Policy(); mistake != nil {
		return undoAnnotations(c)
	}
	base := record.Baseline(&c.Record)
	if base == nil || c.Deleting() {
		return ""
	}
	reachable := c.Clone()
	if plan.CheckReference(c.Name, c.Spec) != nil {
		reachable.Spec.AzureCredentialSecret = base.AzureCredentialSecret
	}
	in, err := p.ForRollback(ctx, reachable, failedUpgrades(&c.Record)...)
	if err != nil || in.Observed == nil {
		return ""
	}
	in.Spec = c.Spec
	if spec, ok := plan.Undo(in); ok {
		return patchCommand(c, spec)
	}
	return rollbackCommands(c, in)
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

func patchCommand(c *configs.Config, undone api.Spec) string {
	now, nowErr := json.Marshal(c.Spec)
	before, beforeErr := json.Marshal(undone)
	patch, err := jsonpatch.CreateMergePatch(now, before)
	if errors.Join(nowErr, beforeErr, err) != nil || len(patch) > maxUndo {
		return ""
	}
	return rancher.PatchCommand(c.AKSClusterConfig, patch)
}

// undoAnnotations gives each mistyped annotation its last good value. Removing a
// mistyped window would let an upgrade start at once.
func undoAnnotations(c *configs.Config) string {
	if c.Record.Policies == nil {
		return ""
	}
	earlier := func(prefix string, annotations map[string]string) map[string]*string {
		values := map[string]*string{}
		for _, name := range policy.Mistakes(annotations) {
			values[name] = nil
			if c.Record.Policies[prefix+name] != "" {
				values[name] = new(c.Record.Policies[prefix+name])
			}
		}
		return values
	}
	var commands []string
	if own := earlier("", c.Annotations); len(own) > 0 {
		commands = append(commands, rancher.AnnotateCommand(c.AKSClusterConfig, false, own))
	}
	if inherited := earlier(plan.InheritedPrefix, c.Record.Inherited); len(inherited) > 0 && !c.Deleting() {
		commands = append(commands, rancher.AnnotateCommand(c.AKSClusterConfig, true, inherited))
	}
	return strings.Join(commands, " && ")
}
