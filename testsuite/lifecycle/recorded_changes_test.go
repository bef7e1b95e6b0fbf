package lifecycle_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// isWhole reports whether a recording has a change's request and both its ends.
func (r *recording) isWhole() bool {
	return present(r.Before) && present(r.Request) && present(r.After)
}

func present(body json.RawMessage) bool { return len(body) > 0 && string(body) != "null" }

// under returns the path of the recording's resource below its cluster. A recorded pool has another name here.
func (r *recording) under() string {
	path, _, _ := strings.Cut(r.URL, "?")
	if _, name, found := strings.Cut(path, "/maintenanceConfigurations/"); found {
		return "/maintenanceConfigurations/" + name
	} else if r.Kind == "pool" {
		return "/agentPools/recorded"
	}
	return ""
}

// stage makes Azure as it was at one end of a recorded change.
func (c *cluster) stage(r *recording, body []byte) {
	if !strings.Contains(r.under(), "maintenance") {
		c.importRecorded(r.Kind, body)
		return
	}
	c.startImported(`{}`)
	c.InPortal(http.MethodPut, r.under(), string(body))
}

// stageRollback takes the recorded pool from the version that it goes back to, so that Azure offers that.
func (c *cluster) stageRollback(r *recording) {
	var before, after struct {
		Properties struct{ OrchestratorVersion, NodeImageVersion string }
	}
	rig.Must(c.t, json.Unmarshal(r.Before, &before))
	rig.Must(c.t, json.Unmarshal(r.After, &after))
	c.importRecorded(r.Kind, r.After)
	to := before.Properties.OrchestratorVersion
	c.Sub.Configure(func(s *emulator.Settings) {
		s.Versions = append(s.Versions, emulator.Version{Minor: to[:strings.LastIndex(to, ".")], Patches: []string{to}})
		s.LatestNodeImage = before.Properties.NodeImageVersion
	})
	c.InPortal(http.MethodPut, "", fmt.Sprintf(`{"location":"eastus","properties":{"kubernetesVersion":%q}}`, to))
	c.InPortal(http.MethodPut, r.under(), fmt.Sprintf(`{"properties":{"orchestratorVersion":%q}}`, to))
}

// asked returns what a person would save for a recorded change, from the values in its request.
func (c *cluster) asked(r *recording) (annotations map[string]string, edit func(*api.Spec)) {
	var request struct {
		Properties struct {
			OrchestratorVersion string
			MaintenanceWindow   json.RawMessage
			AgentPoolProfiles   []api.NodePool
			NetworkProfile      struct {
				OutboundType, NetworkPluginMode, PodCidr string
				NatGatewayProfile                        json.RawMessage
			}
		}
	}
	rig.Must(c.t, json.Unmarshal(r.Request, &request))
	p, network := request.Properties, request.Properties.NetworkProfile
	setting := func(format string, args ...any) map[string]string {
		return map[string]string{api.AnnotationSettings: fmt.Sprintf(format, args...)}
	}
	switch {
	case r.Kind == "pool":
		return map[string]string{api.AnnotationRollback: "recorded=" + p.OrchestratorVersion}, func(s *api.Spec) {
			s.NodePools = []api.NodePool{{Name: "recorded", OrchestratorVersion: p.OrchestratorVersion}}
		}
	case p.MaintenanceWindow != nil:
		return setting(`{"maintenance":{%q:{"maintenanceWindow":%s}}}`, strings.Split(r.under(), "/")[2], p.MaintenanceWindow),
			func(*api.Spec) {}
	case network.NatGatewayProfile != nil:
		return setting(`{"cluster":{"networkProfile":{"natGatewayProfile":%s}}}`, network.NatGatewayProfile),
			func(s *api.Spec) { s.OutboundType = network.OutboundType }
	case network.NetworkPluginMode != "":
		return setting(`cluster: {networkProfile: {networkPluginMode: %s}}`, network.NetworkPluginMode),
			func(s *api.Spec) { s.PodCIDR = network.PodCidr }
	}
	return nil, func(s *api.Spec) {
		s.NodePools = collect.Map(p.AgentPoolProfiles, func(pool api.NodePool) api.NodePool {
			return api.NodePool{Name: pool.Name, Count: pool.Count}
		})
	}
}

func (c *cluster) askFor(r *recording) {
	annotations, edit := c.asked(r)
	c.Annotate(api.AnnotationPaused, "true")
	for name, value := range annotations {
		c.Annotate(name, value)
	}
	c.Edit(edit)
	rig.Eventually(c.t, func() error {
		arrived := c.Config().Spec.DeepCopy()
		edit(arrived)
		return rig.Unless(plan.SpecDigest(*arrived) == plan.SpecDigest(c.Config().Spec), "the edit has not arrived")
	})
	c.Annotate(api.AnnotationPaused, "")
	c.WaitEnd(api.OutcomeSettled)
}

func (c *cluster) stageBefore(r *recording) {
	if r.Kind == "pool" {
		c.stageRollback(r)
	} else {
		c.stage(r, r.Before)
	}
}

func eachRecordedChange(t *testing.T, play func(*cluster, *recording)) {
	t.Helper()
	t.Parallel()
	for _, r := range readRecordings(t, "changes.jsonl") {
		if r.isWhole() {
			t.Run(r.ID, func(t *testing.T) {
				oneAzure(t, rig.InProcess, rig.Rancher215, func(_ *testing.T, c *cluster) { play(c, &r) })
			})
		}
	}
}

// lacking returns what none of the writes has, of the values that a recorded request has changed.
func (c *cluster) lacking(r *recording, writes []emulator.Entry) string {
	scope := map[string]settings.Scope{"cluster": settings.Cluster, "pool": settings.Pools}[r.Kind]
	before, request := []byte(r.Before), []byte(r.Request)
	if scope != "" {
		before, request = scope.Sendable(before), scope.Sendable(request)
	}
	changed, err := jsonpatch.CreateMergePatch(before, request)
	rig.Must(c.t, err)
	// The az command leaves these out or empty unasked. aksflow keeps them, and writes a pool by itself.
	changed, err = jsonpatch.MergePatch(changed, []byte(`{"id":null,"name":null,"type":null,"properties":{
		"agentPoolProfiles":null,"storageProfile":null,"supportPlan":null}}`))
	rig.Must(c.t, err)
	changed = bytes.ReplaceAll(changed, []byte(`"startDate":null,`), nil)
	for _, write := range writes {
		wanted, err := jsonpatch.MergePatch(write.Body, changed)
		rig.Must(c.t, err)
		changed, err = jsonpatch.CreateMergePatch(write.Body, wanted)
		rig.Must(c.t, err)
	}
	return string(changed)
}

func TestEachRecordedChangeIsPlannedAsItWasSent(t *testing.T) {
	eachRecordedChange(t, func(c *cluster, r *recording) {
		c.stageBefore(r)
		c.askFor(r)
		writes := c.Sub.Writes()
		if len(writes) == 0 {
			c.t.Fatal("nothing was sent")
		}
		last := writes[len(writes)-1]
		if last.Kind == emulator.PutPool && r.Kind == "cluster" {
			var after recorded
			rig.Must(c.t, json.Unmarshal(r.After, &after))
			c.ExpectCount(last.Pool, after.Properties.AgentPoolProfiles[0].Count)
			return
		}
		expectEqual(c.t, "what the request lacks", c.lacking(r, writes), "{}")
	})
}

func TestNothingIsPlannedAfterARecordedChange(t *testing.T) {
	eachRecordedChange(t, func(c *cluster, r *recording) {
		c.stage(r, r.After)
		c.askFor(r)
		c.expectCalm()
	})
}

// Requests from before 2022 break rules that Azure has made since, such as that a cluster has a System pool.
func TestTheEmulatorTakesEachRequestThatAzureTook(t *testing.T) {
	t.Parallel()
	for _, r := range readRecordings(t, "changes.jsonl") {
		if !present(r.Request) || r.Date < "2022" {
			continue
		}
		t.Run(r.ID, func(t *testing.T) {
			oneAzure(t, rig.InProcess, rig.Rancher215, func(t *testing.T, c *cluster) {
				name := c.Spec.ClusterName
				if r.isWhole() {
					c.stageBefore(&r)
				} else {
					c.Sub.Configure(func(s *emulator.Settings) {
						s.Versions = []emulator.Version{
							{Minor: "1.35", Patches: []string{"1.35.5"}}, {Minor: "1.36", Patches: []string{"1.36.0"}},
						}
					})
					c.seed(name, `{"properties":{"kubernetesVersion":"1.36.0","agentPoolProfiles":[{"name":"sys","mode":"System"}]}}`)
				}
				if !r.isWhole() && r.under() == "" {
					name = "new"
				}
				_, err := c.Sub.Outside(r.Method, c.Sub.ClusterID(c.Spec.ResourceGroup, name)+r.under(), string(r.Request))
				rig.Must(t, err)
			})
		})
	}
}
