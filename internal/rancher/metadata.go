package rancher

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/aksflow/aksflow/api"
)

// Read returns the config's management cluster as it is now. It returns nil if there
// is no such cluster, or if the caller may not read it.
func (c *Client) Read(ctx context.Context, config *api.AKSClusterConfig) (*Owned, error) {
	owned, err := c.ReadOrFail(ctx, config)
	if apierrors.IsForbidden(err) {
		c.management.sayOnce(ctx,
			"aksflow may not read Rancher's kind, so annotations on it do not count; aksflow doctor names the permissions")
		return nil, nil
	}
	return owned, err
}

// ReadOrFail is [Client.Read] for a caller that cannot do without the right to read.
func (c *Client) ReadOrFail(ctx context.Context, config *api.AKSClusterConfig) (*Owned, error) {
	cluster, err := c.managementCluster(ctx, config)
	if errors.Is(err, errStale) {
		cluster, err = c.managementCluster(ctx, config)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the cluster in Rancher: %w", err)
	case cluster == nil:
		return nil, nil
	}
	c.seen.Add(place{c.management, cluster.GetName()}, cluster, readLife)
	spec, _ := specAt(cluster.Unstructured, specPath...) // Its policies count even if it has no spec that can be read.
	return &Owned{Spec: *cmp.Or(spec, &api.Spec{}), config: config, cluster: cluster}, nil
}
