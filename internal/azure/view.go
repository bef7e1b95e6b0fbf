package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
)

// View is one reading of a cluster. It is shared, so it is never changed.
type View struct {
	// Cluster is nil if Azure has none.
	Cluster *aks.Cluster
	// asked and Answered bracket the request.
	asked, Answered time.Time

	raw   document
	model armcontainerservice.ManagedCluster
	// rawPools holds the properties of the pools that were read by themselves.
	rawPools map[string]document
}

// document is a resource exactly as Azure sent it.
type document struct {
	body json.RawMessage
	eTag *string
}

// Pool returns nil if the pool or the whole cluster is absent.
func (v *View) Pool(name string) *aks.Pool { return v.Cluster.Pool(name) }

// Observe reads a cluster, or returns nil if there is none. The cluster's own
// view of its pools may lag, so those named are each read by themselves.
//
// If work on one of them has ended and the view does not show that yet, it waits
// for the view, up to a minute. The plan takes that pool off the pending list,
// after which the next one would believe the view.
func (c *Client) Observe(ctx context.Context, id aks.ID, pools ...string) (*aks.Cluster, error) {
	for wait := c.tick; ; wait *= 2 {
		v, err := c.Read(ctx, id)
		if err != nil {
			return nil, err
		}
		fresh, err := c.ReadPools(ctx, id, v, pools...)
		if err != nil {
			return nil, err
		}
		lags := func(name string) bool {
			pool := fresh.Pool(name)
			return (pool == nil || pool.State == aks.Succeeded) &&
				!reflect.DeepEqual(withoutProperties(pool), withoutProperties(v.Pool(name)))
		}
		if wait > 32*c.tick || !slices.ContainsFunc(pools, lags) {
			return fresh.Cluster, nil
		}
		if err := Pause(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// withoutProperties makes a pool that was read by itself comparable with the cluster's view of it,
// which Azure spells differently.
func withoutProperties(pool *aks.Pool) aks.Pool {
	plain := value(pool)
	plain.Properties = nil
	return plain
}

// Read reads a cluster, with its own list of its pools.
func (c *Client) Read(ctx context.Context, id aks.ID) (*View, error) {
	v := &View{asked: time.Now()}
	if body := c.listed(ctx, id); body != nil {
		return v, c.decode(v, body)
	}
	body, err := c.request(ctx, http.MethodGet, c.inCluster(id), nil)
	v.Answered = time.Now()
	if isAbsent(err) {
		return v, nil
	} else if err != nil {
		return nil, err
	}
	if err := c.decode(v, body); err != nil {
		return nil, err
	}
	return v, nil
}

// decode fills a view from a cluster's document.
func (c *Client) decode(v *View, body []byte) (err error) {
	var raw struct {
		Properties struct{ AgentPoolProfiles []json.RawMessage }
	}
	if err := cmp.Or(json.Unmarshal(body, &v.model), json.Unmarshal(body, &raw)); err != nil {
		return c.classify(err)
	}
	v.raw = document{body: body, eTag: v.model.ETag}
	v.Cluster, err = observeCluster(&v.model, raw.Properties.AgentPoolProfiles)
	if err == nil {
		v.Cluster.Document = body
	}
	return err
}

// isAbsent is true only for the codes that are known to mean "gone". Other 404s
// are about the subscription, the provider or the API version, or are a proxy's.
func isAbsent(err error) bool {
	return HasStatus(err, http.StatusNotFound) && HasCode(err, "ResourceNotFound", "ResourceGroupNotFound", "NotFound")
}

// ReadPools returns v with the named pools as they are now. The name "" is passed over.
func (c *Client) ReadPools(ctx context.Context, id aks.ID, v *View, pools ...string) (*View, error) {
	pools = slices.DeleteFunc(slices.Clone(pools), func(name string) bool { return name == "" })
	if v.Cluster == nil || len(pools) == 0 {
		return v, nil
	}
	fresh, cluster := *v, *v.Cluster
	cluster.Pools = slices.Clone(cluster.Pools)
	fresh.Cluster, fresh.rawPools = &cluster, collect.Merge(v.rawPools, nil)
	for _, name := range pools {
		cluster.Pools = slices.DeleteFunc(cluster.Pools, func(p aks.Pool) bool { return p.Name == name })
		body, err := c.request(ctx, http.MethodGet, c.inCluster(id, "agentPools", name), nil)
		if isAbsent(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		// A pool's properties are what the cluster lists as its profile.
		var raw struct{ Properties json.RawMessage }
		var model struct {
			Properties armcontainerservice.ManagedClusterAgentPoolProfile
		}
		if err := cmp.Or(json.Unmarshal(body, &raw), json.Unmarshal(body, &model)); err != nil {
			return nil, fmt.Errorf("reading node pool %s: %w", name, err)
		}
		model.Properties.Name = &name
		pool, err := observePool(&model.Properties, raw.Properties)
		if err != nil {
			return nil, err
		}
		cluster.Pools = append(cluster.Pools, pool)
		fresh.rawPools[name] = document{body: raw.Properties, eTag: model.Properties.ETag}
	}
	sortPools(cluster.Pools)
	return &fresh, nil
}
