package configs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
)

// namesLife is how long one list is kept up to date. New configs come in bursts,
// and between them no worker should follow every write of a fleet.
const namesLife = time.Minute

// names knows the Azure name of each config of a namespace, or of all. The API server cannot
// select by it, and a list for each new config would make an import quadratic.
type names struct {
	mu sync.Mutex
	// claims is nil while no watch keeps it true.
	claims map[types.UID]claim
	// changed is closed at the next change.
	changed chan struct{}
}

// claim is the cluster that a config names.
type claim struct {
	config  Ref
	cluster string
}

func claimOf(object *api.AKSClusterConfig) claim { return claim{RefTo(object), ClusterKey(object)} }

// ClusterKey returns the resource group and the name of the cluster that a config manages or asks for.
func ClusterKey(object *api.AKSClusterConfig) string {
	id := aks.ID{Group: object.Spec.ResourceGroup, Name: object.Spec.ClusterName}
	// A spec that names another cluster than its record does is refused, so only such a config's record is worth opening.
	if object.Status.FailureMessage != "" {
		if c, err := Open(object); err == nil && c.Record.Cluster != "" {
			id, _ = plan.Bound(&c.Record, "")
		}
	}
	return id.Key()
}

// Namesakes returns the other configs with the same [ClusterKey], in the store's scope
// or, if the caller may not list that, in the config's namespace. The config need not be stored.
func (s *Store) Namesakes(ctx context.Context, object *api.AKSClusterConfig) (others []*Config, _ error) {
	refs, err := s.claimants(ctx, s.Scope, object)
	if apierrors.IsForbidden(err) {
		refs, err = s.claimants(ctx, object.Namespace, object)
	}
	if err != nil {
		return nil, err
	}
	for _, ref := range refs {
		switch other, err := s.Get(ctx, ref); {
		case errors.Is(err, ErrGone), failure.Of(err) != nil: // With a damaged record it changes nothing.
		case err != nil:
			return nil, err
		case !Released(other.AKSClusterConfig):
			others = append(others, other)
		}
	}
	slices.SortFunc(others, ByClaim)
	return others, nil
}

// ByClaim orders the configs of one cluster, so that the first is the one to manage it.
func ByClaim(a, b *Config) int {
	rank := func(c *Config) int {
		switch {
		case c.Record.First:
			return 0
		case c.Record.Cluster != "" || c.Record.Settled != nil:
			return 1
		case !c.CreationTimestamp.IsZero():
			return 2
		}
		return 3 // It is only in a file that is being planned.
	}
	return cmp.Or(rank(a)-rank(b), a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		strings.Compare(key(a.AKSClusterConfig), key(b.AKSClusterConfig)))
}

func (s *Store) claimants(ctx context.Context, namespace string, object *api.AKSClusterConfig) ([]Ref, error) {
	entry, _ := s.names.LoadOrStore(namespace, &names{})
	n, own := entry.(*names), claimOf(object)
	for {
		n.mu.Lock()
		claims, changed := n.claims, n.changed
		// Whoever has seen this config has seen every older one.
		_, current := claims[object.UID]
		var err error
		if claims == nil {
			claims, err = n.list(ctx, s.kube, namespace)
			current = true
		}
		refs := othersOf(claims, own)
		n.mu.Unlock()
		if current || object.UID == "" {
			return refs, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func othersOf(claims map[types.UID]claim, own claim) (refs []Ref) {
	for _, other := range claims {
		if other.cluster == own.cluster &&
			(other.config.Namespace != own.config.Namespace || other.config.Name != own.config.Name) {
			refs = append(refs, other.config)
		}
	}
	return refs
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
