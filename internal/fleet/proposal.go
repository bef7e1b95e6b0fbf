package fleet

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
)

// Proposal is a change to one cluster's spec and annotations, with what a run would then do.
type Proposal struct {
	Preview
	// Needless says why there is nothing to change, or is empty.
	Needless string `json:"needless,omitempty"`

	config *configs.Config
	// before is the spec where it is owned, and after what it is to become.
	before, after api.Spec
	annotations   map[string]string
	// onRancher says that the annotations belong on Rancher's cluster, even without an edit of the spec.
	onRancher bool
	// urgent says that the change is worth making even if no plan can be had.
	urgent bool
}

// Ready reports whether there is a change to make, and nothing against it.
func (p *Proposal) Ready() bool {
	return p.Needless == "" && (p.urgent || p.Failure == "" && p.Error == "")
}

// propose has edit fill in a proposal, and plans it. It writes nothing.
func (f *Fleet) propose(ctx context.Context, object *api.AKSClusterConfig, edit func(context.Context, *Proposal) error) *Proposal {
	p := &Proposal{Preview: Preview{Names: NamesOf(object), Steps: []Step{}}, annotations: map[string]string{}}
	ctx, cancel := context.WithTimeout(ctx, 2*AzureTimeout)
	defer cancel()
	var err error
	if p.config, err = f.Open(ctx, object); err == nil {
		p.before, p.after = p.config.Spec, *p.config.Spec.DeepCopy()
		err = edit(ctx, p)
	}
	if err != nil {
		p.fail(err)
	} else if p.Needless == "" {
		f.fill(ctx, &p.Preview, p.edited())
	}
	return p
}

// editSpec makes the proposal start from the spec where it is owned, which may be ahead of the config's.
func (f *Fleet) editSpec(ctx context.Context, p *Proposal) error {
	if p.config.Deleting() {
		return plan.Refused("the cluster is being deleted")
	}
	owned, err := f.Rancher.Owned(ctx, p.config.AKSClusterConfig)
	if err == nil {
		p.before, p.after = owned.Spec, *owned.Spec.DeepCopy()
	}
	return err
}

// edited returns the config as it will be once the change has reached it.
func (p *Proposal) edited() *configs.Config {
	edited := *p.config
	edited.AKSClusterConfig = p.config.DeepCopy()
	edited.Spec = p.after
	inherited := policy.Controls(edited.Record.Inherited)
	for name, value := range p.annotations {
		if p.onRancher {
			inherited[name] = value
		} else {
			metav1.SetMetaDataAnnotation(&edited.ObjectMeta, name, value)
		}
	}
	edited.Inherit(inherited)
	return &edited
}

// Apply makes a proposed change. It fails if somebody has edited the spec since it was planned.
func (f *Fleet) Apply(ctx context.Context, p *Proposal) error {
	object, annotations := p.config.DeepCopy(), map[string]*string{}
	for name, value := range p.annotations {
		annotations[name] = &value
	}
	editsSpec := !reflect.DeepEqual(p.before, p.after)
	if len(annotations) > 0 && !p.onRancher && (!editsSpec || !p.ridesWithSpec()) {
		if err := f.annotateAll(ctx, object, annotations); err != nil {
			return err
		}
		annotations = nil
	}
	if !editsSpec && !p.onRancher {
		return nil
	}
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		config, err := f.Configs.Object(ctx, configs.RefTo(object))
		if err != nil {
			return err
		}
		owned, err := f.Rancher.Owned(ctx, config)
		switch {
		case err != nil:
			return err
		case !editsSpec:
			return f.Rancher.Save(ctx, owned, owned.Spec, annotations)
		case !reflect.DeepEqual(owned.Spec, p.before):
			return errors.New("its spec has changed since it was planned. Run the command again")
		}
		return f.Rancher.Save(ctx, owned, p.after, annotations)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", p.Title(), err)
	}
	return nil
}

// ridesWithSpec reports whether the annotations count on the object that owns the spec, so that one write makes the whole change.
func (p *Proposal) ridesWithSpec() bool {
	if rancher.Owner(p.config.AKSClusterConfig) == nil {
		return true
	}
	for name := range p.annotations {
		if _, own := p.config.Annotations[name]; own {
			return false
		}
	}
	return p.config.Policy().Trust != policy.TrustNone
}
