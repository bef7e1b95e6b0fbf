package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

// Change is an edit that can be made to any cluster, whatever its spec has now. A zero field changes nothing.
type Change struct {
	// KubernetesVersion raises the control plane and every listed pool. It lowers nothing.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// NodeImage is "latest", or empty.
	NodeImage string `json:"nodeImage,omitempty"`
	// Tags has null for one to remove.
	Tags     map[string]*string `json:"tags,omitempty"`
	IPRanges IPRangeChange      `json:"ipRanges,omitzero"`

	Pools       []PoolChange   `json:"pools,omitempty"`
	AddPools    []api.NodePool `json:"addPools,omitempty"`
	RemovePools []string       `json:"removePools,omitempty"`

	// Settings is laid over the settings annotation, from which DropSettings takes names.
	Settings     json.RawMessage `json:"settings,omitempty"`
	DropSettings []string        `json:"dropSettings,omitempty"`
	// Policies is by a policy's name without the prefix, and has null for one to remove.
	Policies map[string]*string `json:"policies,omitempty"`
}

// LatestImage is the one value of [Change.NodeImage].
const LatestImage = "latest"

// IPRangeChange adds authorized IP ranges and removes some.
type IPRangeChange struct {
	Add    []string `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
}

// PoolChange gives new values to the listed pools that match.
type PoolChange struct {
	Match struct {
		Name   string `json:"name,omitempty"`
		VMSize string `json:"vmSize,omitempty"`
	} `json:"match"`
	Set struct {
		VMSize string `json:"vmSize,omitempty"`
		Count  *int64 `json:"count,omitempty"`
	} `json:"set"`
}

// ProposeChange edits the spec and the annotations where they are owned.
func (f *Fleet) ProposeChange(ctx context.Context, object *api.AKSClusterConfig, change *Change) *Proposal {
	p := f.propose(ctx, object, func(ctx context.Context, p *Proposal) error {
		if err := f.editSpec(ctx, p); err != nil {
			return err
		}
		live, err := f.readCluster(ctx, p.config)
		if err != nil {
			return err
		}
		return p.change(change, cmp.Or(live, &plan.Cluster{}))
	})
	// A request for images is no change by itself.
	lasting := slices.Concat(slices.Collect(maps.Keys(p.onConfig)), slices.Collect(maps.Keys(p.onRancher)))
	if lasting = slices.DeleteFunc(lasting, policy.IsRequest); p.Ready() && !p.editsSpec() && len(lasting) == 0 &&
		!slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Kind == plan.UpgradeNodeImage && change.NodeImage != "" }) {
		p.Needless, p.Notes = "there is nothing to change", append(p.Notes, p.Drift...)
	}
	return p
}

func (p *Proposal) change(c *Change, live *plan.Cluster) error {
	p.changeTags(c.Tags, live)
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
	p.changePolicies(c.Policies)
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
		if running := live.Pool(name).OrchestratorVersion; plan.Rises(running, to) {
			p.Notes = append(p.Notes, fmt.Sprintf("the spec does not list node pool [%s], so its version is not raised. To list it, run aksflow adopt %s %[1]s", name, p.Name))
		}
	}
}
