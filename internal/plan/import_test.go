package plan_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
)

func TestAnImportChangesOnlyWhatItsSpecSets(t *testing.T) {
	tell(t, []story{
		{
			name: "it has only a name",
			given: func(s *scene) {
				s.Spec = api.Spec{
					ResourceLocation: "eastus", ResourceGroup: "rg", ClusterName: "aks", AzureCredentialSecret: "ns:cc",
				}
				s.importing()
				s.NeedsEndpoint = true
			},
			stages: []string{"save its endpoint and CA certificate"},
			then: func(t *testing.T, _ plan.Plan, record api.Record) {
				equal(t, "the cluster", record.Cluster, newScene().ID.String())
				equal(t, "what it may remove", record.Owned, api.Names{})
				equal(t, "the pools that are ours", record.Ours.Pools, nil)
				equal(t, "the claim to delete it", record.Created, false)
			},
		},
		{
			name: "it lists some of the pools",
			given: func(s *scene) {
				s.importing()
				s.drop("work")
			},
			report: api.Report{ForeignPools: []string{"work"}},
			then:   owns(api.Names{Tags: []string{"team"}, Pools: pools()}), // The pool follows when the import settles.
		},
		{
			name: "what cannot be changed is drift",
			given: func(s *scene) {
				s.importing()
				s.Spec.KubernetesVersion, s.Spec.DNSPrefix = "1.31.13", "x"
			},
			report: drift(`dnsPrefix is "aks" in Azure and "x" in the spec`,
				`kubernetesVersion is "1.32.7" in Azure and "1.31.13" in the spec`),
		},
		{
			name: "an upgrade before it first settles always needs approval",
			given: func(s *scene) {
				s.importing()
				s.Spec.KubernetesVersion = "1.33.5"
			},
			held: []string{"upgrade the control plane to 1.33.5"},
		},
		{
			name:   "later ones do not",
			given:  func(s *scene) { s.Spec.Imported, s.Spec.KubernetesVersion = true, "1.33.5" },
			stages: []string{"upgrade the control plane to 1.33.5"},
		},
		{
			name: "disabled local accounts are explained",
			given: func(s *scene) {
				s.importing()
				s.Observed.NoLocalAccounts = true
			},
			report: api.Report{Notes: []string{
				"local accounts are disabled, so Rancher cannot fetch an admin kubeconfig: register its agent by hand",
			}},
		},
		{
			name: "a cluster that is not there is not created",
			given: func(s *scene) {
				s.importing()
				s.Observed = nil
			},
			blocked: notInAzure,
		},
	})
}
