package edit

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/text"
)

func checkFields(c *v1alpha1.Change) error {
	for _, field := range collect.Keys(c.Fields) {
		if _, err := plan.ParseValue(field, c.Fields[field]); err != nil {
			return err
		}
	}
	for _, field := range c.RemoveFields {
		if field == plan.CredentialField {
			return fmt.Errorf("%s cannot be removed", field)
		} else if err := plan.CheckField(field); err != nil {
			return err
		}
	}
	return nil
}

// changeFields gives each named field its value.
func (p *Proposal) changeFields(c *v1alpha1.Change) error {
	asked := values{}
	for _, field := range c.RemoveFields {
		asked[field] = ""
	}
	for field, typed := range c.Fields {
		asked[field], _ = plan.ParseValue(field, typed) // CheckChange has read it.
	}
	// A count and the limits depend on autoscaling. Otherwise the alphabet puts a star before a pool's name.
	switches := collect.Filter(collect.Keys(asked), func(field api.Field) bool {
		return field == plan.PoolField(plan.PoolOf(field), plan.AutoscalingName)
	})
	for _, field := range slices.Concat(switches, collect.Filter(collect.Keys(asked), func(field api.Field) bool {
		return !slices.Contains(switches, field)
	})) {
		if err := p.changeField(field, asked[field]); err != nil {
			return err
		}
	}
	return nil
}

func (p *Proposal) changeField(field api.Field, value string) error {
	pool := plan.PoolOf(field)
	if pool == "" {
		p.setField(field, value)
		return nil
	}
	p.listPools(func(*aks.Pool) bool { return pool == plan.EveryPool || p.after.NodePools == nil })
	if pool != plan.EveryPool && !p.lists(pool) {
		return p.unlisted(pool)
	}
	for i := range p.after.NodePools {
		listed := &p.after.NodePools[i]
		if listed.Name != pool && (pool != plan.EveryPool || p.vanished(listed.Name)) {
			continue
		}
		one := plan.ForPool(field, listed.Name)
		switch why := p.whyIdle(listed, one, value); {
		case why == nil:
			p.setField(one, value)
		case pool == plan.EveryPool:
			p.lack("%s, and is left alone", why.Reason)
		default:
			return why
		}
	}
	return nil
}

// whyIdle says why a value would have no effect on the pool's size, or is nil.
func (p *Proposal) whyIdle(pool *api.NodePool, field api.Field, value string) *failure.Failure {
	is := func(name string) bool { return value != "" && field == plan.PoolField(pool.Name, name) }
	switch autoscales := p.autoscales(pool); {
	case is(plan.CountName) && autoscales:
		return failure.Refused("node pool [%s] autoscales, so a count has no effect", pool.Name).
			Advise("Use --min-count and --max-count, or add --autoscale=false")
	case (is(plan.MinCountName) || is(plan.MaxCountName)) && !autoscales:
		return failure.Refused("node pool [%s] does not autoscale, so a limit has no effect", pool.Name).
			Advise("Use --count, or add --autoscale")
	}
	return nil
}

func (p *Proposal) setField(field api.Field, value string) {
	if shape, key := shapeOf(field); shape == anyTag {
		tag := new(plan.Show(value))
		if value == "" {
			tag = nil
		}
		p.changeTags(map[string]*string{key: tag})
		return
	}
	plan.SetValue(&p.after.Spec, field, value)
	p.named = append(p.named, field)
	pool := plan.PoolOf(field)
	switch {
	case value == "" && plan.Values(p.azureState().Spec)[field] != "" && plan.Values(p.before.Spec)[field] == "":
		// Leaving it out is no edit, since it was not listed.
		plan.Ask(&p.request, field, p.after.Spec, &settings.Document{})
	case value == "false" && field == plan.PoolField(pool, plan.AutoscalingName):
		listed := plan.FindPool(p.after.NodePools, pool)
		listed.MinCount, listed.MaxCount = nil, nil
		if live := p.live.Pool(pool); live != nil && ptr.Deref(live.EnableAutoScaling, false) && !live.Stopped {
			listed.Count = live.Count // The spec's is from before the autoscaler took over.
		}
	}
}

// testCredential fails unless a new credential finds the cluster, and may change it.
func (p *Proposal) testCredential(ctx context.Context) error {
	name := p.after.AzureCredentialSecret
	if name == p.before.AzureCredentialSecret {
		return nil
	}
	az, id, err := p.editor.Connect(ctx, p.withCredential())
	if err != nil {
		return err
	}
	rights, _ := az.Rights(ctx, id, p.live.State != "") // What Azure does not tell is left to it.
	if lacking := rights.Lacks(plan.ActionsOf(plan.UpdateTags, plan.UpdatePool)...); len(lacking) > 0 {
		return failure.Refused("the principal of cloud credential %s lacks %s on the cluster", name,
			text.List(lacking, len(lacking))).Advise("Grant that first")
	}
	p.note("the cluster gets cloud credential %s, which Azure has just accepted", name)
	return nil
}
