package plan_test

import (
	"slices"
	"testing"

	"github.com/aksflow/aksflow/api"
)

func TestASaveThatMeansTheSamePlansNothing(t *testing.T) {
	tell(t, []story{
		{
			name:  "the spec is as it settled",
			given: func(s *scene) { s.Spec = *s.Spec.DeepCopy() },
		},
		{
			name: "every optional field becomes null",
			given: func(s *scene) {
				s.Spec = api.Spec{
					ResourceLocation: "eastus", ResourceGroup: "rg", ClusterName: "aks", AzureCredentialSecret: "ns:cc",
				}
			},
		},
		{
			name: "absent lists become empty where nothing is owned",
			given: func(s *scene) {
				s.Spec.AuthorizedIPRanges = []string{""}
				s.want("work").NodeLabels, s.want("work").NodeTaints, s.want("work").AvailabilityZones = map[string]string{},
					[]string{}, []string{}
			},
		},
		{
			name: "lists are reordered",
			given: func(s *scene) {
				s.Spec.AuthorizedIPRanges, s.want("work").AvailabilityZones = []string{"192.0.2.0/24", "203.0.113.7/32"},
					[]string{"1", "2"}
				s.want("work").NodeTaints = []string{"a=1:NoSchedule", "b:NoExecute"}
				s.settle()
				s.Spec.AuthorizedIPRanges = []string{"203.0.113.7", "192.0.2.0/24"}
				slices.Reverse(s.want("work").AvailabilityZones)
				slices.Reverse(s.want("work").NodeTaints)
				slices.Reverse(s.Spec.NodePools)
			},
		},
		{
			name: "names and enumerations change case",
			given: func(s *scene) {
				s.Spec.ResourceLocation, s.Spec.NetworkPlugin, s.Spec.Tags, s.ID.Group = "East US", "Kubenet",
					map[string]string{"Team": "a"}, "RG"
				s.want("sys").Mode, s.want("sys").OSDiskType, s.want("sys").VMSize = "system", "managed", "standard_ds2_v2"
			},
		},
		{
			name:  "a minor version stands for the patch that runs",
			given: func(s *scene) { s.versions("1.32") },
		},
		{
			name: "the autoscaler has moved the count",
			given: func(s *scene) {
				s.want("work").EnableAutoScaling, s.want("work").MinCount, s.want("work").MaxCount = new(true), new(int64(1)),
					new(int64(5))
				s.settle()
				s.live("work").Count = new(int64(4))
			},
		},
		{
			name: "the form fills in its defaults",
			given: func(s *scene) {
				s.Spec.ManagedIdentity, s.Spec.PrivateCluster, s.Spec.Monitoring, s.Spec.HTTPApplicationRouting = new(false),
					new(false), new(false), new(false)
				s.Spec.LinuxAdminUsername, s.Spec.DockerBridgeCIDR, s.Spec.NetworkPolicy = "azureuser", "172.17.0.1/16", "none"
				s.want("work").OrchestratorVersion, s.want("work").EnableAutoScaling, s.want("work").OSDiskSizeGB = "",
					new(false), new(int64(0))
			},
		},
		{
			name:  "the form gives a Spot pool a surge",
			given: func(s *scene) { s.live("work").Spot, s.want("work").MaxSurge = true, "1" },
		},
		{
			name: "the form saves no zones for a pool that has some",
			given: func(s *scene) {
				s.live("work").AvailabilityZones, s.want("work").AvailabilityZones = []string{"1"}, []string{}
			},
		},
		{
			name: "the refresher copies in what was changed in Azure",
			given: func(s *scene) {
				s.inAzure(*s.add("gpu", api.ModeUser))
				s.live("work").Count, s.want("work").Count = new(int64(7)), new(int64(7))
				s.Observed.Tags["policy"], s.Spec.Tags["policy"] = "x", "x"
			},
			report: api.Report{ForeignPools: []string{"gpu"}},
		},
		{
			name:   "the cluster is stopped",
			given:  func(s *scene) { s.Observed.Stopped = true },
			report: drift("the cluster is stopped"),
		},
		{
			name:  "somebody else is upgrading it",
			given: func(s *scene) { s.Observed.State, s.live("work").State = "Upgrading", "Updating" },
		},
	})
}
