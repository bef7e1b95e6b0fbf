package simulation

import (
	"context"
	"reflect"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
)

// rancherWindow is how long Rancher waits for an edited config to leave active, before it takes the edit as applied.
const rancherWindow = 10 * time.Second

// followInRancher is a pass of Rancher's controller. It returns how soon the next is due, or zero.
func (c *cluster) followInRancher(ctx context.Context) time.Duration {
	m, config := c.management(), c.config()
	switch {
	case m == nil:
		c.deleteConfig(ctx)
		return 0
	case config == nil:
		c.store(ctx, nil, c.newConfig(m.saved.Spec))
		return 0
	case !reflect.DeepEqual(config.Spec, m.saved.Spec):
		config = config.DeepCopy()
		config.Spec, c.pushed = *m.saved.DeepCopy(), time.Now()
		c.store(ctx, nil, config)
		return rancherWindow
	case config.Status.Phase != api.PhaseActive:
		c.pushed = time.Time{}
		return 0
	case time.Since(c.pushed) < rancherWindow:
		return rancherWindow - time.Since(c.pushed)
	}

	next := m.next()
	next.applied = m.saved
	if next.upstream == nil {
		next.upstream, _ = c.readUpstream()
	}
	azure, exists := c.inAzure()
	next.setReady(exists && !azure.Stopped)
	if !next.applied.equal(m.applied) || next.upstream != m.upstream ||
		!reflect.DeepEqual(next.conditions, m.conditions) {
		c.store(ctx, nil, next)
	}
	return 0
}

func (m *management) setReady(ready bool) {
	condition := map[string]any{"type": "Ready", "status": string(metav1.ConditionFalse)}
	if ready {
		condition["status"] = string(metav1.ConditionTrue)
	}
	m.conditions = slices.Clone(m.conditions)
	if i := slices.IndexFunc(m.conditions, func(c any) bool { return c.(map[string]any)["type"] == "Ready" }); i >= 0 {
		m.conditions[i] = condition
	} else {
		m.conditions = append(m.conditions, condition)
	}
}

// readUpstream returns Azure's cluster as Rancher sees it, and what the refresher makes of the spec, or nil twice.
func (c *cluster) readUpstream() (upstream, refreshed *rancherSpec) {
	document, exists := c.azure.ClusterJSON(c.subscription.ID, group, c.name)
	if !exists {
		return nil, nil
	}
	read, overwritten, err := standin.Refreshed(c.management().saved.Spec, document)
	check(err)
	return inRancher(read), inRancher(overwritten)
}

// refresh runs Rancher's refresher, which copies Azure over a spec that it takes as applied.
func (c *cluster) refresh([]string) bool {
	m := c.management()
	if m == nil || m.upstream == nil {
		return false
	}
	upstream, refreshed := c.readUpstream()
	if upstream == nil {
		return false
	}
	c.confirmIfUnseen()
	m = m.next()
	m.upstream = upstream
	m.Annotations["clusters.management.cattle.io/ke-last-refresh"] = strconv.FormatInt(time.Now().Unix(), 10)
	if m.saved.equal(m.applied) && !refreshed.equal(m.saved) {
		if !c.inSync() { // Rancher erases a return to its applied spec before any config has had it.
			c.excuseAll()
		}
		m.save(refreshed, standin.ManagerRancher)
		c.logf("Rancher copies Azure into the spec of %s", c.name)
	}
	c.store(c.ctx, nil, m)
	return true
}

func (m *management) owner() []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: rancher.ManagementGroup + "/v3", Kind: "Cluster", Name: m.Name,
		UID: m.UID,
	}}
}
