package plan_test

import (
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
)

func TestUpgradesTakeTheShortestWayThatAzureAllows(t *testing.T) {
	tell(t, []story{
		{
			name:   "the control plane goes alone",
			given:  func(s *scene) { s.Spec.KubernetesVersion = "1.32.9" },
			stages: []string{"upgrade the control plane to 1.32.9"},
		},
		{
			name:   "a minor version means its newest patch",
			given:  func(s *scene) { s.versions("v1.33") },
			stages: []string{"upgrade the control plane to 1.33.5", "upgrade sys to 1.33.5", "upgrade work to 1.33.5"},
		},
		{
			name: "but a pool's means the control plane's",
			given: func(s *scene) {
				s.versions("1.33")
				s.Spec.KubernetesVersion, s.Policy.ParallelUpgrades = "1.33.2", true
			},
			stages: []string{"upgrade the control plane to 1.33.2", "upgrade sys to 1.33.2 + upgrade work to 1.33.2"},
		},
		{
			name: "over three minor versions the nodes roll once",
			given: func(s *scene) {
				s.at("1.30.6")
				s.versions("1.33.2")
			},
			stages: []string{
				"upgrade the control plane to 1.31.13",
				"upgrade the control plane to 1.32.9",
				"upgrade the control plane to 1.33.2",
				"upgrade sys to 1.33.2",
				"upgrade work to 1.33.2",
			},
		},
		{
			name: "from 1.30 to 1.34 they roll twice",
			given: func(s *scene) {
				s.at("1.30.6")
				s.versions("1.34.2")
			},
			stages: []string{
				"upgrade the control plane to 1.31.13",
				"upgrade the control plane to 1.32.9",
				"upgrade the control plane to 1.33.5",
				"upgrade sys to 1.33.5",
				"upgrade work to 1.33.5",
				"upgrade the control plane to 1.34.2",
				"upgrade sys to 1.34.2",
				"upgrade work to 1.34.2",
			},
		},
		{
			name: "a pool that is to stay behind stops where it is wanted",
			given: func(s *scene) {
				s.drop("work")
				s.at("1.30.6")
				s.Spec.KubernetesVersion, s.want("sys").OrchestratorVersion = "1.34.2", "1.31"
			},
			stages: []string{
				"upgrade the control plane to 1.31.13",
				"upgrade the control plane to 1.32.9",
				"upgrade the control plane to 1.33.5",
				"upgrade sys to 1.31.13",
				"upgrade the control plane to 1.34.2",
			},
		},
		{
			name: "long-term support skips as far as the skew allows",
			given: func(s *scene) {
				s.drop("work")
				s.at("1.30.6")
				s.versions("1.34.2")
				s.Observed.LongTermSupport = true
			},
			stages: []string{
				"upgrade the control plane to 1.33.5",
				"upgrade sys to 1.33.5",
				"upgrade the control plane to 1.34.2",
				"upgrade sys to 1.34.2",
			},
		},
		{
			name: "a patch that is no longer offered still leads on",
			given: func(s *scene) {
				s.at("1.31.2")
				s.Spec.KubernetesVersion = "1.33.5"
			},
			stages: []string{"upgrade the control plane to 1.32.9", "upgrade the control plane to 1.33.5"},
		},
		{
			name: "a cluster out of support jumps as a whole to the oldest version",
			given: func(s *scene) {
				s.at("1.27.3")
				s.versions("1.31.13")
			},
			stages: []string{
				"upgrade the control plane and its node pools to 1.30.14",
				"upgrade the control plane to 1.31.13",
				"upgrade sys to 1.31.13",
				"upgrade work to 1.31.13",
			},
		},
		{
			name:   "a preview is no stop on the way",
			given:  func(s *scene) { s.Region.Releases[6].Preview, s.Spec.KubernetesVersion = true, "1.34.2" },
			stages: []string{"upgrade the control plane to 1.33.2", "upgrade the control plane to 1.34.2"},
		},
		{
			name:   "but may be asked for",
			given:  func(s *scene) { s.Region.Releases[6].Preview, s.Spec.KubernetesVersion = true, "1.33.5" },
			stages: []string{"upgrade the control plane to 1.33.5"},
		},
		{
			name: "on a channel the pools go along",
			given: func(s *scene) {
				s.Observed.AutoUpgrade = true
				s.versions("1.34.2")
			},
			stages: []string{
				"upgrade the control plane and its node pools to 1.33.5",
				"upgrade the control plane and its node pools to 1.34.2",
			},
		},
		{
			name: "a Spot pool follows by itself",
			given: func(s *scene) {
				s.Observed.AutoUpgrade, s.live("work").Spot = true, true
				s.versions("1.33.5")
			},
			stages: []string{"upgrade the control plane and its node pools to 1.33.5", "upgrade work to 1.33.5"},
		},
		{
			name: "without the list of versions one hop is left to Azure",
			given: func(s *scene) {
				s.Region.Releases = nil
				s.versions("1.33")
				s.want("work").OrchestratorVersion = "1.33.2"
			},
			stages: []string{"upgrade the control plane to 1.33", "upgrade sys to 1.33", "upgrade work to 1.33.2"},
		},
		{
			name: "an upgrade made in Azure is drift, and a new pool gets its version",
			given: func(s *scene) {
				s.Observed.KubernetesVersion, s.add("x", api.ModeUser).OrchestratorVersion = "1.33.5", ""
			},
			stages: []string{"add x at 1.33.5"},
			report: drift(`kubernetesVersion is "1.33.5" in Azure and "1.32.7" in the spec`),
		},
	})
}

func TestAnUpgradeThatCannotLandIsRefused(t *testing.T) {
	tell(t, []story{
		{
			name:  "the edit lowers a version",
			given: func(s *scene) { s.Spec.KubernetesVersion, s.want("work").OrchestratorVersion = "1.31.13", "1.31" },
			problems: []string{
				"kubernetesVersion of cluster " + label + " cannot be lowered from 1.32.7 to 1.31.13: Azure does not downgrade",
				"orchestratorVersion of node pool [work] cannot be lowered from 1.32.7 to 1.31: Azure does not downgrade. " +
					"For a pool's last version, Azure may offer a rollback: see aksflow rollback c-1 --pool work",
			},
		},
		{
			name: "a pool with no managed version would fall out of skew",
			given: func(s *scene) {
				s.at("1.30.6")
				s.versions("1.34.2")
				s.want("work").OrchestratorVersion = ""
			},
			problems: []string{
				"node pool [work] would be more than 3 minor versions behind Kubernetes 1.34.2. " +
					"List it with a newer orchestratorVersion, or upgrade or delete it first",
			},
		},
		{
			name: "so would a foreign pool",
			given: func(s *scene) {
				s.inAzure(pool("gpu", api.ModeUser)).OrchestratorVersion = "1.30.6"
				s.versions("1.34.2")
			},
			problems: []string{
				"node pool [gpu] would be more than 3 minor versions behind Kubernetes 1.34.2. " +
					"List it with a newer orchestratorVersion, or upgrade or delete it first",
			},
		},
		{
			name: "a new pool is too far behind",
			given: func(s *scene) {
				s.at("1.34.2")
				s.add("x", api.ModeUser).OrchestratorVersion = "1.30.6"
			},
			problems: []string{
				"node pool [x] at 1.30.6 would be more than 3 minor versions behind the control plane at 1.34.2",
			},
		},
		{
			name: "on a channel a pool is to stay behind",
			given: func(s *scene) {
				s.Observed.AutoUpgrade, s.Spec.KubernetesVersion, s.want("sys").OrchestratorVersion = true, "1.33.5", ""
			},
			problems: []string{
				"Azure upgrades cluster " + label + " only together with its node pools, because it is on an auto-upgrade " +
					"channel or out of support. Raise orchestratorVersion of node pool [work] to 1.33.5 too",
			},
		},
		{
			name: "the version needs long-term support",
			given: func(s *scene) {
				s.Region.Releases = releases("1.32.7", "1.33.5")
				s.Region.Releases[1].Standard = false
				s.versions("1.33.5")
			},
			problems: []string{
				"Kubernetes 1.33.5 is not offered for cluster " + label + " in region eastus. Azure offers 1.32.7",
			},
		},
		{
			name:     "a minor version on the way is missing",
			given:    func(s *scene) { s.Region.Releases, s.Spec.KubernetesVersion = releases("1.32.7", "1.34.2"), "1.34.2" },
			problems: []string{"Azure offers no upgrade from Kubernetes 1.32.7 towards 1.34.2 in region eastus"},
		},
		{
			name:  "several hops need the list of versions",
			given: func(s *scene) { s.Region.Releases, s.Spec.KubernetesVersion = nil, "1.34.2" },
			problems: []string{
				"upgrading from 1.32.7 to 1.34.2 takes several hops, and the credential may not list the region's versions. " +
					"Grant it Microsoft.ContainerService/locations/kubernetesVersions/read on the subscription, " +
					"or raise one minor version at a time",
			},
		},
	})
}

func TestAPoolTakesTheLongestStrideOnOffer(t *testing.T) {
	t.Parallel()
	for offered, want := range map[string]string{
		"1.30.14 1.31.8 1.31.13": "1.31.13",
		"1.31.13 1.33.0":         "1.33.2",
		"1.32.9 1.33.5":          "1.32.9",
		"1.30.14":                "1.33.2",
		"":                       "1.33.2",
	} {
		equal(t, "the stride among "+offered, aks.NextVersion(strings.Fields(offered), "1.30.6", "1.33.2"), want)
	}
}
