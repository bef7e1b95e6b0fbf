package rancher

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// The API groups of Rancher's two kinds named Cluster.
const (
	ManagementGroup   = "management.cattle.io"
	ProvisioningGroup = "provisioning.cattle.io"
)

const (
	// Discovery changes when Rancher is installed or upgraded. A kind that is
	// served is looked up again early if a request for it goes wrong.
	servedLife = time.Minute
	absentLife = 2 * time.Second
)

// Served says how the API server serves one of Rancher's kinds.
type Served struct {
	// Resource has no version if the kind is absent.
	Resource schema.GroupVersionResource
	// StatusSubresource is false up to Rancher 2.14 for management clusters.
	StatusSubresource bool
}

// Absent reports whether no version of the group serves the kind.
func (s Served) Absent() bool { return s.Resource.Version == "" }

// kind remembers how a group's clusters are served.
type kind struct {
	group    string
	discover Discover
	// watched has the [display] of each cluster while the kind is watched.
	watched atomic.Pointer[cache.Indexer]

	mu      sync.Mutex
	served  Served
	expires time.Time
}

func (k *kind) get(ctx context.Context) (Served, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Now().Before(k.expires) {
		return k.served, nil
	}
	served, err := k.discover(ctx, k.group)
	if err != nil {
		return Served{}, fmt.Errorf("discovering clusters.%s: %w", k.group, err)
	}
	k.served, k.expires = served, time.Now().Add(servedLife)
	if served.Absent() {
		k.expires = time.Now().Add(absentLife)
	}
	return served, nil
}

func (k *kind) forget() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.expires = time.Time{}
}

// said is shared by a process's clients, so that its starter and its worker do not both speak.
var said sync.Map

// sayOnce logs a lasting state of the kind.
func (k *kind) sayOnce(ctx context.Context, message string) {
	if _, already := said.LoadOrStore(k.group+message, true); !already {
		log.FromContext(ctx).Info(message, "kind", "clusters."+k.group)
	}
}

// Discover asks how the API server serves a group's clusters.
type Discover func(ctx context.Context, group string) (Served, error)

// discoverWith tries every version of the group: the preferred one need not serve clusters.
func discoverWith(server rest.Interface) Discover {
	return func(ctx context.Context, name string) (Served, error) {
		var group metav1.APIGroup
		if err := server.Get().AbsPath("/apis", name).Do(ctx).Into(&group); err != nil {
			return Served{}, client.IgnoreNotFound(err)
		}
		for _, version := range group.Versions {
			var list metav1.APIResourceList
			err := server.Get().AbsPath("/apis", version.GroupVersion).Do(ctx).Into(&list)
			if client.IgnoreNotFound(err) != nil {
				return Served{}, err
			}
			has := func(name string) bool {
				return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == name })
			}
			if has("clusters") {
				resource := schema.GroupVersionResource{Group: name, Version: version.Version, Resource: "clusters"}
				return Served{Resource: resource, StatusSubresource: has("clusters/status")}, nil
			}
		}
		return Served{}, nil
	}
}
