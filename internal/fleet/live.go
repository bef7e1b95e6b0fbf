package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/rancher"
)

// Live is a copy of the fleet that watches keep up to date. It asks only Kubernetes.
type Live struct {
	// Namespace is the only one that it follows, or "" for all.
	Namespace string
	mu        sync.Mutex
	clusters  map[client.ObjectKey]*Entry
	rollouts  map[client.ObjectKey]*v1alpha1.Rollout
	standards map[client.ObjectKey]*v1alpha1.Standard
	// inRancher has the labels of Rancher's clusters, and owned the config of each.
	inRancher map[string]map[string]string
	owned     map[string]client.ObjectKey
	// troubles says for each source why it is not being followed.
	troubles map[source]trouble
	filled   bool

	revision uint64
	// changed is closed at the next change.
	changed chan struct{}
}

// Watch returns the fleet of a namespace, or of all, and follows it until ctx ends.
func (f *Fleet) Watch(ctx context.Context, namespace string) *Live {
	l := &Live{
		clusters: map[client.ObjectKey]*Entry{}, rollouts: map[client.ObjectKey]*v1alpha1.Rollout{},
		inRancher: map[string]map[string]string{}, owned: map[string]client.ObjectKey{}, troubles: map[source]trouble{},
		standards: map[client.ObjectKey]*v1alpha1.Standard{}, changed: make(chan struct{}), Namespace: namespace,
	}
	l.follow(ctx, f, namespace)
	return l
}

// change runs apply under the lock, and wakes whoever waits if that reports a change.
func (l *Live) change(apply func() bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if apply() {
		l.revision++
		close(l.changed)
		l.changed = make(chan struct{})
	}
}

func (l *Live) seeConfig(key client.ObjectKey, config *api.AKSClusterConfig) {
	var entry Entry
	if config != nil {
		entry = Entry{Status: configs.StatusOf(config), Config: config}
	}
	l.change(func() bool {
		delete(l.clusters, key)
		if config != nil {
			l.put(key, entry)
		}
		return true
	})
}

func (l *Live) put(key client.ObjectKey, e Entry) {
	e.Labels, _ = rancher.Labels{ByCluster: l.inRancher}.Of(e.Config) // The watch reports its own failure.
	e.Revision = l.revision + 1
	if owner := rancher.Owner(e.Config); owner != nil {
		l.owned[owner.Name] = key
	}
	l.clusters[key] = &e
}

func (l *Live) seeRancher(cluster rancher.Cluster) {
	l.note(sourceRancher, nil)
	l.change(func() bool {
		if maps.Equal(l.inRancher[cluster.Name], cluster.Labels) {
			return false
		}
		l.inRancher[cluster.Name] = cluster.Labels
		if key := l.owned[cluster.Name]; l.clusters[key] != nil {
			l.put(key, *l.clusters[key])
		}
		return true
	})
}

func (l *Live) seeRollout(key client.ObjectKey, r *v1alpha1.Rollout) {
	l.change(func() bool {
		delete(l.rollouts, key)
		if r != nil {
			l.rollouts[key] = r
		}
		return true
	})
}

func (l *Live) seeStandard(key client.ObjectKey, s *v1alpha1.Standard) {
	l.change(func() bool {
		delete(l.standards, key)
		if s != nil {
			l.standards[key] = s
		}
		return true
	})
}

// Standards returns all of them, by name. They must not be changed.
func (l *Live) Standards() []*v1alpha1.Standard {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.standards), func(a, b *v1alpha1.Standard) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
	})
}

// Clusters returns all of them, in no order.
func (l *Live) Clusters() []*Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.clusters))
}

// Cluster returns one, or nil.
func (l *Live) Cluster(key client.ObjectKey) *Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.clusters[key]
}

// Rollouts returns all of them, the newest first. They must not be changed.
func (l *Live) Rollouts() []*v1alpha1.Rollout {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.rollouts), func(a, b *v1alpha1.Rollout) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
}

// Rollout returns one, or nil.
func (l *Live) Rollout(key client.ObjectKey) *v1alpha1.Rollout {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.rollouts[key]
}

// Freshness says how far the copy can be trusted.
type Freshness struct {
	// Revision grows with each change, and Changed is closed at the next.
	Revision uint64
	Changed  <-chan struct{}
	// Filled is false until the clusters have been listed once.
	Filled bool
	// Stale says why the clusters may be out of date, and Since when that began.
	Stale string
	Since time.Time
	// NoRollouts and NoStandards say why those cannot be followed.
	NoRollouts, NoStandards string
	// NoLabels says why the labels of Rancher's clusters are missing.
	NoLabels string
}

// Freshness returns it as it is now.
func (l *Live) Freshness() Freshness {
	l.mu.Lock()
	defer l.mu.Unlock()
	stale := cmp.Or(l.troubles[sourceServer], l.troubles[sourceConfigs])
	fresh := Freshness{
		Revision: l.revision, Changed: l.changed, Filled: l.filled,
		Stale: stale.why, Since: stale.since, NoRollouts: l.troubles[sourceRollouts].why,
		NoStandards: l.troubles[sourceStandards].why,
	}
	if len(l.owned) > 0 {
		fresh.NoLabels = l.troubles[sourceRancher].why
	}
	return fresh
}
