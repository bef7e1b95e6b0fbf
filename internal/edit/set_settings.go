package edit

import (
	"slices"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/settings"
)

// changeSettings edits the settings that are in force.
func (p *Proposal) changeSettings(c *v1alpha1.Change) error {
	if c.Settings == nil && len(c.DropSettings)+len(c.RemovePools) == 0 {
		return nil
	}
	pol, err := p.config.PolicySources(nil).Policy()
	if err != nil {
		return failure.Refused("%v", err) // An annotation that cannot be read must not be written over.
	}
	more, _ := settingsOf(c) // CheckChange has read this, and the names to drop.
	p.listPoolsOf(&more)
	p.named = append(p.named, plan.SettingFields(&more, p.after.NodePools)...)
	doc := pol.Settings
	for _, pool := range c.RemovePools {
		doc = doc.Without([]string{string(settings.Pools), pool})
	}
	for _, name := range c.DropSettings {
		path, _ := settings.ParsePath(name)
		doc = doc.Without(path)
	}
	if changes := pol.Settings.Difference(doc.With(more)); changes != nil {
		p.noteEarlierSettings(more)
		p.makeChanges(changes)
	}
	return nil
}

// listPoolsOf lists the pools that the settings are for, since only a listed pool gets any.
func (p *Proposal) listPoolsOf(doc *settings.Document) {
	names := doc.Names(settings.Pools)
	p.listPools(func(pool *aks.Pool) bool {
		return slices.Contains(names, pool.Name) || slices.Contains(names, settings.EveryPool)
	})
	for _, name := range names {
		if name != settings.EveryPool && !p.lists(name) {
			p.lack("the cluster has no node pool [%s], so the settings for it have no effect", name)
		}
	}
}

func (p *Proposal) noteEarlierSettings(change settings.Document) {
	before := settingsIn(p.settingsHome().get(api.AnnotationSettings))
	back, lost := before.Restoring(change, p.live.Document, p.live.PoolProperties(p.lists))
	p.lost = lost
	if back.String() != before.String() {
		p.earlierSettings = asYAML(back)
	}
}

// settingsHome returns the annotations that get new settings: the config's if it has any, since those win.
func (p *Proposal) settingsHome() annotations {
	if _, own := p.config.Annotations[api.AnnotationSettings]; own {
		return p.after.onConfig
	}
	return p.besideSpec()
}

// makeChanges removes settings from both objects, and sets the others on one.
// An annotation that changes is written back without its comments.
func (p *Proposal) makeChanges(changes settings.Set) {
	change := func(on annotations, changes settings.Set) {
		before := settingsIn(on.get(api.AnnotationSettings))
		if after := before.Changed(changes); after.String() != before.String() {
			on.set(api.AnnotationSettings, asYAML(after))
		}
	}
	change(p.settingsHome(), changes)
	if p.config.Policy().Trust != policy.TrustNone {
		change(p.after.onRancher, changes.Where(func(s settings.Setting) bool { return s.Value == nil }))
	}
}

// settingsIn returns no settings for an annotation that is absent, or cannot be read.
func settingsIn(annotation *string) settings.Document {
	doc, _ := settings.Parse(ptr.Deref(annotation, ""))
	return doc
}

// asYAML returns nil for a document that sets nothing.
func asYAML(doc settings.Document) *string {
	if doc.String() == "" {
		return nil
	}
	written, _ := yaml.JSONToYAML([]byte(doc.String())) // A document is always valid JSON.
	return new(string(written))
}
