package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// ErrNoSuchCluster means that a name matches nothing.
var ErrNoSuchCluster = errors.New("no config or Azure cluster is named")

// Selection chooses configs. The zero value chooses all.
type Selection struct {
	Namespace string
	// Labels is a label selector, such as env=prod.
	Labels string
	// Failed chooses only those with a failure that is not cured, whatever else runs or waits.
	Failed bool
	// NeedsPerson chooses those too that wait for an approval, a resume or the like.
	NeedsPerson bool
}

// Selector parses Labels.
func (s Selection) Selector() (labels.Selector, error) {
	selector, err := labels.Parse(s.Labels)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	return selector, nil
}

// Entry is one cluster of a fleet. It must not be changed. Its JSON is that of its status.
type Entry struct {
	status.Status
	Config *api.AKSClusterConfig `json:"-"`
	// Labels are the config's, over those of its cluster in Rancher if that was read.
	Labels labels.Set `json:"-"`
	// Revision is that of a [Live] fleet when this cluster last changed.
	Revision uint64 `json:"-"`
}

// Choose returns the chosen clusters, in order.
func (f *Fleet) Choose(ctx context.Context, which Selection) ([]*Entry, error) {
	selector, err := which.Selector()
	if err != nil {
		return nil, err
	}
	// Neither Rancher's list nor decoding the records holds up the list of configs.
	var beside sync.WaitGroup
	var inRancher rancher.Labels
	if !selector.Empty() {
		beside.Go(func() { inRancher = f.Rancher.Labels(ctx) })
	}
	var readings configs.FleetReadings
	beside.Go(func() { readings = f.Configs.Readings(ctx, which.Namespace) })
	var all []*Entry
	err = f.eachConfig(ctx, which.Namespace, func(config *api.AKSClusterConfig) {
		e := &Entry{Config: config}
		all = append(all, e)
		beside.Go(func() { e.Status = configs.StatusOf(config) })
	})
	if err != nil {
		return nil, configs.Explain(err)
	}
	beside.Wait()
	for _, e := range all {
		e.Reading = readings.Of(e.Config)
		e.Labels, err = inRancher.Of(e.Config)
		if err != nil {
			return nil, err
		}
	}
	chosen := slices.DeleteFunc(all, func(e *Entry) bool {
		return !selector.Matches(e.Labels) || which.Failed && e.Group() != status.GroupFailed ||
			which.NeedsPerson && !e.NeedsPerson()
	})
	slices.SortFunc(chosen, func(a, b *Entry) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return chosen, nil
}

// List returns the configs of the chosen clusters.
func (f *Fleet) List(ctx context.Context, which Selection) ([]*api.AKSClusterConfig, error) {
	chosen, err := f.Choose(ctx, which)
	return collect.Map(chosen, func(e *Entry) *api.AKSClusterConfig { return e.Config }), err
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
	found, err := onlyMatch(all, name, func(c *api.AKSClusterConfig) bool {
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

// onlyMatch returns the config that matches, or nil if none does.
func onlyMatch(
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
