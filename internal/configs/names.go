package configs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
)

// namesLife is how long one list is kept up to date. New configs come in bursts,
// and between them no worker should follow every write of a fleet.
const namesLife = time.Minute

// names knows the Azure name of each config of a namespace. The API server cannot
// select by it, and a list for each new config would make an import quadratic.
type names struct {
	mu sync.Mutex
	// claims is nil while no watch keeps it true.
	claims map[types.UID]claim
	// changed is closed at the next change.
	changed chan struct{}
}

// claim is what decides which of two configs gets a name.
type claim struct {
	config, cluster string
	created         time.Time
	hasCluster      bool
}

func claimOf(object *api.AKSClusterConfig) claim {
	return claim{object.Name, object.Spec.ClusterName, object.CreationTimestamp.Time, object.Status.Phase != api.PhaseNew}
}

// precedes is true of a config that has its cluster, or else of the older.
func (c claim) precedes(other claim) bool {
	return c.hasCluster || other.created.IsZero() || c.created.Before(other.created) || c.created.Equal(other.created) && c.config < other.config
}

// Namesake returns the name of another config of the namespace that has first
// claim to the same cluster name, or "". The config need not be stored.
func (s *Store) Namesake(ctx context.Context, object *api.AKSClusterConfig) (string, error) {
	entry, _ := s.names.LoadOrStore(object.Namespace, &names{})
	n := entry.(*names)
	for {
		n.mu.Lock()
		claims, changed := n.claims, n.changed
		// Whoever has seen this config has seen every older one.
		_, current := claims[object.UID]
		var err error
		if claims == nil {
			claims, err = n.list(ctx, s.kube, object.Namespace)
			current = true
		}
		rival := firstRival(claims, claimOf(object))
		n.mu.Unlock()
		if current || object.UID == "" {
			return rival, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}

func firstRival(claims map[types.UID]claim, own claim) string {
	var rivals []string
	for other := range maps.Values(claims) {
		if other.config != own.config && strings.EqualFold(other.cluster, own.cluster) && other.precedes(own) {
			rivals = append(rivals, other.config)
		}
	}
	if rivals == nil {
		return ""
	}
	return slices.Min(rivals)
}

// list returns the claims, and keeps them if the caller may watch configs too.
func (n *names) list(ctx context.Context, kube client.WithWatch, namespace string) (map[types.UID]claim, error) {
	var list api.AKSClusterConfigList
	if err := kube.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing configs: %w", err)
	}
	claims := map[types.UID]claim{}
	for i := range list.Items {
		claims[list.Items[i].UID] = claimOf(&list.Items[i])
	}
	watching, stop := context.WithTimeout(context.WithoutCancel(ctx), namesLife)
	events, err := kube.Watch(watching, &api.AKSClusterConfigList{},
		&client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})
	if err != nil {
		stop()
		return claims, nil
	}
	n.claims, n.changed = claims, make(chan struct{})
	go func() {
		defer stop()
		n.follow(events)
	}()
	return claims, nil
}

func (n *names) follow(events watch.Interface) {
	defer n.change(func() { n.claims = nil })
	defer events.Stop()
	for event := range events.ResultChan() {
		switch object, ok := event.Object.(*api.AKSClusterConfig); {
		case !ok:
			return
		case event.Type == watch.Deleted:
			n.change(func() { delete(n.claims, object.UID) })
		default:
			n.change(func() { n.claims[object.UID] = claimOf(object) })
		}
	}
}

func (n *names) change(apply func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	apply()
	close(n.changed)
	n.changed = make(chan struct{})
}
