package edit

import (
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/settings"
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

// changeSettings edits the annotation that is in force. It is written back without its comments.
func (p *Proposal) changeSettings(c *v1alpha1.Change) error {
	if c.Settings == nil && len(c.DropSettings)+len(c.RemovePools) == 0 {
		return nil
	}
	pol, err := p.config.PolicySources(nil).Policy()
	if err != nil {
		return failure.Refused("%v", err) // An annotation that cannot be read must not be written over.
	}
	more, _ := settingsOf(c) // CheckChange has read this, and the names to drop.
	doc := pol.Settings
	for _, pool := range c.RemovePools {
		doc = doc.Without([]string{string(settings.Pools), pool})
	}
	for _, name := range c.DropSettings {
		path, _ := settings.ParsePath(name)
		doc = doc.Without(path)
	}
	p.named = append(p.named, plan.SettingFields(&more, p.after.NodePools)...)
	doc = doc.With(more)
	if doc.String() == pol.Settings.String() {
		return nil
	}
	pools := map[string]json.RawMessage{}
	for _, pool := range p.live.Pools {
		if p.lists(pool.Name) {
			pools[pool.Name] = pool.Properties
		}
	}
	back, lost := pol.Settings.Restoring(more, p.live.Document, pools)
	p.lost = lost
	if back.String() != pol.Settings.String() {
		p.earlierSettings = asYAML(back)
	}
	p.setSettings(doc)
	return nil
}

func (p *Proposal) setSettings(doc settings.Document) {
	if _, own := p.config.Annotations[api.AnnotationSettings]; own {
		p.after.onConfig.set(api.AnnotationSettings, asYAML(doc))
	} else {
		p.besideSpec().set(api.AnnotationSettings, asYAML(doc))
	}
}

// asYAML returns nil for a document that sets nothing.
func asYAML(doc settings.Document) *string {
	if doc.String() == "" {
		return nil
	}
	written, _ := yaml.JSONToYAML([]byte(doc.String())) // A document is always valid JSON.
	return new(string(written))
}

func (p *Proposal) changeImages(c *v1alpha1.Change) {
	pools := p.before.NodePools
	if pools == nil { // It is a first list.
		pools = p.after.NodePools
	}
	var only []string
	for _, pool := range pools {
		if c.NodeImage == "" && slices.ContainsFunc(c.Pools, func(change v1alpha1.PoolChange) bool {
			return change.Set.NodeImage != "" && matches(change.Match, &pool)
		}) {
			only = append(only, pool.Name)
		}
	}
	switch request := policy.ImageRequest(only, newRequest()); {
	case c.NodeImage == "" && only == nil:
	case !p.after.sameSpec(p.before): // Or a pool would be rolled for its image, and then for its version.
		p.besideSpec()[api.AnnotationNodeImage] = request
	default:
		p.after.onConfig[api.AnnotationNodeImage] = request
	}
}
