package lifecycle_test

import (
	"net/http"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// Bodies for changes made in the portal.
const (
	controlPlaneUpgrade = `{"location":"eastus", "properties":{"kubernetesVersion":"1.30.6"}}`
	fullUpgrade         = `{"location":"eastus", "properties":{"kubernetesVersion":"1.30.6", "agentPoolProfiles":[
		{"name":"np1", "orchestratorVersion":"1.30.6"}, {"name":"np2", "orchestratorVersion":"1.30.6"}]}}`
	portalPool = `{"properties":{"count":1, "vmSize":"Standard_D4s_v3", "mode":"User"}}`
)

// readings returns where Rancher shows what Azure has. An import's spec stays empty.
func (c *cluster) readings() []api.Spec {
	c.t.Helper()
	upstream := c.Upstream()
	if c.imported {
		return []api.Spec{upstream}
	}
	return []api.Spec{upstream, c.Config().Spec}
}

func TestAPoolAddedInAzureAndOneAddedInRancherBothExist(t *testing.T) {
	eachOrigin(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		c.InPortal(http.MethodPut, "/agentPools/portal", portalPool)
		c.Refresh()
		for _, spec := range c.readings() {
			expectEqual(t, "the number of pools in Rancher", len(spec.NodePools), 3)
		}
		c.ExpectWrites()
		c.apply(addPool("np3"), "PutPool np3")
		c.ExpectPools("np1", "np2", "np3", "portal")
	})
}

func TestPoolsKeepTheirVersionWhenAzureUpgradesTheControlPlane(t *testing.T) {
	eachOrigin(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		c.InPortal(http.MethodPut, "", controlPlaneUpgrade)
		c.Refresh()
		for _, spec := range c.readings() {
			expectEqual(t, "the control plane's version in Rancher", spec.KubernetesVersion, "1.30.6")
			expectEqual(t, "the version of np2 in Rancher", rig.Pool(&spec, "np2").OrchestratorVersion, "1.29.0")
		}
		c.ExpectWrites()
		c.apply(poolsAt("1.30.6"), "PutPool np1", "PutPool np2")
	})
}

func TestChangesMadeInAzureShowInRancherAndAreNotReverted(t *testing.T) {
	eachOrigin(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		c.InPortal(http.MethodPut, "", fullUpgrade)
		c.InPortal(http.MethodPut, "/agentPools/portal", portalPool)
		c.InPortal(http.MethodPatch, "", `{"tags":{"Account Type":"group", "owner":"ops"}}`)
		c.Refresh()
		for _, spec := range c.readings() {
			expectEqual(t, "the control plane's version", spec.KubernetesVersion, "1.30.6")
			expectEqual(t, "the version of np2", rig.Pool(&spec, "np2").OrchestratorVersion, "1.30.6")
			expectEqual(t, "the number of pools", len(spec.NodePools), 3)
			expectEqual(t, "the new tag", spec.Tags["owner"], "ops")
		}

		c.InPortal(http.MethodPut, "/agentPools/portal", `{"properties":{"count":5}}`)
		c.InPortal(http.MethodDelete, "/agentPools/np2", "")
		c.InPortal(http.MethodPatch, "", `{"tags":{}}`)
		c.Refresh()
		for _, spec := range c.readings() {
			expectEqual(t, "the new pool's count", *rig.Pool(&spec, "portal").Count, 5)
			expectEqual(t, "the number of pools", len(spec.NodePools), 2)
			expectEqual(t, "the number of tags", len(spec.Tags), 0)
		}
		c.ExpectWrites()
		c.ExpectPhases(api.PhaseActive)
	})
}
