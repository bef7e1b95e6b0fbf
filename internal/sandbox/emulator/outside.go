package emulator

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Outside makes a request as a person in the portal would: under the same
// rules, and starting real operations, but with no token or throttling, and
// left out of [Subscription.Writes]. The path is a resource ID, such as
// [Subscription.ClusterID] returns. The result is the answer's body; a refusal
// is an error that gives Azure's code and message.
func (sub *Subscription) Outside(method, path, body string) ([]byte, error) {
	c := &call{
		sub: sub, path: path, origin: sub.server.url, apiVersion: newestAPIVersion, body: []byte(body), outside: true,
	}
	var known bool
	if c.route, c.target, known = findRoute(method, path); !known || !strings.EqualFold(c.subscriptionID, sub.ID) {
		return nil, fmt.Errorf("%s %s is not a request for subscription %s", method, path, sub.ID)
	}
	sub.mu.Lock()
	defer sub.mu.Unlock()
	c.now = time.Now()
	answer := c.act()
	c.recordLocked(answer)
	if answer.status >= http.StatusBadRequest {
		return nil, fmt.Errorf("%s %s: %d %s", method, path, answer.status, answer.body)
	}
	return answer.body, nil
}

// StopCluster stops a cluster at once. A POST to its /stop does so as an operation.
func (sub *Subscription) StopCluster(group, name string) error {
	return sub.setStopped(group, name, true)
}

// StartCluster starts a cluster at once. A POST to its /start does so as an operation.
func (sub *Subscription) StartCluster(group, name string) error {
	return sub.setStopped(group, name, false)
}

func (sub *Subscription) setStopped(group, name string, stopped bool) error {
	return sub.changeCluster(group, name, func(cl *cluster) error {
		cl.stopped = stopped
		cl.renewETags(nil)
		return nil
	})
}

// SetNodeCount changes a pool's count at once and with no operation, as the autoscaler does.
func (sub *Subscription) SetNodeCount(group, name, poolName string, count int) error {
	return sub.changePool(group, name, poolName, func(_ *cluster, p *pool) {
		p.properties, p.spec.Count, p.nodes = with(p.properties, "count", count), count, count
	})
}

// SetPoolStopped stops or starts a pool at once. A PUT of its powerState does so as an operation.
func (sub *Subscription) SetPoolStopped(group, name, poolName string, stopped bool) error {
	return sub.changePool(group, name, poolName, func(cl *cluster, p *pool) {
		if p.spec.PowerState.Code = "Running"; stopped {
			p.spec.PowerState.Code = "Stopped"
		}
		p.properties, cl.past = with(p.properties, "powerState.code", p.spec.PowerState.Code), nil
	})
}

// ReplaceCluster puts a twin with another resourceUID in a cluster's place at once,
// as if it had been deleted and somebody had built it again.
func (sub *Subscription) ReplaceCluster(group, name string) error {
	return sub.changeCluster(group, name, func(cl *cluster) error {
		cl.preemptAll(time.Now())
		sub.server.resources.removeUnder(cl.id)
		cl.doc = with(cl.doc, "properties.resourceUID", uuid.NewString())
		cl.renewETags(nil)
		return nil
	})
}

// RemoveCluster makes a cluster vanish at once.
func (sub *Subscription) RemoveCluster(group, name string) error {
	return sub.changeCluster(group, name, func(cl *cluster) error {
		cl.vanish()
		return nil
	})
}

// RemovePool makes a pool vanish at once.
func (sub *Subscription) RemovePool(group, name, poolName string) error {
	return sub.changePool(group, name, poolName, func(cl *cluster, p *pool) {
		for op := cl.operationOn(p); op != nil; op = cl.operationOn(p) {
			op.preemptByDelete(time.Now())
		}
		cl.pools = slices.DeleteFunc(cl.pools, func(other *pool) bool { return other == p })
		cl.past = nil
	})
}

// RemoveWorkspace makes a Log Analytics workspace vanish at once.
func (sub *Subscription) RemoveWorkspace(group, name string) {
	sub.server.resources.removeUnder(sub.resourceID(group, workspaceType, name))
}

// RemoveResourceGroup makes a resource group vanish at once, with its clusters and workspaces.
func (sub *Subscription) RemoveResourceGroup(group string) error {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	key := strings.ToLower(group)
	if sub.groups[key] == nil {
		return fmt.Errorf("there is no resource group %s", group)
	}
	delete(sub.groups, key)
	sub.server.resources.removeUnder("/subscriptions/" + sub.ID + "/resourcegroups/" + key)
	for _, cl := range sub.clusters {
		if strings.EqualFold(cl.group, group) {
			cl.vanish()
		}
	}
	return nil
}

func (cl *cluster) vanish() {
	now := time.Now()
	cl.settle(now)
	cl.preemptAll(now)
	cl.remove()
}

func (sub *Subscription) changeCluster(group, name string, change func(*cluster) error) error {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	cl := sub.findCluster(group, name, time.Now())
	if cl == nil {
		return fmt.Errorf("there is no cluster %s in resource group %s", name, group)
	}
	return change(cl)
}

func (sub *Subscription) changePool(group, name, poolName string, change func(*cluster, *pool)) error {
	return sub.changeCluster(group, name, func(cl *cluster) error {
		p := cl.findPool(poolName)
		if p == nil {
			return fmt.Errorf("cluster %s has no pool %s", name, poolName)
		}
		change(cl, p)
		cl.renewETags(p)
		return nil
	})
}
