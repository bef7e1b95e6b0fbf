package emulator_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

const notAll = "NotAllAgentPoolOrchestratorVersionSpecifiedAndUnchanged"

// upgrade is a cluster PUT with versions for the control plane, then for sys and work.
func upgrade(controlPlane string, pools ...string) string {
	var profiles []string
	for i, version := range pools {
		profiles = append(profiles,
			fmt.Sprintf(`{"name":%q,"orchestratorVersion":%q}`, []string{"sys", "work"}[i], version))
	}
	return properties(fmt.Sprintf(`"kubernetesVersion":%q,"agentPoolProfiles":[%s]`, controlPlane,
		strings.Join(profiles, ",")))
}

func poolVersion(version string) string { return `"orchestratorVersion":"` + version + `"` }

// longTermVersions offers 1.30 and 1.31 only with long-term support, and nothing older.
func longTermVersions() []emulator.Version {
	versions := emulator.DefaultVersions()[1:]
	versions[0].Plans = []emulator.SupportPlan{emulator.LongTermSupport}
	versions[1].Plans = []emulator.SupportPlan{emulator.LongTermSupport}
	versions[3].Plans = []emulator.SupportPlan{emulator.KubernetesOfficial, emulator.LongTermSupport}
	versions[5].Preview = true
	return versions
}

func TestClusterUpgradesFollowAKSsRules(t *testing.T) {
	t.Parallel()
	channel := properties(`"autoUpgradeProfile":{"upgradeChannel":"stable"}`)
	spot := properties(`"agentPoolProfiles":[{"name":"sys","mode":"System"},{"name":"work","mode":"User","scaleSetPriority":"Spot"}]`)
	behind := properties(`"kubernetesVersion":"1.32.0","agentPoolProfiles":[{"name":"sys","mode":"System","orchestratorVersion":"1.29.0"}]`)
	longTerm := `{"sku":{"tier":"Premium"},"properties":{"supportPlan":"AKSLongTermSupport"}}`
	for what, test := range map[string]struct {
		versions        []emulator.Version
		seed, put, code string
	}{
		"a patch":                         {put: upgrade("1.30.6")},
		"the next minor":                  {put: upgrade("1.31.8")},
		"a skip":                          {put: upgrade("1.32.0"), code: "OperationNotAllowed"},
		"a downgrade":                     {put: upgrade("1.29.15"), code: "OperationNotAllowed"},
		"a patch not offered":             {put: upgrade("1.31.99"), code: "K8sVersionNotSupported"},
		"all pools":                       {put: upgrade("1.31.0", "1.31.0", "1.31.0")},
		"one pool, the other unchanged":   {put: upgrade("1.31.0", "1.31.0", "1.30.0")},
		"one pool, the other unspecified": {put: upgrade("1.31.0", "1.31.0", ""), code: notAll},
		"a pool to a third version":       {put: upgrade("1.31.0", "1.31.0", "1.30.6"), code: notAll},
		"a pool left four minors behind":  {seed: behind, put: upgrade("1.33.0"), code: "NodePoolMcVersionIncompatible"},
		"on a channel, alone":             {seed: channel, put: upgrade("1.31.0"), code: notAll},
		"on a channel, with all pools":    {seed: channel, put: upgrade("1.31.0", "1.31.0", "1.31.0")},
		"with a Spot pool": {
			seed: spot, put: upgrade("1.31.0", "1.31.0", "1.31.0"), code: "SpotPoolUpgradeNotAllowedDuringClusterUpgradeAll",
		},
		"on a channel, Spot left behind": {seed: patched(spot, channel), put: upgrade("1.31.0", "1.31.0", "1.30.0")},
		"LTS to LTS":                     {versions: longTermVersions(), seed: longTerm, put: upgrade("1.33.0")},
		"LTS to beyond LTS": {
			versions: longTermVersions(), seed: longTerm, put: upgrade("1.34.0"), code: "OperationNotAllowed",
		},
		"to LTS without the plan": {
			versions: longTermVersions(), put: upgrade("1.31.0"), code: "K8sVersionNotSupported",
		},
		"unsupported to the oldest": {versions: longTermVersions(), put: upgrade("1.32.9", "1.32.9", "1.32.9")},
		"unsupported, without the pools": {
			versions: longTermVersions(), put: upgrade("1.32.9"), code: "OperationNotAllowed",
		},
		"unsupported to past the oldest": {
			versions: longTermVersions(), put: upgrade("1.33.0", "1.33.0", "1.33.0"), code: "OperationNotAllowed",
		},
		"staying on one not offered": {
			versions: longTermVersions(), seed: properties(`"kubernetesVersion":"1.27.3"`), put: upgrade("1.27.3"),
		},
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			judged(t, seeded(t, emulator.Settings{Versions: test.versions}, test.seed).putCluster(test.put), test.code)
		})
	}
}

func TestPoolsFollowTheControlPlaneAndCountTheirRolls(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{RefusePoolVersionJumps: true})
	judged(t, a.putPool("work", poolVersion("1.30.6")), "NodePoolMcVersionIncompatible",
		"Node pool version 1.30.6 and control plane version 1.30.0 are incompatible.")
	judged(t, a.putPool("work", poolVersion("1.29.0")), "AgentPoolUpgradeVersionNotAllowed")
	succeeds(t, a.putCluster(upgrade("1.31.0")))
	succeeds(t, a.putCluster(upgrade("1.32.0", "1.32.0", "1.30.0")))
	judged(t, a.putPool("work", poolVersion("1.31.99")), "AgentPoolK8sVersionNotSupported")
	judged(t, a.putPool("work", poolVersion("1.32.0")), "AgentPoolUpgradeVersionNotAllowed", "skips")

	var offered []string
	for _, u := range must(a.pools.GetUpgradeProfile(t.Context(), group, name, "work", nil)).Properties.Upgrades {
		offered = append(offered, *u.KubernetesVersion)
	}
	equal(t, offered, []string{"1.30.6", "1.30.14", "1.31.0", "1.31.8", "1.31.13"})

	succeeds(t, a.putPool("work", poolVersion("1.30.6")))
	a.Configure(func(s *emulator.Settings) { s.RefusePoolVersionJumps = false })
	succeeds(t, a.putPool("work", poolVersion("1.32.0")))
	succeeds(t, a.putPool("work", poolVersion("1.32.0")))
	succeeds(t, a.putPool("new", `"mode":"User"`))
	equal(t, a.pool("new").CurrentVersion, "1.32.0")
	equal(t, []int{a.pool("sys").NodeRolls, a.pool("work").NodeRolls, a.pool("new").NodeRolls}, []int{1, 2, 0})
}

func TestAMinorAliasPicksTheNewestPatchOnce(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	for _, want := range [][]string{{"1.30", "1.30.0"}, {"1.31", "1.31.13"}} {
		succeeds(t, a.putCluster(upgrade(want[0])))
		succeeds(t, a.putPool("work", poolVersion(want[0])))
		cluster, pool := a.get().Properties, a.getPool("work")
		equal(t, []string{*cluster.KubernetesVersion, *cluster.CurrentKubernetesVersion}, want)
		equal(t, []string{*pool.OrchestratorVersion, *pool.CurrentOrchestratorVersion}, want)
	}
	unnamed := seeded(t, emulator.Settings{}, properties(`"kubernetesVersion":null`)).cluster()
	equal(t, []string{unnamed.Version, unnamed.CurrentVersion}, []string{"1.33", "1.33.5"})
}

func TestTheCurrentVersionSwitchesAtTheStartOrTheEnd(t *testing.T) {
	t.Parallel()
	for atEnd, during := range map[bool]string{false: "1.31.0", true: "1.30.0"} {
		a := seeded(t, emulator.Settings{VersionSwitchesAtEnd: atEnd})
		shown := func() []string {
			return []string{
				*a.get().Properties.CurrentKubernetesVersion,
				*a.getPool("sys").CurrentOrchestratorVersion,
				a.cluster().State, a.pool("work").State,
			}
		}
		hold := a.hold()
		must(a.beginCluster(upgrade("1.31.0", "1.31.0", "1.30.0")))
		equal(t, shown(), []string{during, during, "Upgrading", "Updating"})
		hold.Remove()
		equal(t, shown(), []string{"1.31.0", "1.31.0", "Succeeded", "Succeeded"})
	}
}

func TestAFailedUpgradeShowsItsTargetAndAnUnchangedPutResumesIt(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	a.Inject(emulator.Fault{
		Effect: emulator.FailOperation, Times: 1, Code: "UpgradeFailed", Message: "Too Many Requests",
	})
	refused(t, a.putCluster(upgrade("1.31.0", "1.31.0", "1.30.0")), http.StatusOK, "UpgradeFailed", "Too Many Requests")
	// Not through the SDK, whose poller takes the state in the answer for a failure of the PATCH.
	equal(t, a.send(http.MethodPatch, a.path(), `{"tags":{}}`).StatusCode, http.StatusOK)
	equal(t, []string{
		*a.get().Properties.CurrentKubernetesVersion, a.cluster().State, a.pool("sys").State, a.pool("work").State,
	}, []string{"1.31.0", "Failed", "Failed", "Succeeded"})
	succeeds(t, a.putCluster(properties("")))
	equal(t, []string{
		a.cluster().State, a.pool("sys").State, a.pool("sys").CurrentVersion,
	}, []string{"Succeeded", "Succeeded", "1.31.0"})
	equal(t, a.pool("sys").NodeRolls, 1)
}

func TestTheVersionListAndTheUpgradeProfileGiveTheHops(t *testing.T) {
	t.Parallel()
	a := seeded(t, emulator.Settings{})
	want := []string{"1.30.6", "1.30.14", "1.31.0", "1.31.8", "1.31.13"}
	values := must(a.clusters.ListKubernetesVersions(t.Context(), "eastus", nil)).Values
	var listed, profiled []string
	for _, version := range values[1].PatchVersions["1.30.0"].Upgrades {
		listed = append(listed, *version)
	}
	for _, u := range must(a.clusters.GetUpgradeProfile(t.Context(), group, name,
		nil)).Properties.ControlPlaneProfile.Upgrades {
		profiled = append(profiled, *u.KubernetesVersion)
	}
	equal(t, len(values), 7)
	equal(t, listed, want)
	equal(t, profiled, want)

	a.Configure(func(s *emulator.Settings) { s.Versions = longTermVersions() })
	values = must(a.clusters.ListKubernetesVersions(t.Context(), "eastus", nil)).Values
	skips := values[0].PatchVersions["1.30.14"].Upgrades
	equal(t, *skips[len(skips)-1], "1.33.5")
	equal(t, string(*values[0].Capabilities.SupportPlan[0]), "AKSLongTermSupport")
	equal(t, *values[3].IsDefault && *values[5].IsPreview, true)
}
