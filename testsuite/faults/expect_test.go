package faults_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// expectAccepted checks the writes that Azure acted on. One that it dropped or
// turned away may be sent any number of times.
func expectAccepted(t *testing.T, c *rig.Cluster, want ...string) {
	t.Helper()
	got := slices.DeleteFunc(c.Writes(), func(write string) bool { return strings.Contains(write, " refused") })
	if !slices.Equal(got, want) {
		t.Errorf("Azure accepted %q, want %q; all writes were %q", got, want, c.Writes())
	}
}

// firstRequest returns when Azure first had a request of that kind after a given time.
func firstRequest(c *rig.Cluster, kind emulator.Kind, after time.Time) (time.Time, bool) {
	for _, entry := range c.Sub.Journal() {
		if entry.Kind == kind && entry.Time.After(after) {
			return entry.Time, true
		}
	}
	return time.Time{}, false
}

// waitLook waits until a worker has read the cluster from Azure after a given time.
func waitLook(t *testing.T, c *rig.Cluster, after time.Time) {
	t.Helper()
	rig.Eventually(t, func() error {
		_, looked := firstRequest(c, emulator.GetCluster, after)
		return rig.Unless(looked, "no worker looks at %s in Azure", c.Name)
	})
}

// waitDeleted waits until the config is gone, and checks that the cluster went first.
func waitDeleted(t *testing.T, c *rig.Cluster) {
	t.Helper()
	c.WaitGone()
	if c.Exists() {
		t.Errorf("the config %s is gone, but Azure still has its cluster", c.Name)
	}
}

// waitAtRest waits until the cluster has settled, and Rancher no longer shows any work on it.
func waitAtRest(t *testing.T, c *rig.Cluster) {
	t.Helper()
	c.WaitSettled()
	if c.Env.Rancher == nil {
		return
	}
	rig.Eventually(t, func() error {
		management, managementErr := c.Env.Rancher.Management(t.Context(), c.Name)
		provisioning, provisioningErr := c.Env.Rancher.Provisioning(t.Context(), c.Name)
		return errors.Join(managementErr, provisioningErr, hanging("management", management.View),
			hanging("provisioning", provisioning))
	})
}

func hanging(kind string, view standin.View) error {
	var unreachable bool
	for _, condition := range view.Conditions {
		// Rancher cannot reach a stopped cluster, and says so in Ready.
		unreachable = unreachable || condition.Type == "Ready" && condition.Status == metav1.ConditionFalse
		if condition.Status == metav1.ConditionUnknown || condition.Message != "" && condition.Type != "Ready" {
			return fmt.Errorf("the %s cluster is left with the condition %+v", kind, condition)
		}
	}
	return rig.Unless(view.State == "active" || unreachable, "the %s cluster shows %+v", kind, view.Dashboard)
}

// expectHealthy checks that no operation has left the cluster or a pool failed or cancelled.
func expectHealthy(t *testing.T, cluster emulator.Cluster) {
	t.Helper()
	if cluster.State != "Succeeded" {
		t.Errorf("the cluster %s is %s", cluster.Name, cluster.State)
	}
	for _, pool := range cluster.Pools {
		if pool.State != "Succeeded" {
			t.Errorf("the pool %s of %s is %s", pool.Name, cluster.Name, pool.State)
		}
	}
}
