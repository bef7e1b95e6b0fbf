package edit

import (
	"cmp"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

// changePolicies sets them on the config, where any value counts, and removes them from both objects.
func (p *Proposal) changePolicies(policies map[string]*string) {
	for short, value := range policies {
		name := api.AnnotationPrefix + short
		if name == api.AnnotationFreeze && value != nil && !strings.EqualFold(strings.TrimSpace(*value), policy.NoFreeze) {
			value = new(policy.AddFreeze(p.before.onConfig[name], *value))
		}
		p.after.onConfig.set(name, value)
		if value == nil && !p.config.Deleting() {
			delete(p.after.onRancher, name)
		}
	}
}

func (p *Proposal) changeImages(c *v1alpha1.Change, allowed []string) {
	var only []string
	for _, pool := range p.after.NodePools {
		pool = *cmp.Or(plan.FindPool(p.before.NodePools, pool.Name), &pool) // A pool is chosen by the size that it has.
		if c.NodeImage == "" && c.AsksForImage(&pool) {
			only = append(only, pool.Name)
		}
	}
	if c.NodeImage == "" && only == nil {
		return
	}
	place := p.after.onConfig
	if !p.after.sameSpec(p.before) { // Or a pool would be rolled for its image, and then for its version.
		place = p.besideSpec()
	}
	images := collect.Filter(allowed, func(item string) bool { return !aks.ImageDate(item).IsZero() })
	place[api.AnnotationNodeImage] = policy.WithTried(policy.ImageRequest(p.withUnseenImages(only), newRequest()), images)
}

// withUnseenImages adds the pools of a request that no run has seen, since the new one may overwrite it. Nil is all.
func (p *Proposal) withUnseenImages(only []string) []string {
	asked, seen := p.config.Policy().NodeImage, p.config.Record.Imaging.Request
	if only == nil || !policy.Renewed(asked, seen) {
		return only
	} else if earlier := policy.ImagePools(asked, seen); earlier != nil {
		return collect.Union(only, earlier)
	}
	return nil
}
