// Package rancher is the only code that knows Rancher's objects. All of it is
// optional: on a cluster without Rancher it finds nothing and does nothing.
package rancher

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
)

// indexLife bounds how often all provisioning clusters are listed for one that
// is not where Rancher puts them.
const indexLife = 10 * time.Second

// Client reads and writes Rancher's cluster objects. They are handled untyped,
// so that every field of every Rancher version survives a write.
type Client struct {
	kube                     client.Client
	dynamic                  dynamic.Interface
	metadata                 metadata.Interface
	management, provisioning *kind
	predecessor              predecessor
	// seen has an *object for each [place] that is likely to be written soon.
	seen      *cache.LRUExpireCache
	onDisplay atomic.Pointer[func(management string)]

	mu sync.Mutex
	// index maps a management cluster's name to its provisioning cluster.
	index        map[string]client.ObjectKey
	indexExpires time.Time
}

// New returns a client. It makes no request.
func New(config *rest.Config, kube client.Client) (*Client, error) {
	dyn, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("setting up the Kubernetes client: %w", err)
	}
	disco, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("setting up Kubernetes discovery: %w", err)
	}
	meta, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("setting up the Kubernetes client: %w", err)
	}
	return Over(kube, dyn, meta, discoverWith(disco.RESTClient())), nil
}

// Over is [New] for a caller that has the clients.
func Over(kube client.Client, dyn dynamic.Interface, meta metadata.Interface, discover Discover) *Client {
	return &Client{
		kube: kube, dynamic: dyn, metadata: meta, seen: cache.NewLRUExpireCache(maxSeen),
		management:   &kind{group: ManagementGroup, discover: discover},
		provisioning: &kind{group: ProvisioningGroup, discover: discover},
	}
}

// Served says how the clusters of [ManagementGroup] or [ProvisioningGroup] are served.
func (c *Client) Served(ctx context.Context, group string) (Served, error) {
	if group == ManagementGroup {
		return c.management.get(ctx)
	}
	return c.provisioning.get(ctx)
}

// Owner returns the reference to the management cluster that owns a config's spec, or nil.
func Owner(config *api.AKSClusterConfig) *metav1.OwnerReference {
	for i, ref := range config.OwnerReferences {
		if ref.Kind == "Cluster" && strings.HasPrefix(ref.APIVersion, ManagementGroup+"/") {
			return &config.OwnerReferences[i]
		}
	}
	return nil
}

// object is one of Rancher's clusters, and the way to write it back.
type object struct {
	*unstructured.Unstructured
	served Served
	client dynamic.ResourceInterface
}

// updateStatus writes the status wherever the kind keeps it.
func (o *object) updateStatus(ctx context.Context, options metav1.UpdateOptions) (*unstructured.Unstructured, error) {
	o.SetManagedFields(nil) // The API server then keeps its own, and need not decode them.
	if o.served.StatusSubresource {
		return o.client.UpdateStatus(ctx, o.Unstructured, options)
	}
	return o.client.Update(ctx, o.Unstructured, options)
}

// get returns nil if the object or its kind is absent.
func (c *Client) get(ctx context.Context, k *kind, key client.ObjectKey) (*object, error) {
	served, err := k.get(ctx)
	if err != nil {
		return nil, err
	}
	if served.Absent() {
		k.sayOnce(ctx, "Rancher's kind is not installed, so progress is not shown on it")
		return nil, nil
	}
	resource := c.dynamic.Resource(served.Resource).Namespace(key.Namespace)
	found, err := resource.Get(ctx, key.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err):
		k.forget() // A 404 with no Status in it: this version is no longer served.
		return nil, errStale
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return &object{Unstructured: found, served: served, client: resource}, nil
}

// managementCluster follows the config's owner reference. It does not compare
// the UID, which a restore from backup changes.
func (c *Client) managementCluster(ctx context.Context, config *api.AKSClusterConfig) (*object, error) {
	owner := Owner(config)
	if owner == nil {
		return nil, nil
	}
	return c.get(ctx, c.management, client.ObjectKey{Name: owner.Name})
}

// provisioningCluster returns the one whose status names the management cluster.
func (c *Client) provisioningCluster(ctx context.Context, management, workspace string) (*object, error) {
	linked := func(key client.ObjectKey) (*object, error) {
		if key.Namespace == "" {
			return nil, nil
		}
		found, err := c.get(ctx, c.provisioning, key)
		if found == nil || managementName(found.Unstructured) != management {
			return nil, err
		}
		return found, nil
	}
	if found, err := linked(client.ObjectKey{Namespace: workspace, Name: management}); found != nil || err != nil {
		return found, err
	}
	key, err := c.lookUp(ctx, management)
	if err != nil {
		return nil, err
	}
	return linked(key)
}

func (c *Client) lookUp(ctx context.Context, management string) (client.ObjectKey, error) {
	served, err := c.provisioning.get(ctx)
	if err != nil || served.Absent() {
		return client.ObjectKey{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().After(c.indexExpires) {
		list, err := c.dynamic.Resource(served.Resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return client.ObjectKey{}, err
		}
		c.index, c.indexExpires = map[string]client.ObjectKey{}, time.Now().Add(indexLife)
		for i := range list.Items {
			c.index[managementName(&list.Items[i])] = client.ObjectKeyFromObject(&list.Items[i])
		}
	}
	return c.index[management], nil
}

func managementName(provisioning *unstructured.Unstructured) string {
	name, _, _ := unstructured.NestedString(provisioning.Object, "status", "clusterName")
	return name
}
