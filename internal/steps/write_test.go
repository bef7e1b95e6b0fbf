package steps_test

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

const (
	samples = "../../../shared/azure-samples"

	// The SDK knows none of these properties.
	futureCluster = `{"future":{"list":[{"a":1}],"text":"<&>"},"tags":{"theirs":"x"},
		"properties":{"futureProfile":{"on":false},"networkProfile":{"futureMode":"x"},"apiServerAccessProfile":{"futureFlag":true}}}`
	futurePool = `{"name":"work","futureProfile":{"n":0},"upgradeSettings":{"futureSoak":5},"nodeLabels":{"label1":"value1"},
		"orchestratorVersion":"1.32.7","currentOrchestratorVersion":"1.32.7"}`
)

func merged(doc, patch string) string {
	return string(must(jsonpatch.MergePatch([]byte(doc), []byte(patch))))
}

func parsed(doc string) (v any) {
	check(json.Unmarshal([]byte(doc), &v))
	return v
}

func sample(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(samples, file))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there are no recorded Azure answers in %s", samples)
	}
	return string(must(data, err))
}

func TestAWriteToARecordedClusterChangesOnlyWhatTheEditNamed(t *testing.T) {
	var pool struct{ Properties json.RawMessage }
	check(json.Unmarshal([]byte(sample(t, "pool-get.json")), &pool))
	changesOnlyWhatIsNamed(t, sample(t, "cluster-get-2024-09-01.json"), string(pool.Properties))
}

func TestAWriteChangesOnlyWhatTheEditNamed(t *testing.T) {
	changesOnlyWhatIsNamed(t,
		`{"location":"eastus","identity":{"type":"SystemAssigned"},"properties":{"kubernetesVersion":"1.32.9","dnsPrefix":"aks","addonProfiles":{"azurepolicy":{"enabled":true}}}}`,
		`{"mode":"User","count":3,"maxPods":110,"vmSize":"Standard_DS2_v2","enableAutoScaling":false,"kubeletConfig":{"podMaxPids":100}}`)
}

// changesOnlyWhatIsNamed compares each request with the live resource plus a merge patch.
func changesOnlyWhatIsNamed(t *testing.T, cluster, pool string) {
	t.Parallel()
	work := merged(pool, futurePool)
	cluster = merged(merged(cluster, futureCluster),
		`{"properties":{"agentPoolProfiles":[`+merged(work, `{"name":"sys","mode":"System"}`)+`,`+work+`]}}`)
	onPool := func(kind plan.Kind, edit aks.PoolEdit) plan.Step {
		edit.Name = "work"
		return plan.Step{Kind: kind, Pool: edit, Changes: []api.Change{{From: "1.32.7"}}}
	}
	type spec = api.NodePool
	for _, c := range []struct {
		name       string
		step       plan.Step
		properties string
	}{
		{
			"routing",
			plan.Step{Kind: plan.UpdateRouting, Cluster: aks.ClusterEdit{AddOnRouting: new(true)}},
			`"addonProfiles":{"httpApplicationRouting":{"enabled":true}}`,
		},
		{
			"its successor",
			plan.Step{Kind: plan.UpdateRouting, Cluster: aks.ClusterEdit{AppRouting: new(true), AddOnRouting: new(false)}},
			`"ingressProfile":{"webAppRouting":{"enabled":true}}`,
		},
		{
			"ranges",
			plan.Step{Kind: plan.UpdateIPRanges, Cluster: aks.ClusterEdit{IPRanges: []string{"192.0.2.0/24"}}},
			`"apiServerAccessProfile":{"authorizedIPRanges":["192.0.2.0/24"]}`,
		},
		{"the version", upgradeTo("1.33.5"), `"kubernetesVersion":"1.33.5"`},
		{"a pool's count", scale("work", 30), `"count":30`},
		{
			"a pool's surge",
			onPool(plan.UpdatePool, aks.PoolEdit{NodePool: spec{MaxSurge: "2"}}),
			`"upgradeSettings":{"maxSurge":"2"}`,
		},
		{
			"a pool's last label",
			onPool(plan.UpdatePool, aks.PoolEdit{DropLabels: []string{"label1"}}),
			`"nodeLabels":{"label1":null}`,
		},
		{
			"a pool's taints",
			onPool(plan.UpdatePool, aks.PoolEdit{NodePool: spec{NodeTaints: []string{"k=v:NoSchedule"}}}),
			`"nodeTaints":["k=v:NoSchedule"]`,
		},
		{
			"a pool's autoscaling", onPool(plan.UpdatePool, aks.PoolEdit{
				NodePool: spec{EnableAutoScaling: new(true), MinCount: new(int64(1)), MaxCount: new(int64(5))},
			}),
			`"enableAutoScaling":true,"minCount":1,"maxCount":5`,
		},
		{
			"a pool's version",
			onPool(plan.UpgradePool, aks.PoolEdit{NodePool: spec{OrchestratorVersion: "1.32.9"}}),
			`"orchestratorVersion":"1.32.9"`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			inCloud(t, func(t *testing.T, az *cloud) {
				check(az.SeedClusterVerbatim(group, name, cluster))
				path, patch := az.ClusterID(group, name), `{"properties":{"agentPoolProfiles":null,"powerState":null,`+c.properties+`}}`
				if c.step.Pool.Name != "" {
					path, patch = path+"/agentPools/work", `{"properties":{"nodeImageVersion":null,`+c.properties+`}}`
				}
				live := string(must(az.Outside(http.MethodGet, path, "")))
				az.applied(c.step)
				az.applied(c.step)
				equal(t, len(az.Writes()), 1)
				equal(t, parsed(string(az.Writes()[0].Body)), parsed(merged(withoutReadOnly(live), patch)))
			})
		})
	}
}

// The emulator keeps numbers as floats, so the odd one is put in on the way back.
func TestAWriteKeepsANumberThatAFloatCannotHold(t *testing.T) {
	const even, odd = "9007199254740992", "9007199254740993"
	inCloud(t, func(t *testing.T, c *cloud) {
		check(c.SeedCluster(group, name, merged(twoPools, `{"properties":{"future":`+even+`}}`)))
		c.intercept = func(r *http.Request) (*http.Response, error) {
			resp, err := server.RoundTrip(r)
			if err != nil {
				return nil, err
			}
			body := strings.ReplaceAll(string(must(io.ReadAll(resp.Body))), even, odd)
			resp.Body = io.NopCloser(strings.NewReader(body))
			return resp, nil
		}
		c.applied(upgradeTo("1.33.5"))
		var sent struct{ Properties struct{ Future json.Number } }
		check(json.Unmarshal(c.Writes()[0].Body, &sent))
		equal(t, sent.Properties.Future, odd)
	})
}

func TestATagWriteCarriesTheForeignTagsAndNothingElse(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.applied(tag("empty", ""))
		equal(t, c.writes(), []string{"PatchTags"})
		equal(t, parsed(string(c.Writes()[0].Body)), parsed(`{"tags":{"team":"a","empty":""}}`))
	})
}

func TestMonitoringMakesAMissingWorkspaceAndKeepsTheSpellingInUse(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		check(c.SeedCluster(group, name,
			merged(twoPools, `{"properties":{"addonProfiles":{"omsagent":{"enabled":false}}}}`)))
		monitor := func(on bool, workspace aks.Workspace) {
			c.applied(plan.Step{
				Kind: plan.UpdateMonitoring, Cluster: aks.ClusterEdit{Monitoring: &on, Workspace: workspace},
			})
			equal(t, c.cluster().Addons["omsagent"].Enabled, on)
		}
		monitor(true, aks.Workspace{Group: "ops", Name: "logs", Location: "eastus"})
		monitor(false, aks.Workspace{})
		monitor(true, aks.Workspace{Group: "ops", Name: "logs", Location: "eastus"})
		equal(t, c.writes(), []string{"PutResourceGroup", "PutWorkspace", "PutCluster", "PutCluster", "PutCluster"})
	})
}

func TestAChangeMadeBetweenReadAndWriteIsNotOverwritten(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.intercept = func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodPut {
				c.intercept = nil
				c.outside(http.MethodPut, "/agentPools/work", `{"properties":{"nodeLabels":{"theirs":"x"}}}`)
			}
			return server.RoundTrip(r)
		}
		c.applied(scale("work", 5))
		equal(t, c.writes(), []string{"PutPool work (412)", "PutPool work"})
		equal(t, c.pool("work").NodeLabels, map[string]string{"theirs": "x"})
	})
}

func TestAnUpgradeWithPoolsUndoesNoChangeThatTheClusterDoesNotShowYet(t *testing.T) {
	onCluster(t, func(t *testing.T, c *cloud) {
		c.Configure(func(s *emulator.Settings) { s.ClusterViewLag = time.Hour })
		c.outside(http.MethodPut, "/agentPools/work", `{"properties":{"count":9}}`)
		pass(2 * time.Minute)
		step := upgradeTo("1.33.5")
		step.Cluster.WithPools = true
		c.applied(step)
		equal(t, c.pool("work").CurrentVersion, "1.33.5")
		equal(t, c.pool("work").Count, 9)
	})
}

func TestAPoolSkipsMinorVersionsOnlyWhereAzureOffersIt(t *testing.T) {
	t.Parallel()
	for what, rolls := range map[string]int{"offered": 1, "not offered": 3} {
		t.Run(what, func(t *testing.T) {
			inCloud(t, func(t *testing.T, c *cloud) {
				c.Configure(func(s *emulator.Settings) { s.RefusePoolVersionJumps = rolls > 1 })
				check(c.SeedCluster(group, name, `{"properties":{"kubernetesVersion":"1.33.2","agentPoolProfiles":[{"name":"sys","mode":"System","orchestratorVersion":"1.30.6"}]}}`))
				c.applied(plan.Step{
					Kind: plan.UpgradePool, Changes: []api.Change{{From: "1.30.6"}},
					Pool: aks.PoolEdit{NodePool: api.NodePool{Name: "sys", OrchestratorVersion: "1.33.2"}},
				})
				equal(t, c.pool("sys").CurrentVersion, "1.33.2")
				equal(t, []int{c.pool("sys").NodeRolls, len(c.Writes())}, []int{rolls, rolls})
			})
		})
	}
}

// withoutReadOnly removes what the az command leaves out of a write.
func withoutReadOnly(document string) string {
	for path := range strings.FieldsSeq(`id name type eTag identity/principalId identity/tenantId properties/eTag
		properties/provisioningState properties/currentKubernetesVersion properties/currentOrchestratorVersion
		properties/fqdn properties/azurePortalFQDN properties/maxAgentPools properties/resourceUID
		properties/addonProfiles/azurepolicy/identity properties/networkProfile/loadBalancerProfile/effectiveOutboundIPs`) {
		removal := must(jsonpatch.DecodePatch([]byte(`[{"op":"remove","path":"/` + path + `"}]`)))
		document = string(must(removal.ApplyWithOptions([]byte(document),
			&jsonpatch.ApplyOptions{AllowMissingPathOnRemove: true})))
	}
	return document
}
