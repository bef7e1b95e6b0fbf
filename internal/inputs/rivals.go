package inputs

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
)

// rivals returns the other configs of the config's Azure cluster, in the order of their claims.
func (p *Planner) rivals(ctx context.Context, c *configs.Config) (rivals []*configs.Config, _ error) {
	namesakes, err := p.Lookup.Namesakes(ctx, c.AKSClusterConfig)
	if len(namesakes) == 0 {
		return nil, err
	}
	own, err := p.subscription(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, other := range namesakes {
		other.Published = c.Published
		switch subscription, err := p.subscription(ctx, other); {
		case failure.Of(err) != nil, apierrors.IsForbidden(err): // Without its credential it reaches no cluster.
		case err != nil:
			return nil, err
		case strings.EqualFold(subscription, own):
			rivals = append(rivals, other)
		}
	}
	return rivals, nil
}

func (p *Planner) subscription(ctx context.Context, c *configs.Config) (string, error) {
	if id, ok := aks.ParseID(c.Record.Cluster); ok {
		return id.Subscription, nil
	}
	_, id, err := p.Connect(ctx, c)
	return id.Subscription, err
}

// manager returns the rival that manages the cluster in the config's place, or nil.
// One that has failed before it got the cluster has no claim.
func manager(c *configs.Config, rivals []*configs.Config) *configs.Config {
	for _, other := range rivals {
		claims := other.Record.Cluster != "" || !other.Describe().State.Failed()
		if claims && configs.ByClaim(other, c) < 0 {
			return other
		}
	}
	return nil
}

// checkFirst fails if another config manages the cluster. Once a config has come first, later ones give way to it.
func (p *Planner) checkFirst(ctx context.Context, c *configs.Config) error {
	if c.Record.First {
		return nil
	}
	rivals, err := p.rivals(ctx, c)
	if other := manager(c, rivals); other != nil {
		return failure.Blocked("cannot manage cluster %s because an AKSClusterConfig exists with the same name and "+
			"resource group (%s/%s). This one goes on once that is gone",
			plan.Label(c.Name, c.Spec), other.Namespace, other.Name)
	}
	return err
}
