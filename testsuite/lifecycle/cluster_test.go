package lifecycle_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// cluster adds this package's actions and checks to the rig's cluster.
type cluster struct {
	*rig.Cluster

	t        *testing.T
	settings emulator.Settings
	imported bool
}

func newCluster(t *testing.T, env *rig.Env, settings emulator.Settings) *cluster {
	t.Helper()
	return &cluster{Cluster: env.NewCluster(t, settings), t: t, settings: settings}
}

// neighbour returns another cluster with the same subscription, credential and resource group.
func (c *cluster) neighbour() *cluster {
	other := newCluster(c.t, c.Env, c.settings)
	other.Sub, other.Secret = c.Sub, c.Secret
	other.Spec.AzureCredentialSecret, other.Spec.ResourceGroup = c.Spec.AzureCredentialSecret, c.Spec.ResourceGroup
	other.Forget()
	return other
}

// then plays a part that builds on those before it, with its own writes and phases.
// It is no subtest, since synctest allows none.
func (c *cluster) then(name string, part func()) {
	c.t.Helper()
	c.t.Log(name)
	c.Forget()
	if part(); c.t.Failed() {
		c.t.FailNow()
	}
}

// start makes c.Spec an active cluster, and forgets what that took.
func (c *cluster) start() {
	c.t.Helper()
	if c.imported {
		c.startImported(`{}`)
		return
	}
	c.Start()
}

// create is start for a scenario that needs the operator itself to create the cluster.
func (c *cluster) create() {
	c.t.Helper()
	rig.Created(c.Cluster)
	c.start()
}

// startImported seeds the cluster and imports it by its name alone.
func (c *cluster) startImported(patch string) {
	c.t.Helper()
	c.seed(c.Spec.ClusterName, patch)
	c.Spec = reference(c.Spec)
	c.Create()
	c.waitRegistered()
	c.ExpectWrites()
	c.Forget()
}

// waitRegistered also waits for Rancher, which until then adds a message of its own to any other.
func (c *cluster) waitRegistered() {
	c.t.Helper()
	c.WaitSettled()
	c.WaitApplied()
}

// reference returns the least that imports a spec's cluster.
func reference(spec api.Spec) api.Spec {
	return api.Spec{
		Imported: true, ResourceLocation: spec.ResourceLocation, ResourceGroup: spec.ResourceGroup,
		ClusterName: spec.ClusterName, AzureCredentialSecret: spec.AzureCredentialSecret,
	}
}

// seed puts a cluster like c.Spec in Azure, as somebody else's, with a merge patch over it.
func (c *cluster) seed(name, patch string) {
	c.t.Helper()
	pools := c.Spec.DeepCopy().NodePools
	for i := range pools {
		pools[i].MaxSurge = "" // The one key that Azure spells differently.
	}
	body := fmt.Appendf(nil, `{"location":%q, "tags":%s, "properties":{"kubernetesVersion":%q, "dnsPrefix":%q,
		"networkProfile":{"networkPlugin":"kubenet"}, "agentPoolProfiles":%s}}`,
		c.Spec.ResourceLocation, c.encode(c.Spec.Tags), c.Spec.KubernetesVersion, name, c.encode(pools))
	body, err := jsonpatch.MergePatch(body, []byte(patch))
	rig.Must(c.t, err)
	rig.Must(c.t, c.Sub.SeedCluster(c.Spec.ResourceGroup, name, string(body)))
}

func (c *cluster) encode(value any) []byte {
	c.t.Helper()
	data, err := json.Marshal(value)
	rig.Must(c.t, err)
	return data
}

// apply saves an edit, waits until Azure meets it, and checks the writes that it took.
func (c *cluster) apply(change func(*api.Spec), writes ...string) {
	c.t.Helper()
	c.Forget()
	c.save(change)
	c.WaitSettled()
	c.ExpectWrites(writes...)
}

// restore edits the spec back to an earlier one.
func (c *cluster) restore(earlier *api.Spec) {
	c.t.Helper()
	c.Edit(func(s *api.Spec) { *s = *earlier.DeepCopy() })
}

// retry asks for another run.
func (c *cluster) retry() {
	c.t.Helper()
	c.Annotate(api.AnnotationRetry, rand.Text())
}

// read returns Azure's document for the cluster, or for what is under it.
func (c *cluster) read(under string) []byte {
	c.t.Helper()
	body, err := c.Sub.Outside(http.MethodGet, c.Azure().ID+under, "")
	rig.Must(c.t, err)
	return body
}

// expectInAzure checks that the document has all that want has. A null stands for "absent".
func (c *cluster) expectInAzure(under, want string) {
	c.t.Helper()
	got := c.read(under)
	merged, err := jsonpatch.MergePatch(got, []byte(want))
	rig.Must(c.t, err)
	lacking, err := jsonpatch.CreateMergePatch(got, merged)
	rig.Must(c.t, err)
	if string(lacking) != "{}" {
		c.t.Errorf("Azure lacks %s in %s", lacking, got)
	}
}

// expectResource checks that Azure has a resource group, or something in one.
func (c *cluster) expectResource(path string) {
	c.t.Helper()
	_, err := c.Sub.Outside(http.MethodGet, "/subscriptions/"+c.Sub.ID+"/resourceGroups/"+path, "")
	rig.Must(c.t, err)
}

// expectTries is ExpectWrites for a blocked update, which repeats its last write
// as often as the back-off allows before the test gets to lift the block.
func (c *cluster) expectTries(want ...string) {
	c.t.Helper()
	if got := c.Writes(); !slices.Equal(slices.Compact(slices.Clone(got)), want) {
		c.t.Errorf("the writes are %q, want %q with any repeats", got, want)
	}
}

// expectDrift checks that the last plan reported a difference and left it alone.
func (c *cluster) expectDrift(fragment string) {
	c.t.Helper()
	rig.ExpectText(c.t, strings.Join(c.WaitOutcome(api.OutcomeSettled).Record.Report.Drift, "; "), fragment)
}

// drainFailure is Azure's message for a drain that a disruption budget stops.
const drainFailure = "Cannot evict pod as it would violate the pod's disruption budget"

// failOnce makes the operation of the next such write end in Azure's error.
func (c *cluster) failOnce(kind emulator.Kind, pool, code, message string) {
	c.Sub.Inject(emulator.Fault{
		Effect: emulator.FailOperation, Kind: kind, Pool: pool, Times: 1, Code: code, Message: message,
	})
}

func expectEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
