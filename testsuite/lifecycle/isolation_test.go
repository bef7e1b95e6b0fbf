package lifecycle_test

import (
	"fmt"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// createRaw submits c.Spec with these JSON fields in place of its pools. It goes
// past Rancher and the Go types, which would both tidy them.
func (c *cluster) createRaw(fields string) {
	c.t.Helper()
	spec, err := jsonpatch.MergePatch(c.encode(c.Spec), []byte(`{"nodePools":null}`))
	rig.Must(c.t, err)
	var config unstructured.Unstructured
	rig.Must(c.t, config.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion":%q, "kind":%q, "metadata":{"namespace":%q, "name":%q}, "spec":%s, %s}}`,
		api.GroupVersion, api.Kind, rig.Namespace, c.Name, spec[:len(spec)-1], fields)))
	rig.Must(c.t, c.Env.Kube.Create(c.t.Context(), &config))
}

func TestOddConfigsAreRefusedAndHarmNoOtherCluster(t *testing.T) {
	t.Parallel()
	const nullPool = "a null pool"
	odd := []struct {
		name, fields string
		fragments    []string
	}{
		{
			"absurd numbers",
			`"nodePools":[{"name":"np1", "mode":"System", "count":9223372036854775807, "maxPods":-9223372036854775808, "osDiskSizeGB":4294967424,
				"orchestratorVersion":"1.99999999999999999999.0"}]`,
			[]string{
				"count was 9223372036854775807", "maxPods is -9223372036854775808",
				"osDiskSizeGB is 4294967424", "1.99999999999999999999.0",
			},
		},
		{
			"null items",
			`"nodePools":[{}, {"name":"np1", "availabilityZones":[null], "nodeTaints":[null], "nodeLabels":{"tier":null}}], "authorizedIpRanges":[null]`,
			[]string{"field [NodePool.Name] must be provided"},
		},
		{nullPool, `"nodePools":[null]`, []string{"field [NodePool.Name] must be provided"}},
		{
			"unknown words",
			`"nodePools":[{"name":"np1", "mode":"Spare", "osType":"Plan9", "osDiskType":"Tape"}], "networkPolicy":"cilium2"`,
			[]string{"[Spare]", "[Plan9]", "[Tape]", "invalid network policy value [cilium2]"},
		},
	}
	for _, profile := range []rig.Profile{rig.Rancher214, rig.Rancher215} {
		t.Run(string(profile), func(t *testing.T) {
			oneAzure(t, rig.OnServers, profile, func(t *testing.T, sound *cluster) {
				sound.start()
				for _, o := range odd {
					if o.name == nullPool && profile == rig.Rancher214 {
						continue // The stock CRD does not let one be stored.
					}
					t.Run(o.name, func(t *testing.T) {
						c := newCluster(t, sound.Env, emulator.Settings{})
						c.createRaw(o.fields)
						rig.Eventually(t, func() error {
							config := c.Config()
							return rig.Unless(config != nil && config.Status.FailureMessage != "", "the config is not refused")
						})
						rig.ExpectText(t, c.Config().Status.FailureMessage, o.fragments...)
						c.ExpectWrites()
					})
				}
				sound.apply(scale("np2", 3), "PutPool np2")
			})
		})
	}
}

func TestClustersEditedAtOnceEachUseTheirOwnCredential(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher215, func(t *testing.T, first *cluster) {
		second := newCluster(t, first.Env, first.settings)
		// With access to both, a call with the wrong credential would succeed, and be journaled.
		first.Sub.Grant(second.Sub.ClientID)
		second.Sub.Grant(first.Sub.ClientID)
		first.start()
		second.start()

		both := []*cluster{first, second}
		var upgrades []*emulator.Injection
		for _, c := range both {
			upgrades = append(upgrades, c.Hold(emulator.PutCluster, ""))
			c.save(together(controlPlaneAt("1.30.6"), addPool("np3")))
		}
		first.WaitHit(upgrades[0])
		second.WaitHit(upgrades[1])
		for _, upgrade := range upgrades {
			upgrade.Remove()
		}
		for _, c := range both {
			c.WaitSettled()
			c.ExpectWrites("PutCluster", "PutPool np3")
			for _, entry := range c.Sub.Journal() {
				if entry.ClientID != "" {
					expectEqual(t, "the caller of "+string(entry.Kind), entry.ClientID, c.Sub.ClientID)
				}
			}
		}
	})
}
