package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/aksflow/aksflow/internal/plan"
)

// view is one reading of a cluster. It is shared, so it is never changed.
type view struct {
	// cluster is nil if Azure has none.
	cluster *plan.Cluster
	// asked and answered bracket the request.
	asked, answered time.Time

	raw   document
	model armcontainerservice.ManagedCluster
	// rawPools holds the pools that were read by themselves.
	rawPools map[string]document
}

// document is a resource exactly as Azure sent it.
type document struct {
	body json.RawMessage
	eTag *string
}

// pool returns nil if the pool or the whole cluster is absent.
func (v *view) pool(name string) *plan.Pool {
	if v.cluster == nil {
		return nil
	}
	return v.cluster.Pool(name)
}

// Observe reads a cluster, or returns nil if there is none. The cluster's own
// view of its pools may lag, so those named are each read by themselves.
//
// If work on one of them has ended and the view does not show that yet, it waits
// for the view, up to a minute. The plan takes that pool off the pending list,
// after which the next one would believe the view.
func (c *Client) Observe(ctx context.Context, id plan.ID, pools ...string) (*plan.Cluster, error) {
	for wait := c.tick; ; wait *= 2 {
		v, err := c.read(ctx, id)
		if err != nil {
			return nil, err
		}
		fresh, err := c.refresh(ctx, id, v, pools...)
		if err != nil {
			return nil, err
		}
		lags := func(name string) bool {
			pool := fresh.pool(name)
			return (pool == nil || pool.State == plan.Succeeded) && !reflect.DeepEqual(pool, v.pool(name))
		}
		if wait > 32*c.tick || !slices.ContainsFunc(pools, lags) {
			return fresh.cluster, nil
		}
		if err := pause(ctx, wait); err != nil {
			return nil, err
		}
	}
}

func (c *Client) read(ctx context.Context, id plan.ID) (*view, error) {
	v := &view{asked: time.Now()}
	var resp *http.Response
	got, err := c.clusters.Get(policy.WithCaptureResponse(ctx, &resp), id.Group, id.Name, nil)
	v.answered = time.Now()
	if err = c.classify(err); isAbsent(err) {
		return v, nil
	} else if err != nil {
		return nil, err
	}
	if v.raw.body, err = runtime.Payload(resp); err != nil {
		return nil, c.classify(err)
	}
	v.model, v.raw.eTag = got.ManagedCluster, got.ETag
	v.cluster = observeCluster(&got.ManagedCluster)
	return v, nil
}

// isAbsent is true only for the codes that are known to mean "gone". Other 404s
// are about the subscription, the provider or the API version, or are a proxy's.
func isAbsent(err error) bool {
	return hasStatus(err, http.StatusNotFound) && hasCode(err, "ResourceNotFound", "ResourceGroupNotFound", "NotFound")
}

// refresh returns v with the named pools as they are now.
func (c *Client) refresh(ctx context.Context, id plan.ID, v *view, pools ...string) (*view, error) {
	if v.cluster == nil || len(pools) == 0 {
		return v, nil
	}
	fresh, cluster := *v, *v.cluster
	fresh.cluster, fresh.rawPools, cluster.Pools = &cluster, map[string]document{}, slices.Clone(cluster.Pools)
	maps.Copy(fresh.rawPools, v.rawPools)
	for _, name := range pools {
		cluster.Pools = slices.DeleteFunc(cluster.Pools, func(p plan.Pool) bool { return p.Name == name })
		var resp *http.Response
		_, err := c.pools.Get(policy.WithCaptureResponse(ctx, &resp), id.Group, id.Name, name, nil)
		if err = c.classify(err); isAbsent(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		body, err := runtime.Payload(resp)
		if err != nil {
			return nil, c.classify(err)
		}
		// A pool's properties are what the cluster lists as its profile.
		var pool struct {
			Properties armcontainerservice.ManagedClusterAgentPoolProfile `json:"properties"`
		}
		if err := json.Unmarshal(body, &pool); err != nil {
			return nil, fmt.Errorf("reading node pool %s: %w", name, err)
		}
		pool.Properties.Name = &name
		cluster.Pools = append(cluster.Pools, observePool(&pool.Properties))
		fresh.rawPools[name] = document{body: body, eTag: pool.Properties.ETag}
	}
	sortPools(cluster.Pools)
	return &fresh, nil
}

// views lets the steps that run side by side on a cluster share their readings.
type views struct {
	mu      sync.Mutex
	watches map[plan.ID]*watch
}

type watch struct {
	users int
	// latest is a mutex that a cancelled step can stop waiting for.
	latest chan *view
}

// watch returns the cluster's shared readings, and the function that ends their use.
func (vs *views) watch(id plan.ID) (*watch, func()) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	w := vs.watches[id]
	if w == nil {
		w = &watch{latest: make(chan *view, 1)}
		w.latest <- nil
		if vs.watches == nil {
			vs.watches = map[plan.ID]*watch{}
		}
		vs.watches[id] = w
	}
	w.users++
	return w, func() {
		vs.mu.Lock()
		defer vs.mu.Unlock()
		if w.users--; w.users == 0 {
			delete(vs.watches, id)
		}
	}
}

// since returns a reading that was asked for after the given time, calling read
// only if no other step has one.
func (w *watch) since(ctx context.Context, after time.Time, read func() (*view, error)) (*view, error) {
	var latest *view
	select {
	case latest = <-w.latest:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	defer func() { w.latest <- latest }()
	if latest != nil && latest.asked.After(after) {
		return latest, nil
	}
	v, err := read()
	if err == nil {
		latest = v
	}
	return v, err
}
