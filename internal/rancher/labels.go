package rancher

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
)

// ErrNoLabels keeps a selector such as env!=prod from choosing every cluster.
var ErrNoLabels = failure.Refused("this account may not list Rancher's clusters, so a selector cannot see their "+
	"labels. Name the clusters, or ask for the right to list clusters.%s", ManagementGroup)

// Labels has those of Rancher's clusters by name, or why they could not be read.
type Labels struct {
	ByCluster map[string]map[string]string
	// Sources has the [SourceOf] each.
	Sources map[string]string
	err     error
}

// Labels reads those of every management cluster. A failure shows only for a config that needs them.
func (c *Client) Labels(ctx context.Context) Labels {
	served, err := c.management.get(ctx)
	if err != nil || served.Absent() {
		return Labels{err: err}
	}
	list, err := c.metadata.Resource(served.Resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return Labels{err: err}
	}
	all := Labels{ByCluster: map[string]map[string]string{}, Sources: map[string]string{}}
	for i := range list.Items {
		all.ByCluster[list.Items[i].Name] = list.Items[i].Labels
		all.Sources[list.Items[i].Name] = SourceOf(&list.Items[i])
	}
	return all
}

// Of returns the labels that a selector sees: those of a config, over those of its cluster in Rancher.
func (l Labels) Of(config *api.AKSClusterConfig) (labels.Set, error) {
	switch owner := Owner(config); {
	case owner == nil:
		return config.Labels, nil
	case l.err == nil:
		return labels.Merge(l.ByCluster[owner.Name], config.Labels), nil
	case apierrors.IsForbidden(l.err):
		return nil, ErrNoLabels
	}
	return nil, fmt.Errorf("reading the labels of Rancher's clusters: %w", l.err)
}

// SourceOf is that of the object which has a config's spec.
func (l Labels) SourceOf(config *api.AKSClusterConfig) string {
	if owner := Owner(config); owner != nil {
		return l.Sources[owner.Name]
	}
	return SourceOf(config)
}
