package lifecycle_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

const recordings = "../../../shared/azure-recordings/clusters.jsonl"

// recorded is what a test needs of a cluster that real Azure sent.
type recorded struct {
	Location   string
	Properties struct {
		KubernetesVersion, CurrentKubernetesVersion string
		AgentPoolProfiles                           []struct{ Name, OrchestratorVersion, CurrentOrchestratorVersion string }
	}
}

// versions returns a catalogue with the cluster's own.
func (r *recorded) versions() (all []emulator.Version) {
	used := []string{cmp.Or(r.Properties.CurrentKubernetesVersion, r.Properties.KubernetesVersion)}
	for _, pool := range r.Properties.AgentPoolProfiles {
		used = append(used, cmp.Or(pool.CurrentOrchestratorVersion, pool.OrchestratorVersion, used[0]))
	}
	for _, version := range slices.Compact(slices.Sorted(slices.Values(used))) {
		all = append(all, emulator.Version{Minor: version[:strings.LastIndex(version, ".")], Patches: []string{version}})
	}
	return all
}

func TestEachRecordedClusterIsImportedAndChangesOnlyAsAsked(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(recordings)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there are no recorded Azure answers in %s", recordings)
	}
	rig.Must(t, err)
	for line := range bytes.Lines(data) {
		var answer struct {
			ID   string
			Body json.RawMessage
		}
		var original recorded
		rig.Must(t, json.Unmarshal(line, &answer))
		rig.Must(t, json.Unmarshal(answer.Body, &original))
		t.Run(answer.ID, func(t *testing.T) {
			oneAzure(t, rig.InProcess, rig.Rancher215, func(_ *testing.T, c *cluster) {
				c.importAndEdit(&original, answer.Body)
			})
		})
	}
}

func (c *cluster) importAndEdit(original *recorded, body []byte) {
	c.Sub.Configure(func(s *emulator.Settings) { s.Versions = original.versions() })
	rig.Must(c.t, c.Sub.SeedClusterVerbatim(c.Spec.ResourceGroup, c.Spec.ClusterName, string(body)))
	c.Spec = reference(c.Spec)
	c.Spec.ResourceLocation = original.Location
	c.Create()
	c.waitRegistered()
	c.ExpectWrites()

	pool, tags := original.Properties.AgentPoolProfiles[0].Name, c.Azure().Tags
	count := c.AzurePool(pool).Count + 1
	before := c.resources()
	added := api.NodePool{Name: "added", Count: new(int64(1)), VMSize: "Standard_DS2_v2"}
	showTags := func(s *api.Spec) { s.Tags = c.Upstream().Tags } // Rancher's form saves all that it shows.
	c.apply(together(showTags, setTag("team", "shop"), scale(pool, int64(count)), addPools(added)), "PatchTags",
		"PutPool added", "PutPool "+pool)

	asked := map[string]string{
		"":   fmt.Sprintf(`{"tags":%s}`, c.encode(labels.Merge(tags, map[string]string{"team": "shop"}))),
		pool: fmt.Sprintf(`{"properties":{"count":%d}}`, count),
	}
	after := c.resources()
	for name, was := range before {
		want, err := jsonpatch.MergePatch(was, []byte(cmp.Or(asked[name], "{}")))
		rig.Must(c.t, err)
		unasked, err := jsonpatch.CreateMergePatch(want, after[name])
		rig.Must(c.t, err)
		expectEqual(c.t, "the unasked change of "+aks.ResourceName(name), string(unasked), "{}")
	}
}

// resources returns Azure's document for each pool, and the cluster's own under "", without what any write changes.
func (c *cluster) resources() map[string][]byte {
	c.t.Helper()
	all := map[string][]byte{"": c.read("")}
	for _, pool := range c.Azure().Pools {
		all[pool.Name] = c.read("/agentPools/" + pool.Name)
	}
	for name, body := range all {
		var err error
		// A write makes Azure spell out autoscaling that is off, and leave out labels where there are none.
		body = regexp.MustCompile(`"enableAutoScaling":false,|"nodeLabels":\{\},`).ReplaceAll(body, nil)
		all[name], err = jsonpatch.MergePatch(body,
			[]byte(`{"eTag":null, "properties":{"eTag":null, "agentPoolProfiles":null}}`))
		rig.Must(c.t, err)
	}
	return all
}
