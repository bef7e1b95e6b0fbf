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
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

const recordings = "../../../shared/azure-recordings/"

// recording is one request to real Azure, with its answer. A change also has the resource before and after it.
type recording struct {
	ID, Date, Kind, Method, URL  string
	Body, Before, Request, After json.RawMessage
}

func readRecordings(t *testing.T, file string) (all []recording) {
	t.Helper()
	data, err := os.ReadFile(recordings + file)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("there are no recorded Azure answers in %s", recordings)
	}
	rig.Must(t, err)
	for line := range bytes.Lines(data) {
		var r recording
		rig.Must(t, json.Unmarshal(line, &r))
		all = append(all, r)
	}
	return all
}

// recorded is what a test needs of a cluster that real Azure sent.
type recorded struct {
	Location   string
	Properties struct {
		KubernetesVersion, CurrentKubernetesVersion string
		AgentPoolProfiles                           []struct {
			Name, OrchestratorVersion, CurrentOrchestratorVersion string
			Count                                                 int
		}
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

func TestEachRecordedClusterAndPoolIsImportedAndChangesOnlyAsAsked(t *testing.T) {
	t.Parallel()
	for _, r := range slices.Concat(readRecordings(t, "clusters.jsonl"), readRecordings(t, "pools.jsonl")) {
		t.Run(r.ID, func(t *testing.T) {
			oneAzure(t, rig.InProcess, rig.Rancher215, func(_ *testing.T, c *cluster) {
				c.editRecorded(c.importRecorded(r.Kind, r.Body))
			})
		})
	}
}

// seedRecorded makes a recorded cluster exist. A recorded pool gets a plain cluster around it.
func (c *cluster) seedRecorded(kind string, body []byte) (original recorded) {
	if kind == "pool" {
		var pool struct{ Properties json.RawMessage }
		var runs struct{ OrchestratorVersion, CurrentOrchestratorVersion string }
		rig.Must(c.t, errors.Join(json.Unmarshal(body, &pool), json.Unmarshal(pool.Properties, &runs)))
		body = fmt.Appendf(nil, `{"location":"eastus","identity":{"type":"SystemAssigned"},"properties":{
			"kubernetesVersion":%q,"agentPoolProfiles":[{"name":"recorded",%s]}}`,
			cmp.Or(runs.CurrentOrchestratorVersion, runs.OrchestratorVersion), pool.Properties[1:])
	}
	rig.Must(c.t, json.Unmarshal(body, &original))
	c.Sub.Configure(func(s *emulator.Settings) { s.Versions = original.versions() })
	rig.Must(c.t, c.Sub.SeedClusterVerbatim(c.Spec.ResourceGroup, c.Spec.ClusterName, string(body)))
	return original
}

func (c *cluster) importRecorded(kind string, body []byte) recorded {
	original := c.seedRecorded(kind, body)
	c.Spec = reference(c.Spec)
	c.Spec.ResourceLocation = original.Location
	c.Create()
	c.waitRegistered()
	c.ExpectWrites()
	return original
}

func (c *cluster) editRecorded(original recorded) {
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
	c.expectWholeClusterSent()
}

// expectWholeClusterSent checks that a write to the cluster differs from Azure's answer
// only in what was asked, and in leaving out what is read-only.
func (c *cluster) expectWholeClusterSent() {
	const readOnly = `"(id|name|type|eTag|systemData|principalId|tenantId|clientId|provisioningState|powerState|fqdn|` +
		`azurePortalFQDN|currentKubernetesVersion|maxAgentPools|resourceUID|effectiveOutboundIPs|identity|issuerURL|` +
		`subnetId|agentPoolProfiles)":null`
	shown := c.read("")
	c.Forget()
	c.Annotate(api.AnnotationSettings, "cluster: {autoScalerProfile: {expander: priority}}")
	c.WaitEnd(api.OutcomeSettled)
	c.ExpectWrites("PutCluster")
	writes := c.Sub.Writes()
	difference, err := jsonpatch.CreateMergePatch(shown, writes[len(writes)-1].Body)
	rig.Must(c.t, err)
	values := regexp.MustCompile(`"[^"]*":[^{][^,}]*`).FindAllString(string(difference), -1)
	values = slices.DeleteFunc(values, regexp.MustCompile(readOnly).MatchString)
	expectEqual(c.t, "the difference", strings.Join(values, ","), `"expander":"priority"`)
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

func TestTheSettingsThatAreExportedOfARecordedClusterAreValidAndMet(t *testing.T) {
	t.Parallel()
	for _, r := range readRecordings(t, "clusters.jsonl") {
		var cluster struct {
			Properties struct{ AgentPoolProfiles []json.RawMessage }
		}
		rig.Must(t, json.Unmarshal(r.Body, &cluster))
		pool := cluster.Properties.AgentPoolProfiles[0]
		exported, left := new(settings.Document).Completed(r.Body, map[string]json.RawMessage{"first": pool}, nil)
		t.Log(r.ID, exported.String(), left)
		doc, err := settings.Parse(exported.String())
		differences := slices.Concat(doc.Cluster().Differences(settings.Cluster, r.Body),
			doc.Pool("first", false).Differences(settings.Pools, pool))
		if err != nil || len(differences) > 0 {
			t.Errorf("%s: the settings differ from Azure in %+v (%v)", r.ID, differences, err)
		}
	}
}
