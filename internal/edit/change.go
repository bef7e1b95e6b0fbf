package edit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/status"
)

// ProposeChange edits the spec and the annotations where they are owned. Attended says
// that a person sees the preview and confirms it, which then counts as leave to delete the pools that it names.
func (f *Editor) ProposeChange(
	ctx context.Context, object *api.AKSClusterConfig, change *v1alpha1.Change, attended bool,
) *Proposal {
	propose := func(drifted []api.Field) *Proposal {
		return f.propose(ctx, object, func(ctx context.Context, p *Proposal) error {
			if err := CheckChange(change); err != nil {
				return failure.Refused("%v", err)
			}
			if p.config.Deleting() && onlyPolicies(*change) { // That is how a held or refused deletion is decided.
				p.urgent = true
				p.changePolicies(withRemovals(change.Policies, change.RemovePolicies))
				return nil
			}
			if err := f.editLive(ctx, p); err != nil {
				return err
			}
			if p.drifted = drifted; attended {
				p.confirmDeletions(change.RemovePools)
			}
			return p.change(change, p.live)
		})
	}
	p := propose(nil)
	// Where the spec has the value already and Azure does not, there is no edit, so the field must be asked for.
	if drifted := slices.DeleteFunc(p.named, func(field api.Field) bool { return !p.finds(field) }); len(drifted) > 0 {
		p = propose(drifted)
	}
	// A request for images is no change by itself.
	lasting := slices.Concat(slices.Collect(maps.Keys(p.onConfig)), slices.Collect(maps.Keys(p.onRancher)))
	if lasting = slices.DeleteFunc(lasting, policy.IsRequest); p.Ready() && !p.editsSpec() && len(lasting) == 0 &&
		len(p.request.Apply) == 0 &&
		!slices.ContainsFunc(p.Steps, func(s status.Step) bool {
			return s.Kind == plan.UpgradeNodeImage && asksForImages(change)
		}) {
		p.Needless, p.Notes = "there is nothing to change", append(p.Notes, p.Drift...)
	}
	return p
}

func onlyPolicies(c v1alpha1.Change) bool {
	c.Policies, c.RemovePolicies = nil, nil
	return reflect.ValueOf(c).IsZero()
}

func asksForImages(c *v1alpha1.Change) bool {
	return c.NodeImage != "" ||
		slices.ContainsFunc(c.Pools, func(pool v1alpha1.PoolChange) bool { return pool.Set.NodeImage != "" })
}

func (p *Proposal) finds(field api.Field) bool {
	return slices.ContainsFunc(p.findings, func(f plan.Finding) bool { return f.Field == field })
}

func (p *Proposal) confirmDeletions(pools []string) {
	for _, pool := range pools {
		if p.live.Pool(pool) != nil && !plan.IsOurs(&p.config.Record, pool) {
			p.request.Delete = append(p.request.Delete, pool)
			p.Notes = append(p.Notes, plan.NotOurs(pool)+". Going ahead approves its deletion")
		}
	}
}

// editLive is editSpec for an edit that depends on what Azure has.
func (f *Editor) editLive(ctx context.Context, p *Proposal) error {
	if err := f.editSpec(ctx, p); err != nil {
		return err
	}
	live, err := f.readCluster(ctx, p.config)
	p.live = cmp.Or(live, &aks.Cluster{})
	return err
}

// CheckChange finds what is wrong with a change whatever the cluster.
func CheckChange(c *v1alpha1.Change) error {
	for short, value := range withRemovals(c.Policies, c.RemovePolicies) {
		name := api.AnnotationPrefix + short
		if !slices.Contains(policy.Settable, short) {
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

func (p *Proposal) change(c *v1alpha1.Change, live *aks.Cluster) error {
	p.changeTags(withRemovals(c.Tags, c.RemoveTags), live)
	p.changeIPRanges(c.IPRanges, live)
	if err := p.changePools(c, live); err != nil {
		return err
	}
	if c.KubernetesVersion != "" {
		p.raise(c.KubernetesVersion, live)
	}
	p.changeImages(c)
	p.changePolicies(withRemovals(c.Policies, c.RemovePolicies))
	if err := p.changeSettings(c); err != nil || len(p.drifted) == 0 {
		return err
	}
	pol := p.edited().Policy()
	for _, field := range p.drifted {
		plan.Ask(&p.request, field, p.after, &pol.Settings)
	}
	return nil
}

func (p *Proposal) changeImages(c *v1alpha1.Change) {
	var only []string
	pools := p.before.NodePools
	if pools == nil { // It is a first list.
		pools = p.after.NodePools
	}
	for _, pool := range pools {
		if c.NodeImage == "" && slices.ContainsFunc(c.Pools, func(change v1alpha1.PoolChange) bool {
			return change.Set.NodeImage != "" && matches(change.Match, &pool)
		}) {
			only = append(only, pool.Name)
		}
	}
	switch request := new(policy.ImageRequest(only, newRequest())); {
	case c.NodeImage == "" && only == nil:
	case p.editsSpec(): // Or a pool would be rolled for its image, and then for its version.
		p.annotateBesideSpec(api.AnnotationNodeImage, request)
	default:
		p.onConfig[api.AnnotationNodeImage] = request
	}
}

func (p *Proposal) raise(to string, live *aks.Cluster) {
	raise := func(field api.Field, version *string, running string) {
		if !aks.Rises(running, to) {
			return
		}
		// A later version in the spec stays if it is on its way, but not if it is drift, which nobody has asked for.
		if p.named = append(p.named, field); *version == "" || aks.Rises(*version, to) ||
			slices.Contains(p.drifted, field) {
			*version = to
		}
	}
	raise(plan.VersionField, &p.after.KubernetesVersion, live.KubernetesVersion)
	unlisted := live.PoolNames()
	for i := range p.after.NodePools {
		want := &p.after.NodePools[i]
		if p.vanished(want.Name) {
			continue
		}
		raise(plan.PoolField(want.Name, plan.VersionName), &want.OrchestratorVersion,
			cmp.Or(live.Pool(want.Name), &aks.Pool{}).OrchestratorVersion)
		unlisted = slices.DeleteFunc(unlisted, func(name string) bool { return name == want.Name })
	}
	for _, name := range unlisted {
		if running := live.Pool(name).OrchestratorVersion; aks.Rises(running, to) &&
			plan.FindPool(p.before.NodePools, name) == nil {
			p.Notes = append(p.Notes, fmt.Sprintf("the spec does not list node pool [%s], so its version is not raised. "+
				"To list it, run aksflow adopt %s %[1]s", name, p.Name))
		}
	}
}
