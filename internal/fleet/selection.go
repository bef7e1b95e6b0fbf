package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// ErrNoSuchCluster means that a name matches nothing.
var ErrNoSuchCluster = errors.New("no config or Azure cluster is named")

// errNoLabels keeps a selector such as env!=prod from choosing every cluster.
var errNoLabels = failure.Refused("this account may not list Rancher's clusters, so a selector cannot see their "+
	"labels. Name the clusters, or ask for the right to list clusters.%s", rancher.ManagementGroup)

// Selection chooses configs. The zero value chooses all.
type Selection struct {
	Namespace string
	// Labels is a label selector, such as env=prod.
	Labels string
	// Failed chooses only those with a failure that is not cured, whatever else runs or waits.
	Failed bool
}

// Selector parses Labels.
func (s Selection) Selector() (labels.Selector, error) {
	selector, err := labels.Parse(s.Labels)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	return selector, nil
}

// List returns the chosen configs, in order.
func (f *Fleet) List(ctx context.Context, which Selection) ([]*api.AKSClusterConfig, error) {
	selector, err := which.Selector()
	if err != nil {
		return nil, err
	}
	var all api.AKSClusterConfigList
	if err := f.Kube.List(ctx, &all, client.InNamespace(which.Namespace)); err != nil {
		return nil, configs.Explain(err)
	}
	labelsOf, err := f.labelReader(ctx, which.Labels != "", all.Items)
	if err != nil {
		return nil, err
	}
	var chosen []*api.AKSClusterConfig
	for i := range all.Items {
		if object := &all.Items[i]; selector.Matches(labelsOf(object)) &&
			(!which.Failed || configs.StatusOf(object).Failure != "") {
			chosen = append(chosen, object)
		}
	}
	slices.SortFunc(chosen, func(a, b *api.AKSClusterConfig) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return chosen, nil
}

// labelReader returns the labels that a selector sees: those of a config, over those of its cluster in Rancher.
func (f *Fleet) labelReader(
	ctx context.Context, needed bool, all []api.AKSClusterConfig,
) (func(*api.AKSClusterConfig) labels.Set, error) {
	var inRancher map[string]map[string]string
	if needed && slices.ContainsFunc(all, func(c api.AKSClusterConfig) bool { return rancher.Owner(&c) != nil }) {
		var err error
		if inRancher, err = f.Rancher.Labels(ctx); apierrors.IsForbidden(err) {
			return nil, errNoLabels
		} else if err != nil {
			return nil, fmt.Errorf("reading the labels of Rancher's clusters: %w", err)
		}
	}
	return func(c *api.AKSClusterConfig) labels.Set {
		if owner := rancher.Owner(c); owner != nil {
			return labels.Merge(inRancher[owner.Name], c.Labels)
		}
		return c.Labels
	}, nil
}

// Find returns the one config that has the name, or whose cluster has it in
// Azure. The form namespace/name means only a config, so it is never ambiguous.
func (f *Fleet) Find(ctx context.Context, scope, name string) (*api.AKSClusterConfig, error) {
	namespace, _, qualified := strings.Cut(name, "/")
	if !qualified {
		namespace = scope
	}
	all, err := f.List(ctx, Selection{Namespace: namespace})
	if err != nil {
		return nil, err
	}
	found, err := only(all, name, func(c *api.AKSClusterConfig) bool {
		if qualified {
			return client.ObjectKeyFromObject(c).String() == name
		}
		return name != "" && (c.Name == name || strings.EqualFold(c.Spec.ClusterName, name))
	})
	if found == nil && err == nil {
		return nil, fmt.Errorf("%w %q%s; aksflow status lists them", ErrNoSuchCluster, name, status.InNamespace(namespace))
	}
	return found, err
}

// only returns the config that matches, or nil if none does.
func only(
	all []*api.AKSClusterConfig, name string, matches func(*api.AKSClusterConfig) bool,
) (*api.AKSClusterConfig, error) {
	var found *api.AKSClusterConfig
	var names []string
	for _, c := range all {
		if matches(c) {
			found = c
			names = append(names, fmt.Sprintf("%s/%s (%s in resource group %s)",
				c.Namespace, c.Name, c.Spec.ClusterName, c.Spec.ResourceGroup))
		}
	}
	if len(names) > 1 {
		return nil, fmt.Errorf("%q is ambiguous: it matches %s. Name the config as namespace/name",
			name, text.List(names, 20))
	}
	return found, nil
}
