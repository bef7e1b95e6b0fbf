package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/rancher"
)

// Apply makes a proposed change. It fails if somebody has edited the spec since it was planned.
func (f *Editor) Apply(ctx context.Context, p *Proposal) error {
	if p.failures != nil {
		return f.applyRetry(ctx, p)
	}
	withSpec := p.onRancher
	if rancher.Owner(p.config.AKSClusterConfig) == nil && p.editsSpec() {
		withSpec = p.onConfig
	} else if len(p.onConfig) > 0 { // First, so that a policy governs the edit.
		if err := f.applyToConfig(ctx, p); err != nil {
			return err
		}
	}
	if !p.editsSpec() && len(withSpec) == 0 {
		return nil
	}
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		config, err := f.Configs.Get(ctx, configs.RefTo(p.config.AKSClusterConfig))
		if err != nil {
			return err
		}
		owned, err := f.Rancher.Owned(ctx, config.AKSClusterConfig)
		switch {
		case err != nil:
			return err
		case !p.editsSpec() && !isEdit(withSpec):
			return f.Rancher.Save(ctx, owned, owned.Spec, withSpec)
		case !p.editsSpec():
			return f.save(ctx, config, owned, owned.Spec, p.author, withSpec)
		case !reflect.DeepEqual(owned.Spec, p.before):
			return errors.New("its spec has changed since it was planned. Run the command again")
		}
		return f.save(ctx, config, owned, p.after, p.author, withSpec)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", p.Title(), err)
	}
	return nil
}

// save makes an edit where the spec is owned, and signs it.
func (f *Editor) save(
	ctx context.Context, c *configs.Config, owned *rancher.Owned, spec api.Spec, author string,
	annotations map[string]*string,
) error {
	c.SeeCluster(owned)
	return f.Rancher.Save(ctx, owned, spec, f.signed(ctx, c, owned.InRancher(), author, annotations))
}

func (f *Editor) applyToConfig(ctx context.Context, p *Proposal) error {
	c := p.config
	if !isEdit(p.onConfig) {
		return f.annotateAt(ctx, c.DeepCopy(), p.configVersion, p.onConfig)
	}
	// The list of editors is added to, so it must be the one that the config has now.
	again := func(err error) bool { return apierrors.IsConflict(err) && p.configVersion == "" }
	return retry.OnError(retry.DefaultBackoff, again, func() error {
		err := f.annotateAt(ctx, c.DeepCopy(), cmp.Or(p.configVersion, c.ResourceVersion),
			f.signed(ctx, c, false, p.author, p.onConfig))
		if !again(err) {
			return err
		}
		fresh, readErr := f.Configs.Get(ctx, configs.RefTo(c.AKSClusterConfig))
		if readErr != nil {
			return readErr
		}
		c = fresh
		return cmp.Or(f.Inherit(ctx, c), err)
	})
}
