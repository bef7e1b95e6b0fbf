package emulator

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// cluster is a managed cluster. Its subscription's lock guards it.
type cluster struct {
	clusterConfig
	sub             *Subscription
	id, group, name string
	state, eTag     string
	running         release // trails version until an upgrade succeeds
	stopped         bool
	pools           []*pool
	operations      []*operation // those still running
	past            []pastPools  // what a lagging view may still show, oldest first
	credential      *credential
	kubeconfig      string // replaces the made-up one
}

// pastPools is how a cluster's pools looked until a moment.
type pastPools struct {
	until    time.Time
	profiles []object
}

// findCluster returns a cluster as it is now, or nil.
func (sub *Subscription) findCluster(group, name string, now time.Time) *cluster {
	key := strings.ToLower(sub.ClusterID(group, name))
	if cl := sub.clusters[key]; cl != nil {
		cl.settle(now) // This may complete its deletion.
	}
	return sub.clusters[key]
}

func (sub *Subscription) addCluster(group, name string, config clusterConfig) *cluster {
	cl := &cluster{
		clusterConfig: config, sub: sub, id: sub.ClusterID(group, name), group: group, name: name,
		eTag: uuid.NewString(), running: config.version,
	}
	sub.clusters[strings.ToLower(cl.id)] = cl
	return cl
}

func (cl *cluster) remove() {
	delete(cl.sub.clusters, strings.ToLower(cl.id))
	cl.sub.server.resources.removeUnder(cl.id)
}

func (cl *cluster) findPool(name string) *pool {
	for _, p := range cl.pools {
		if strings.EqualFold(p.name, name) {
			return p
		}
	}
	return nil
}

// operationOn returns the operation running on a pool, or on the cluster itself if p is nil.
func (cl *cluster) operationOn(p *pool) *operation {
	for _, op := range cl.operations {
		if op.pool == p {
			return op
		}
	}
	return nil
}

// renewETags marks a change to one pool, or to the cluster and all its pools if only is nil.
func (cl *cluster) renewETags(only *pool) {
	if only != nil {
		only.eTag = uuid.NewString()
		return
	}
	cl.eTag, cl.past = uuid.NewString(), nil
	for _, p := range cl.pools {
		p.eTag = uuid.NewString()
	}
}

// checkWritable refuses a write while the cluster is stopped, or an operation is in its way.
func (cl *cluster) checkWritable(inTheWay func(*operation) bool) *refusal {
	if refused := cl.checkIdle(inTheWay); refused != nil {
		return refused
	}
	if cl.stopped {
		return badRequest("OperationNotAllowed",
			"Operations are not allowed when the managed cluster is not in the Running power state.")
	}
	return nil
}

func (cl *cluster) checkIdle(inTheWay func(*operation) bool) *refusal {
	i := slices.IndexFunc(cl.operations, inTheWay)
	if i < 0 {
		return nil
	}
	op := cl.operations[i]
	what, state := "managed cluster "+cl.name, cl.state
	if op.pool != nil {
		what, state = "agent pool "+op.pool.name, op.pool.state
	}
	return refuse(http.StatusConflict, "OperationNotAllowed",
		"Operation is not allowed because there's an in progress operation (%s, operation ID: %s) on %s, "+
			"started on UTC %s. Please wait for it to finish before starting a new operation.",
		state, op.id, what, op.started.UTC().Format(time.RFC3339))
}

func anyOperation(*operation) bool { return true }

func (cl *cluster) shownState() string {
	if cl.sub.settings.ClusterUpdatesWithPools && len(cl.operations) > 0 && cl.operationOn(nil) == nil {
		return updating
	}
	return cl.state
}

// shownVersion chooses what a current*Version property says.
func (cl *cluster) shownVersion(target, running release) string {
	if cl.sub.settings.VersionSwitchesAtEnd {
		return running.String()
	}
	return target.String()
}

func (cl *cluster) powerState() object {
	if cl.stopped {
		return object{"code": "Stopped"}
	}
	return object{"code": "Running"}
}

func (cl *cluster) poolProfiles() []object {
	profiles := make([]object, len(cl.pools))
	for i, p := range cl.pools {
		profiles[i] = cl.poolProperties(p)
		profiles[i]["name"] = p.name
	}
	return profiles
}

// rememberPools notes how the pools look before they change, for a lagging view.
func (cl *cluster) rememberPools(at time.Time) {
	if cl.sub.settings.ClusterViewLag > 0 {
		cl.past = append(cl.past, pastPools{until: at, profiles: cl.poolProfiles()})
	}
}

func (cl *cluster) laggingPoolProfiles(now time.Time) []object {
	cl.past = slices.DeleteFunc(cl.past, func(p pastPools) bool {
		return now.Sub(p.until) >= cl.sub.settings.ClusterViewLag
	})
	if len(cl.past) > 0 {
		return cl.past[0].profiles
	}
	return cl.poolProfiles()
}

func (cl *cluster) render(poolProfiles []object) object {
	properties := with(child(cl.doc, "properties"), "agentPoolProfiles", poolProfiles)
	properties["provisioningState"] = cl.shownState()
	properties["powerState"] = cl.powerState()
	properties["currentKubernetesVersion"] = cl.shownVersion(cl.version, cl.running)
	doc := with(cl.doc, "properties", properties)
	doc["id"], doc["name"], doc["type"] = cl.id, cl.name, "Microsoft.ContainerService/ManagedClusters"
	if !cl.sub.settings.OmitETags {
		doc["eTag"] = cl.eTag
	}
	return doc
}

func (c *call) getCluster() *reply {
	return jsonReply(http.StatusOK, c.renderCluster(c.cluster, c.cluster.laggingPoolProfiles(c.now)))
}

// clustersPerPage is a guess, since Azure does not document its own.
const clustersPerPage = 50

func (c *call) listClusters() *reply {
	list, clusters, last := object{}, []object{}, ""
	for _, key := range slices.Sorted(maps.Keys(c.sub.clusters)) {
		cl := c.sub.clusters[key]
		if key <= c.skipToken || c.group != "" && !strings.EqualFold(c.group, cl.group) {
			continue
		}
		if len(clusters) == cmp.Or(c.sub.settings.ClustersPerPage, clustersPerPage) && !c.outside {
			list["nextLink"] = fmt.Sprintf("%s%s?api-version=%s&skipToken=%s",
				c.origin, c.path, c.apiVersion, url.QueryEscape(last))
			break
		}
		if cl.settle(c.now); c.sub.clusters[key] != nil {
			clusters, last = append(clusters, c.renderCluster(cl, cl.laggingPoolProfiles(c.now))), key
		}
	}
	list["value"] = clusters
	return jsonReply(http.StatusOK, list)
}
