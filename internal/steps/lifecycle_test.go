package steps_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func newSpec() api.Spec {
	sys := newPool("sys")
	sys.Mode = api.ModeSystem
	return api.Spec{
		ResourceLocation: "eastus", ResourceGroup: group, ClusterName: name, KubernetesVersion: "1.33",
		DNSPrefix: name, NodePools: []api.NodePool{sys},
	}
}

func (c *cloud) create(spec api.Spec, sent bool) (*witness, error) {
	p, _, err := plan.Make(plan.Input{Name: name, Spec: spec, ID: c.id, Policy: must(policy.Parse(nil, nil))})
	succeeds(c.t, err)
	w := &witness{spec: spec}
	if sent {
		record.IntendCreate(&w.record, c.id.String(), spec, "mark", time.Now())
	}
	return w, c.carryOut(c.t.Context(), &p.Steps()[0], w)
}

func TestANewClusterReadsBackAsItsSpec(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		spec := newSpec()
		spec.NodeResourceGroup, spec.Tags = "nodes", map[string]string{"empty": ""}
		spec.NetworkPlugin, spec.NetworkPolicy, spec.OutboundType, spec.LoadBalancerSKU = "azure", "calico",
			"userDefinedRouting", "standard"
		spec.VirtualNetworkResourceGroup, spec.VirtualNetwork, spec.Subnet = "networks", "net", "nodes"
		spec.ServiceCIDR, spec.DNSServiceIP = "10.9.0.0/16", "10.9.0.10"
		spec.LinuxAdminUsername, spec.SSHPublicKey = "admin", "ssh-rsa AAAA"
		spec.PrivateCluster, spec.PrivateDNSZone = new(true), "none"
		spec.HTTPApplicationRouting, spec.Monitoring = new(true), new(true)
		spec.LogAnalyticsWorkspaceGroup, spec.LogAnalyticsWorkspaceName = group, "logs"
		spec.ManagedIdentity, spec.UserAssignedIdentity = new(true),
			"/subscriptions/s/resourcegroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/i"
		_, err := c.create(spec, false)
		succeeds(t, err)
		equal(t, c.writes(), []string{"PutResourceGroup", "PutWorkspace", "PutCluster", "PutRule", "PutAssociation"})
		equal(t, strings.Contains(string(c.Writes()[2].Body), c.ClientSecret), false)

		observed := must(c.client.Observe(t.Context(), c.id))
		spec.ResourceGroup, spec.ClusterName, spec.KubernetesVersion, spec.NodePools = "", "", "1.33.5", nil
		equal(t, observed.Spec, spec)
		equal(t, observed.State, aks.Succeeded)
	})
}

func TestTheClaimToANewClusterLastsExactlyAsLongAsItMayBeOurs(t *testing.T) {
	t.Parallel()
	refuse := func(status int) emulator.Fault { return emulator.Fault{Effect: emulator.Refuse, Status: status} }
	for what, want := range map[string]struct {
		faults  []emulator.Fault
		events  string
		outcome api.Outcome
	}{
		"Azure accepts":      {events: "intend accepted"},
		"Azure refuses":      {[]emulator.Fault{refuse(400)}, "intend rejected", api.OutcomeRefused},
		"Azure throttles":    {[]emulator.Fault{refuse(429)}, "intend rejected intend accepted", ""},
		"Azure fails to say": {[]emulator.Fault{refuse(500)}, "intend intend accepted", ""},
		"the answer is lost": {[]emulator.Fault{{Effect: emulator.LoseAnswer}}, "intend accepted", ""},
		"a 403 follows a try that may land": {
			[]emulator.Fault{{Effect: emulator.Drop}, refuse(403)}, "intend intend", api.OutcomeBlocked,
		},
		"the operation fails": {
			[]emulator.Fault{{Effect: emulator.FailOperation, Code: "QuotaExceeded"}}, "intend accepted", api.OutcomeBlocked,
		},
	} {
		t.Run(what, func(t *testing.T) {
			inCloud(t, func(t *testing.T, c *cloud) {
				for _, fault := range want.faults {
					fault.Kind, fault.Times = emulator.PutCluster, 1
					c.Inject(fault)
				}
				w, err := c.create(newSpec(), false)
				equal(t, strings.Join(w.events, " "), want.events)
				if want.outcome != "" {
					fails(t, err, want.outcome)
					return
				}
				succeeds(t, err)
				equal(t, c.cluster().State, "Succeeded")
			})
		})
	}
}

func TestAClusterThatIsThereIsOursOnlyIfOurCreateMadeIt(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		check(c.SeedCluster(group, name, twoPools))
		for _, sent := range []bool{false, true} {
			w, err := c.create(newSpec(), sent)
			fails(t, err, api.OutcomeBlocked, "already exists in AKS")
			equal(t, []bool{w.record.Created, slices.Contains(w.events, "intend")}, []bool{false, false})
		}
		check(c.RemoveCluster(group, name))
		must(c.create(newSpec(), false))

		w, err := c.create(newSpec(), true)
		succeeds(t, err)
		equal(t, w.events, []string{"accepted"})
		equal(t, c.writes(), []string{"PutCluster"})
	})
}

func TestANameTakenAtTheLastMomentIsNeitherOverwrittenNorClaimed(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		c.intercept = func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/"+name) {
				check(c.SeedCluster(group, name, twoPools))
			}
			return server.RoundTrip(r)
		}
		w, err := c.create(newSpec(), false)
		fails(t, err, api.OutcomeBlocked, "already exists in AKS")
		equal(t, w.events, []string{"intend", "rejected"})
		equal(t, c.writes(), []string{"PutResourceGroup", "PutCluster (412)"})
	})
}

func TestADeletionIsOneCallThatWaitsForNoOtherWork(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Inject(emulator.Fault{Effect: emulator.HoldOperation, Times: 1})
		c.outside(http.MethodPut, "", `{"location":"eastus"}`)
		c.Inject(emulator.Fault{Effect: emulator.LoseAnswer, Kind: emulator.DeleteCluster})
		for range 2 {
			succeeds(t, c.remove(&witness{}))
			equal(t, c.cluster().Name, "")
		}
		equal(t, c.writes(), []string{"DeleteCluster"})
	})
}

func TestADeletionCatchesAClusterThatAppearsAfterAnUnansweredCreate(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		time.AfterFunc(time.Minute, func() { check(c.SeedCluster(group, name, twoPools)) })
		succeeds(t, c.remove(&witness{record: api.Record{ClusterRecord: api.ClusterRecord{CreateSent: time.Now()}}}))
		equal(t, c.writes(), []string{"DeleteCluster"})
	})
}

func TestTheEndpointIsFoundWithAndWithoutLocalAccounts(t *testing.T) {
	t.Parallel()
	for _, disabled := range []string{"false", "true"} {
		t.Run("disabled is "+disabled, func(t *testing.T) {
			inCloud(t, func(t *testing.T, c *cloud) {
				check(c.SeedCluster(group, name, merged(twoPools, `{"properties":{"disableLocalAccounts":`+disabled+`}}`)))
				address, ca, err := c.client.Endpoint(t.Context(), c.id)
				succeeds(t, err)
				equal(t, address, "https://"+c.cluster().FQDN+":443")
				equal(t, string(ca), string(c.cluster().CA))
			})
		})
	}
}

func TestTwoLongNamesInOneGroupGetNodeResourceGroupsOfTheirOwn(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		spec := newSpec()
		spec.ResourceGroup = strings.Repeat("g", 70)
		for _, spec.ClusterName = range []string{"payments-blue", "payments-green"} {
			c.id.Group, c.id.Name = spec.ResourceGroup, spec.ClusterName
			succeeds(t, manage(c, spec).run())
		}
	})
}

func TestAClusterIsCreatedFromAllThatAzureNeeds(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		spec := newSpec()
		spec.KubernetesVersion, spec.NodePools = "", []api.NodePool{
			{Name: "sys", Mode: api.ModeSystem, VMSize: "Standard_DS2_v2"},
		}
		spec.OutboundType, spec.VirtualNetwork, spec.Subnet, spec.AuthorizedIPRanges = "userDefinedRouting",
			"net", "nodes", []string{"AzureCloud"}
		m := manage(c, spec)
		m.settles("PutResourceGroup", "PutCluster")
		m.drifts()
		equal(t, strings.Contains(m.record.Report.Notes[0], "Network Contributor"), true)
	})
}
