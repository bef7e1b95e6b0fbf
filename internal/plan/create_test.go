package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
)

func TestANewClusterIsCreatedInOneStep(t *testing.T) {
	tell(t, []story{
		{
			name: "it gets the defaults, and its System pool comes first",
			given: func(s *scene) {
				s.fresh()
				s.Spec.NetworkPlugin, s.Spec.VirtualNetwork, s.Spec.Subnet, s.NeedsEndpoint = "", "net", "nodes", true
				s.add("app", api.ModeUser).OrchestratorVersion = "1.31.13"
			},
			stages: []string{"be created", "save its endpoint and CA certificate"},
			report: api.Report{Notes: []string{
				"the cluster's identity needs the role Network Contributor on your subnet, and aksflow does not grant it. " +
					"Without it, internal load balancers and routes fail",
				"if the subnet has a route table already, kubenet needs a userAssignedIdentity that may write to that table",
			}},
			then: func(t *testing.T, p plan.Plan, record api.Record) {
				spec := p.Steps()[0].Create
				equal(t, "the defaults", []string{
					spec.NetworkPlugin, spec.OutboundType, spec.LoadBalancerSKU, spec.NodeResourceGroup,
				},
					[]string{"kubenet", "loadBalancer", "standard", "MC_rg_aks_eastus"})
				want := []api.NodePool{pool("sys", api.ModeSystem), pool("app", api.ModeUser), pool("work", api.ModeUser)}
				for i := range want {
					want[i].VnetSubnetID = "/subscriptions/sub/resourceGroups/rg/providers/Microsoft.Network/virtualNetworks/" +
						"net/subnets/nodes"
				}
				equal(t, "the pools", spec.NodePools, want)
				equal(t, "the claim to the cluster, before it is sent", record.Created, false)
			},
		},
		{
			name: "a long node resource group is cut, and ends in a hash",
			given: func(s *scene) {
				s.fresh()
				s.Spec.ResourceGroup = strings.Repeat("é", 90)
			},
			stages: []string{"be created"},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "its name", p.Steps()[0].Create.NodeResourceGroup, "MC_"+strings.Repeat("é", 68)+"_4eac4c39")
			},
		},
		{
			name: "a spec without pools gets the one old error",
			given: func(s *scene) {
				s.fresh()
				s.Spec.NodePools = nil
			},
			problems: []string{"at least one NodePool with mode System is required"},
		},
		{
			name: "its version is not offered",
			given: func(s *scene) {
				s.fresh()
				s.Region.Releases = releases("1.33.5", "1.34.2")
			},
			problems: []string{
				"Kubernetes 1.32.7 is not offered for cluster " + label + " in region eastus. Azure offers 1.34.2 and 1.33.5",
			},
		},
		{
			name:  "somebody else's cluster has the name",
			given: func(s *scene) { s.Record = api.Record{} },
			blocked: "cluster " + label +
				" already exists in AKS. Choose another name, or set imported: true to import the existing one",
		},
		{
			name: "a create that got no answer is sent again, and stays claimed",
			given: func(s *scene) {
				s.fresh()
				s.Record = api.Record{
					ClusterRecord: api.ClusterRecord{Cluster: s.ID.String(), Created: true, CreateSent: s.Now.Add(-time.Minute)},
					UpdateRecord:  api.UpdateRecord{Origin: s.Spec.DeepCopy()},
				}
			},
			stages: []string{"be created"},
			then: func(t *testing.T, _ plan.Plan, record api.Record) {
				equal(t, "the claim", record.Created, true)
			},
		},
		{
			name: "the claim lapses once a 404 can be believed",
			given: func(s *scene) {
				s.fresh()
				s.Record = api.Record{
					ClusterRecord: api.ClusterRecord{
						Cluster: s.ID.String(), Created: true, CreateSent: s.Now.Add(-plan.CreateDoubt - time.Second),
					},
					UpdateRecord: api.UpdateRecord{Origin: s.Spec.DeepCopy()},
				}
			},
			stages: []string{"be created"},
			then: func(t *testing.T, _ plan.Plan, record api.Record) {
				equal(t, "the claim", record.Created, false)
			},
		},
		{
			name: "the cluster may then get another name",
			given: func(s *scene) {
				s.fresh()
				s.Record = api.Record{
					ClusterRecord: api.ClusterRecord{Cluster: s.ID.String(), Created: true, CreateSent: s.Now.Add(-time.Hour)},
					UpdateRecord:  api.UpdateRecord{Origin: s.Spec.DeepCopy()},
				}
				s.Spec.ClusterName, s.ID.Name = "other", "other"
			},
			stages: []string{"be created"},
			then: func(t *testing.T, _ plan.Plan, record api.Record) {
				equal(t, "the bound cluster", record.Cluster, "")
			},
		},
		{
			name: "a create that went through is awaited, and an edit made meanwhile follows",
			given: func(s *scene) {
				s.Record.Origin, s.Record.Settled, s.Record.CreateSent = s.Record.Settled, nil, s.Now
				s.sent("", api.RiskHarmless, "Creating")
				s.drop("work")
			},
			stages: []string{"finish its running operation", "delete work"},
			then: func(t *testing.T, _ plan.Plan, record api.Record) {
				equal(t, "the doubt", record.CreateSent, time.Time{})
			},
		},
	})
}

func TestAConfigStaysWithItsCluster(t *testing.T) {
	tell(t, []story{
		{
			name:    "a cluster that has gone is not created again",
			given:   func(s *scene) { s.Observed = nil },
			blocked: notInAzure,
		},
		{
			name:  "its name is edited",
			given: func(s *scene) { s.Spec.ClusterName, s.ID.Name = "other", "other" },
			problems: []string{
				"clusterName and resourceGroup cannot be changed: this config manages " + newScene().ID.String() +
					", and the spec names " + aks.ID{Subscription: "sub", Group: "rg", Name: "other"}.String(),
			},
		},
		{
			name:  "its credential moves to another subscription",
			given: func(s *scene) { s.ID.Subscription = "other" },
			blocked: "the credential is for subscription other, but this config manages " + newScene().ID.String() +
				". Use a credential for that subscription",
		},
	})
}
