package fleet

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
)

// Upgrade is what aksflow upgrade asks for.
type Upgrade struct {
	// To is the version for the control plane and every listed pool, or empty.
	To string
	// NodeImage asks for the latest image on every pool.
	NodeImage bool
}

// ProposeUpgrade raises the versions in the spec. It lowers none.
func (f *Fleet) ProposeUpgrade(ctx context.Context, object *api.AKSClusterConfig, upgrade Upgrade) *Proposal {
	p := f.propose(ctx, object, func(ctx context.Context, p *Proposal) error {
		if err := f.editSpec(ctx, p); err != nil {
			return err
		}
		if upgrade.NodeImage {
			p.annotations[api.AnnotationNodeImage] = newRequest()
		}
		if upgrade.To == "" {
			return nil
		}
		live, err := f.readCluster(ctx, p.config)
		if err != nil {
			return err
		}
		p.raise(upgrade.To, cmp.Or(live, &plan.Cluster{}))
		return nil
	})
	if p.Ready() && len(p.Steps) == 0 && reflect.DeepEqual(p.before, p.after) {
		p.Needless = "there is nothing to upgrade"
		p.Notes = append(p.Notes, p.Drift...)
	}
	return p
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
