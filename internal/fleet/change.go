package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/settings"
)

// ProposeChange edits the spec and the annotations where they are owned.
func (f *Fleet) ProposeChange(ctx context.Context, object *api.AKSClusterConfig, change *v1alpha1.Change) *Proposal {
	p := f.propose(ctx, object, func(ctx context.Context, p *Proposal) error {
		if err := CheckChange(change); err != nil {
			return plan.Refused("%v", err)
		} else if err := f.editLive(ctx, p); err != nil {
			return err
		}
		return p.change(change, p.live)
	})
	// A request for images is no change by itself.
	lasting := slices.Concat(slices.Collect(maps.Keys(p.onConfig)), slices.Collect(maps.Keys(p.onRancher)))
	if lasting = slices.DeleteFunc(lasting, policy.IsRequest); p.Ready() && !p.editsSpec() && len(lasting) == 0 &&
		!slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Kind == plan.UpgradeNodeImage && change.NodeImage != "" }) {
		p.Needless, p.Notes = "there is nothing to change", append(p.Notes, p.Drift...)
	}
	return p
}

// editLive is editSpec for an edit that depends on what Azure has.
func (f *Fleet) editLive(ctx context.Context, p *Proposal) error {
	if err := f.editSpec(ctx, p); err != nil {
		return err
	}
	live, err := f.readCluster(ctx, p.config)
	p.live = cmp.Or(live, &plan.Cluster{})
	return err
}

// CheckChange finds what is wrong with a change whatever the cluster.
func CheckChange(c *v1alpha1.Change) error {
	for short, value := range withRemovals(c.Policies, c.RemovePolicies) {
		name := api.AnnotationPrefix + short
		if name != api.AnnotationPower && !slices.ContainsFunc(policy.Settings, func(known policy.Setting) bool { return known.Annotation == name }) {
			return fmt.Errorf("there is no policy %q. aksflow status CLUSTER lists them", short)
		} else if value == nil {
			continue
		}
		if _, err := policy.Parse(map[string]string{name: *value}, nil); err != nil {
			return err
		}
	}
	for _, name := range c.DropSettings {
		if _, err := settings.ParsePath(name); err != nil {
			return err
		}
	}
	_, err := settingsOf(c)
	return err
}

func settingsOf(c *v1alpha1.Change) (settings.Document, error) {
	return settings.Parse(string(cmp.Or(c.Settings, &runtime.RawExtension{}).Raw))
}

func withRemovals(values map[string]*string, removed []string) map[string]*string {
	all := map[string]*string{}
	for _, name := range removed {
		all[name] = nil
	}
	maps.Copy(all, values)
	return all
}

func (p *Proposal) change(c *v1alpha1.Change, live *plan.Cluster) error {
	p.changeTags(withRemovals(c.Tags, c.RemoveTags), live)
	p.changeIPRanges(c.IPRanges, live)
	if err := p.changePools(c, live); err != nil {
		return err
	}
	if c.KubernetesVersion != "" {
		p.raise(c.KubernetesVersion, live)
	}
	if c.NodeImage != "" && p.editsSpec() { // Or a pool would be rolled for its image, and then for its version.
		p.annotateBesideSpec(api.AnnotationNodeImage, new(newRequest()))
	} else if c.NodeImage != "" {
		p.onConfig[api.AnnotationNodeImage] = new(newRequest())
	}
	p.changePolicies(withRemovals(c.Policies, c.RemovePolicies))
	return p.changeSettings(c)
}

func (p *Proposal) raise(to string, live *plan.Cluster) {
	raise := func(field *string, running string) {
		if plan.Rises(running, to) && (*field == "" || plan.Rises(*field, to)) {
			*field = to
		}
	}
	raise(&p.after.KubernetesVersion, live.KubernetesVersion)
	unlisted := live.PoolNames()
	for i := range p.after.NodePools {
		want := &p.after.NodePools[i]
		raise(&want.OrchestratorVersion, cmp.Or(live.Pool(want.Name), &plan.Pool{}).OrchestratorVersion)
		unlisted = slices.DeleteFunc(unlisted, func(name string) bool { return name == want.Name })
	}
	for _, name := range unlisted {
		if running := live.Pool(name).OrchestratorVersion; plan.Rises(running, to) && plan.FindPool(p.before.NodePools, name) == nil {
			p.Notes = append(p.Notes, fmt.Sprintf("the spec does not list node pool [%s], so its version is not raised. To list it, run aksflow adopt %s %[1]s", name, p.Name))
		}
	}
}
