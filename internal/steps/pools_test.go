package steps_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// withWork is a merge patch that gives the pool work these properties.
func withWork(properties string) string {
	return `{"properties":{"agentPoolProfiles":[{"name":"sys","mode":"System","count":1},{"name":"work","mode":"User","count":2,` + properties + `}]}}`
}

func (m *managed) powerWork(code string) {
	m.t.Helper()
	m.inPortal(http.MethodPut, "/agentPools/work", `{"properties":{"powerState":{"code":"`+code+`"}}}`)
}

// bothWays runs a test with a switch of the emulator off and on.
func bothWays(t *testing.T, patch string, set func(*emulator.Settings, bool), test func(*testing.T, *managed, bool)) {
	t.Helper()
	t.Parallel()
	for _, on := range []bool{false, true} {
		t.Run(fmt.Sprint("switch ", on), func(t *testing.T) {
			withImport(t, patch, func(t *testing.T, m *managed) {
				m.Configure(func(s *emulator.Settings) { set(s, on) })
				test(t, m, on)
			})
		})
	}
}

func TestAPoolThatWasDeletedInAzureComesBackOnlyOnRequest(t *testing.T) {
	t.Parallel()
	for request, ask := range map[string]func(*managed){
		"a retry": (*managed).retry,
		"an edit": func(m *managed) { m.want("work").Count = new(int64(3)) },
	} {
		for kind, properties := range map[string]string{
			"regular": `"osSKU":"AzureLinux"`, "Spot": `"scaleSetPriority":"Spot"`,
		} {
			t.Run(kind+", "+request, func(t *testing.T) {
				withImport(t, withWork(properties), func(t *testing.T, m *managed) {
					m.inPortal(http.MethodDelete, "/agentPools/work", "")
					m.spec.Tags["team"] = "b"
					m.settles("PatchTags")
					m.drifts("node pool [work] is in the spec, but was deleted in Azure")

					ask(m)
					m.settles("PutPool work")
					m.drifts()
					equal(t, m.pool("work").Spot, kind == "Spot")
				})
			})
		}
	}
}

func TestAMissingPoolThatCannotBeAddedDoesNotStopARetry(t *testing.T) {
	withImport(t, withWork(`"type":"VirtualMachines"`), func(_ *testing.T, m *managed) {
		m.inPortal(http.MethodDelete, "/agentPools/work", "")
		m.retry()
		m.settles()
		m.drifts("was deleted in Azure", "cannot be added again as the spec has it")
	})
}

func TestAStoppedPoolTakesOnlyAnUpgradeUntilItRuns(t *testing.T) {
	bothWays(t, "{}", func(s *emulator.Settings, on bool) { s.RefuseStoppedPoolEdits = on },
		func(t *testing.T, m *managed, _ bool) {
			m.annotations[api.AnnotationRotation] = "allow"
			m.powerWork("Stopped")
			m.spec.Tags["team"] = "b"
			m.settles("PatchTags")
			m.drifts("node pool [work] is stopped")

			m.spec.KubernetesVersion, m.want("work").OrchestratorVersion = "1.32.9", "1.32.9"
			m.settles("PutCluster", "PutPool work")
			equal(t, m.pool("work").Stopped, true)

			for _, edit := range []func(*api.NodePool){
				func(p *api.NodePool) { p.Count = new(int64(5)) },
				func(p *api.NodePool) { p.NodeLabels = map[string]string{"a": "b"} },
				func(p *api.NodePool) { p.VMSize = "Standard_D4s_v3" },
			} {
				m.spec = *m.record.Settled.DeepCopy()
				edit(m.want("work"))
				fails(t, m.run(), api.OutcomeBlocked, "node pool [work] is stopped", "az aks nodepool start")
				m.wrote()
			}
			m.spec.Tags["team"] = "c"
			fails(t, m.run(), api.OutcomeBlocked, "node pool [work] is stopped")
			m.wrote("PatchTags")

			m.powerWork("Running")
			m.settles("PutPool worktmp", "DeletePool work", "PutPool work", "DeletePool worktmp")
			equal(t, m.pool("work").Count, 2)
		})
}

func TestTheSystemPoolStaysWhileItsSuccessorIsStopped(t *testing.T) {
	withImport(t, "{}", func(t *testing.T, m *managed) {
		m.powerWork("Stopped")
		m.want("work").Mode = api.ModeSystem
		m.spec.NodePools = m.spec.NodePools[1:]
		fails(t, m.run(), api.OutcomeBlocked, "node pool [work] is stopped")
		m.wrote()
	})
}

func TestAPoolThatIsStoppedAfterThePlanIsNeitherScaledNorCopied(t *testing.T) {
	withImport(t, "{}", func(t *testing.T, m *managed) {
		m.powerWork("Stopped")
		twin := addition("twin")
		twin.Pool.CopyOf = "work"
		for _, step := range []plan.Step{scale("work", 5), twin} {
			_, err := m.apply(step)
			fails(t, err, api.OutcomeSuperseded, "stopped")
		}
		m.wrote()
	})
}

func TestAZeroThatWasCopiedFromAStoppedPoolIsNeverApplied(t *testing.T) {
	withImport(t, "{}", func(t *testing.T, m *managed) {
		m.powerWork("Stopped")
		m.refresh()
		equal(t, *m.want("work").Count, 0)
		m.settles()

		m.powerWork("Running")
		m.want("work").NodeLabels = map[string]string{"a": "b"}
		m.retry()
		m.settles("PutPool work")
		m.drifts()
		equal(t, m.pool("work").Count, 2)

		m.refresh()
		m.settles()
		m.want("work").Count = new(int64(0))
		m.settles("PutPool work")
		equal(t, m.pool("work").Count, 0)
	})
}

func TestAStoppedClusterKeepsItsCountsWhateverIsCopiedMeanwhile(t *testing.T) {
	bothWays(t, "{}", func(s *emulator.Settings, on bool) {
		s.StoppedClusterShowsNoNodes = on
	}, func(t *testing.T, m *managed, _ bool) {
		check(m.StopCluster(group, name))
		m.settles()
		m.drifts("the cluster is stopped")
		m.refresh()
		m.settles()
		check(m.StartCluster(group, name))
		m.spec.Tags["team"] = "b"
		m.settles("PatchTags")
		equal(t, []int{m.pool("sys").Count, m.pool("work").Count}, []int{1, 2})
	})
}

func TestWhatAPoolOfVirtualMachinesCannotMeetIsDrift(t *testing.T) {
	withImport(t, withWork(`"type":"VirtualMachines"`), func(_ *testing.T, m *managed) {
		work := m.want("work")
		work.Count, work.VMSize, work.NodeLabels = new(int64(3)), "Standard_D4s_v3", map[string]string{"a": "b"}
		m.settles("PutPool work")
		m.drifts("vmSize of node pool [work]", "count of node pool [work]")
	})
}

func TestARotationKeepsTheNewestSettingsAndNoWriteNamesANodeImage(t *testing.T) {
	const settings = `"securityProfile":{"sshAccess":"Disabled"},"localDNSProfile":{"mode":"Required"},"podIPAllocationMode":"StaticBlock",
		"upgradeSettings":{"maxUnavailable":"1","undrainableNodeBehavior":"Cordon"}`
	bothWays(t, withWork(settings), func(s *emulator.Settings, on bool) { s.RefuseEchoedNodeImage = on },
		func(t *testing.T, m *managed, _ bool) {
			m.annotations[api.AnnotationRotation] = "allow"
			m.want("work").VMSize, m.want("sys").Count = "Standard_D4s_v3", new(int64(2))
			m.settles("PutPool sys", "PutPool worktmp", "DeletePool work", "PutPool work", "DeletePool worktmp")
			var work struct{ Properties json.RawMessage }
			check(json.Unmarshal(must(m.Outside(http.MethodGet, m.cluster().ID+"/agentPools/work", "")), &work))
			equal(t, parsed(string(work.Properties)), parsed(merged(string(work.Properties), "{"+settings+"}")))

			step := upgradeTo("1.33.5")
			step.Cluster.WithPools = true
			m.applied(step)
			for _, write := range m.Writes() {
				equal(t, strings.Contains(string(write.Body), "nodeImageVersion"), false)
			}
		})
}

func TestAnAddedPoolGoesInTheSpecsSubnetAlsoAfterRancherHasClearedThat(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		m := manage(c, newSpec())
		m.spec.VirtualNetwork, m.spec.Subnet = "net", "workers"
		m.want("sys").VnetSubnetID = "/subscriptions/" + c.ID +
			"/resourceGroups/rg/providers/Microsoft.Network/virtualNetworks/net/subnets/system"
		m.settles("PutResourceGroup", "PutCluster")
		m.drifts()
		for _, pool := range []string{"first", "second"} {
			m.spec.NodePools = append(m.spec.NodePools, newPool(pool))
			m.settles("PutPool " + pool)
			m.drifts()
			equal(t, path.Base(m.pool(pool).VnetSubnetID), "workers")
			m.spec.VirtualNetwork, m.spec.Subnet = "", ""
		}
	})
}

func TestAnUpgradeFromAnUnsupportedVersionTakesThePoolsAlongIfTheyAreToRiseAnyway(t *testing.T) {
	bothWays(t, "{}", func(s *emulator.Settings, on bool) {
		s.RefuseUnsupportedControlPlaneAlone, s.Versions = on,
			[]emulator.Version{{Minor: "1.33", Patches: []string{"1.33.5"}}}
	}, func(t *testing.T, m *managed, refused bool) {
		m.spec.KubernetesVersion = "1.33.5"
		if !refused {
			m.settles("PutCluster")
			equal(t, m.pool("work").NodeRolls, 0)
			return
		}
		fails(t, m.run(), api.OutcomeRefused, "List every node pool with the new orchestratorVersion")
		m.wrote("PutCluster (400)")
		m.want("sys").OrchestratorVersion, m.want("work").OrchestratorVersion = "1.33.5", "1.33.5"
		m.settles("PutCluster")
		equal(t, m.pool("work").CurrentVersion, "1.33.5")
	})
}

func TestAWholeUpgradeBesideASpotPoolLandsOrSaysWhatToDo(t *testing.T) {
	cluster := merged(withWork(`"scaleSetPriority":"Spot"`),
		`{"properties":{"autoUpgradeProfile":{"upgradeChannel":"patch"}}}`)
	bothWays(t, cluster, func(s *emulator.Settings, on bool) {
		s.RefuseFullUpgradeBesideSpot = on
	}, func(t *testing.T, m *managed, refused bool) {
		m.spec.KubernetesVersion, m.want("sys").OrchestratorVersion, m.want("work").OrchestratorVersion = "1.33.5",
			"1.33.5", "1.33.5"
		if !refused {
			m.settles("PutCluster", "PutPool work")
			return
		}
		fails(t, m.run(), api.OutcomeRefused, "Turn off its auto-upgrade channel")
		m.inPortal(http.MethodPut, "", `{"location":"eastus","properties":{"autoUpgradeProfile":{"upgradeChannel":"none"}}}`)
		m.retry()
		m.settles("PutCluster (400)", "PutCluster", "PutPool sys", "PutPool work")
	})
}
