package azure

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/aksflow/aksflow/internal/aks"
)

// maxPages ends a list whose links go round in a circle. A subscription has at most 5,000 clusters.
const maxPages = 5001

// Digest stays the same while only a cluster's autoscalers move.
type Digest [sha256.Size]byte

// Listed is a cluster in a subscription's list. It is decoded only if somebody asks.
type Listed struct {
	ID     aks.ID
	Digest Digest

	client *Client
	body   json.RawMessage
}

// Cluster decodes the entry.
func (l *Listed) Cluster() (*aks.Cluster, error) {
	var v View
	err := l.client.decode(&v, l.body)
	return v.Cluster, err
}

// List returns the clusters of the subscription that the credential may see. It fails unless it has had every page.
// An entry that cannot be understood is left out, so a cluster that is missing here may still exist.
func (c *Client) List(ctx context.Context) (all []*Listed, _ error) {
	next := resource{"/subscriptions/" + c.subscription + "/providers/Microsoft.ContainerService/managedClusters", aksAPI}
	for range maxPages {
		list, err := get[page[json.RawMessage]](ctx, c, next)
		if err != nil {
			return nil, err
		}
		for _, body := range list.Value {
			if id, digest, ok := identify(body); ok {
				all = append(all, &Listed{ID: id, Digest: digest, client: c, body: body})
			}
		}
		if list.NextLink == "" {
			return all, nil
		}
		link, err := url.Parse(list.NextLink)
		if err != nil {
			return nil, c.classify(err)
		}
		query := link.Query()
		query.Del("api-version")
		next = resource{link.Path, aksAPI + "&" + query.Encode()} // Not its host: the token goes only to ours.
	}
	return nil, errors.New("the pages of Azure's list of clusters do not end")
}

// members is a JSON object whose values are not looked into.
type members map[string]json.RawMessage

func identify(body json.RawMessage) (_ aks.ID, _ Digest, ok bool) {
	var cluster, properties members
	var pools []members
	var id string
	if json.Unmarshal(body, &cluster) != nil || json.Unmarshal(cluster["id"], &id) != nil ||
		json.Unmarshal(cluster["properties"], &properties) != nil {
		return aks.ID{}, Digest{}, false
	}
	if json.Unmarshal(properties["agentPoolProfiles"], &pools) == nil {
		delete(properties, "agentPoolProfiles")
	}
	for _, name := range []string{"properties", "eTag", "systemData"} {
		delete(cluster, name)
	}
	for _, pool := range pools {
		delete(pool, "eTag")
		if string(pool["enableAutoScaling"]) == "true" {
			delete(pool, "count")
		}
	}
	parsed, ok := aks.ParseID(id)
	return parsed, sha256.Sum256(patchOf(append(pools, cluster, properties))), ok
}

// SameLogin reports whether two clients act as the same principal in the same subscription.
func (c *Client) SameLogin(other *Client) bool {
	renamed := other.credential
	renamed.name = c.name
	return renamed == c.credential
}

// Is reports whether that is how Azure names the client's principal.
func (c *Client) Is(principal string) bool { return strings.EqualFold(principal, c.clientID) }

type fromListKey struct{}

// FromList lets a reading of a cluster come from a recent list of its subscription, which may lag behind a write.
func FromList(ctx context.Context) context.Context {
	return context.WithValue(ctx, fromListKey{}, true)
}

// listLife outlasts a plan of many clusters.
const listLife = 5 * time.Minute

// listed returns a cluster's document, or nil if it is to be read by itself.
func (c *Client) listed(ctx context.Context, id aks.ID) json.RawMessage {
	if ctx.Value(fromListKey{}) == nil {
		return nil
	}
	bodies, _ := c.shared.clusters.get(ctx, c, c.name, listLife,
		func(ctx context.Context, _ string) (map[string]json.RawMessage, error) {
			all, err := c.List(ctx)
			bodies := map[string]json.RawMessage{}
			for _, entry := range all {
				bodies[entry.ID.Key()] = entry.body
			}
			return bodies, err
		})
	return bodies[id.Key()]
}
