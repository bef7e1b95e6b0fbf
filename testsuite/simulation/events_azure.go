package simulation

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// outside makes a change that is not aksflow's. It frees aksflow of each ask that it gets in the way of.
func (c *cluster) outside(change func(*emulator.Cluster) error) bool {
	before, exists := c.inAzure()
	if !exists {
		return false
	}
	c.noteMet(&before)
	if err := change(&before); err != nil {
		c.logf("Azure refuses that: %.200v", err)
		return false
	}
	c.changedOutside = true
	after, _ := c.inAzure()
	for _, f := range changed(factsInAzure(&before), factsInAzure(&after)) {
		c.excuse(f)
		if f.name == versionOf {
			c.upgraded.Delete(f.pool)
		}
		if f.name == stopped { // That hides a failed upgrade.
			c.excuse(field{f.pool, versionOf})
		}
	}
	signal(c.rancherWake)
	return true
}

// inPortal sends a request for the cluster, or for what is under it.
func (c *cluster) inPortal(method, under, body string, args ...any) bool {
	return c.outside(func(azure *emulator.Cluster) error {
		_, err := c.subscription.Outside(method, azure.ID+under, fmt.Sprintf(body, args...))
		return err
	})
}

// onPoolInPortal is inPortal for a pool that exists.
func (c *cluster) onPoolInPortal(method, pool, body string, args ...any) bool {
	azure, _ := c.inAzure()
	_, found := azure.Pool(pool)
	return found && c.inPortal(method, "/agentPools/"+pool, body, args...)
}

func (c *cluster) scaleInPortal(words []string) bool {
	return c.onPoolInPortal(http.MethodPut, words[0], `{"properties":{"count":%s}}`, words[1])
}

func (c *cluster) tagInPortal(words []string) bool {
	azure, _ := c.inAzure()
	return c.inPortal(http.MethodPatch, "", `{"tags":%s}`, must(json.Marshal(withEntry(azure.Tags, words[0], "portal"))))
}

const portalRange = "198.51.100.0/24"

func (c *cluster) changeRangesInPortal(words []string) bool {
	azure, _ := c.inAzure()
	list := []string{}
	if words[0] != none {
		list = collect.Union(azure.AuthorizedIPRanges, []string{portalRange})
	}
	return c.putClusterInPortal(`"apiServerAccessProfile":{"authorizedIPRanges":%s}`, must(json.Marshal(list)))
}

// putClusterInPortal changes some properties, and keeps the tags and the SKU.
func (c *cluster) putClusterInPortal(properties string, args ...any) bool {
	azure, _ := c.inAzure()
	return c.inPortal(http.MethodPut, "", `{"location":"eastus","tags":%s,"properties":{%s}}`,
		must(json.Marshal(azure.Tags)), fmt.Sprintf(properties, args...))
}

func (c *cluster) addPoolInPortal([]string) bool {
	azure, _ := c.inAzure()
	if _, found := azure.Pool(portalPool); found {
		return false
	}
	c.cameUp.Delete(portalPool)
	return c.inPortal(http.MethodPut, "/agentPools/"+portalPool, `{"properties":{"count":1,"vmSize":%q,"mode":"User"}}`,
		smallSize)
}

func (c *cluster) deletePoolInPortal(words []string) bool {
	begun := c.onPoolInPortal(http.MethodDelete, words[0], "")
	if begun { // Even if that fails, it has no workloads to lose.
		c.cameUp.Delete(words[0])
	}
	return begun
}

// upgradeInPortal takes the control plane to the next minor version, or a pool to the control plane's.
func (c *cluster) upgradeInPortal(words []string) bool {
	azure, _ := c.inAzure()
	if words[0] != "control-plane" {
		return c.onPoolInPortal(http.MethodPut, words[0], `{"properties":{"orchestratorVersion":%q}}`, azure.CurrentVersion)
	}
	versions := []string{"1.32.7", "1.33.2"}
	i := slices.IndexFunc(versions, func(version string) bool { return isAbove(version, azure.Version) })
	return i >= 0 && !c.onChannel && c.putClusterInPortal(`"kubernetesVersion":%q`, versions[i])
}

// upgradeByChannel takes the whole cluster to the newest patch.
func (c *cluster) upgradeByChannel([]string) bool {
	azure, exists := c.inAzure()
	if !exists || !c.onChannel {
		return false
	}
	version := c.newestPatch(azure.CurrentVersion[:len("1.31")])
	pools := collect.Map(azure.Pools, func(p emulator.Pool) string {
		return fmt.Sprintf(`{"name":%q,"orchestratorVersion":%q}`, p.Name, version)
	})
	return version != azure.CurrentVersion &&
		c.putClusterInPortal(`"kubernetesVersion":%q,"agentPoolProfiles":[%s]`, version, strings.Join(pools, ","))
}

func (c *cluster) switchInPortal(words []string) bool {
	if words[0] == "cluster" {
		return c.inPortal(http.MethodPost, "/"+words[1], "")
	}
	code := map[string]string{"stop": "Stopped", "start": "Running"}[words[1]]
	return c.onPoolInPortal(http.MethodPut, words[0], `{"properties":{"powerState":{"code":%q}}}`, code)
}

func (c *cluster) autoscale(words []string) bool {
	azure, _ := c.inAzure()
	pool, _ := azure.Pool(words[0])
	return pool.EnableAutoScaling && pool.State == succeeded && !pool.Stopped && c.outside(func(*emulator.Cluster) error {
		return c.subscription.SetNodeCount(group, c.name, pool.Name, min(pool.Count+3, pool.MaxCount))
	})
}

func (c *cluster) releaseImage([]string) bool {
	for n := range 12 * 4 {
		if next := nodeImage(n); next > c.image {
			c.image = next
			c.subscription.Configure(func(s *emulator.Settings) { s.LatestNodeImage = next })
			return true
		}
	}
	return false
}

// rebuild puts another cluster of the same name in its place.
func (c *cluster) rebuild([]string) bool {
	c.excuseAll()
	c.forgotten = true
	clear(c.deleted) // A rotation ends with its cluster.
	return c.outside(func(*emulator.Cluster) error { return c.subscription.ReplaceCluster(group, c.name) })
}

// switches are the emulator's, for behaviour that Azure leaves open.
var switches = []string{
	"clusterUpdatesWithPools", "asyncTags", "ignoreAutoscaledCount", "refusePoolEditsInCluster", "versionSwitchesAtEnd",
	"forgetOperations", "refuseEchoedNodeImage", "refuseStoppedPoolEdits", "stoppedClusterShowsNoNodes",
	"rollbackNeedsFinishedUpgrade", "acceptIdleAbort", "refuseAbortOfDelete", "acceptNeedlessImageUpgrade",
	"strayPollError", "onlySignedOperationURLs", "refuseEchoes",
}

// flipSwitch waits for a quiet moment, since Azure does not change its ways in the middle of an operation.
func (c *cluster) flipSwitch(words []string) bool {
	if slices.ContainsFunc(c.clusters, func(c *cluster) bool { return c.busy() || c.running() }) {
		return false
	}
	c.subscription.Configure(func(s *emulator.Settings) {
		check(json.Unmarshal(fmt.Appendf(nil, `{%q:true}`, words[0]), s))
	})
	return true
}
