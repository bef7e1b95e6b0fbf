package rig

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
)

// Namespace holds every test's config and credential.
const Namespace = standin.ConfigNamespace

// Cluster is one test's cluster, in a subscription of its own. Where the sandbox
// has Rancher, it is created, edited and deleted through Rancher.
type Cluster struct {
	Env *Env
	// Name is the config's, and Secret the credential's.
	Name, Secret string
	Sub          *emulator.Subscription
	// Spec is what the test last asked for. Change it freely before Create.
	Spec api.Spec
	// Annotations are saved with the first spec, in Rancher only.
	Annotations map[string]string

	t testing.TB
	// group and azureName stay what they were at creation, whatever an edit does to the spec.
	group, azureName string
	// seen is how many writes were in the journal at the last Forget.
	seen int
	// created keeps Start from taking its short cut.
	created bool
	// solo has the config of a cluster that runs in process.
	solo *solo
}

var serial atomic.Int64

// NewCluster prepares the two-pool example. Nothing exists yet but its credential.
func (e *Env) NewCluster(t testing.TB, settings emulator.Settings) *Cluster {
	t.Helper()
	n := serial.Add(1)
	c := &Cluster{
		Env: e, Name: fmt.Sprintf("c-%05d", n), Secret: fmt.Sprintf("cc-%05d", n),
		Sub: e.Azure.AddSubscription(settings), t: t,
	}
	c.Sub.KeepAnswers()
	t.Cleanup(c.expectTruth)
	if !e.inProcess {
		_, err := e.AddCredential(t.Context(), c.Secret, c.Sub)
		Must(t, err)
	}
	c.Spec = sandbox.Example(fmt.Sprintf("shop-%05d", n), Namespace+":"+c.Secret)
	c.group, c.azureName = c.Spec.ResourceGroup, c.Spec.ClusterName
	return c
}

// ActiveCluster returns the example, changed by prepare, after [Cluster.Start].
func (e *Env) ActiveCluster(t testing.TB, prepare ...func(*Cluster)) *Cluster {
	t.Helper()
	c := e.NewCluster(t, emulator.Settings{})
	for _, p := range prepare {
		p(c)
	}
	c.Start()
	return c
}

// Created prepares an active cluster for a test that needs the operator to have created it.
func Created(c *Cluster) { c.created = true }

// Start makes c.Spec an active cluster, also in Rancher, and forgets what that took.
func (c *Cluster) Start() {
	c.t.Helper()
	if c.created || c.Env.inProcess || c.Spec.Imported || c.Annotations != nil {
		c.Create()
		c.WaitSettled()
	} else {
		c.seed()
	}
	c.WaitApplied()
	c.Forget()
}

// Create submits c.Spec, and waits only for the config to exist.
func (c *Cluster) Create() {
	c.t.Helper()
	c.group, c.azureName = c.Spec.ResourceGroup, c.Spec.ClusterName
	switch {
	case c.Env.inProcess:
		c.solo = newSolo(c, c.Env.azureOptions(), c.Env.watch.note)
		c.solo.follow(c.t)
	case c.Env.Rancher != nil:
		Must(c.t, c.Env.Rancher.CreateWith(c.t.Context(), c.Name, standin.Metadata{Annotations: c.Annotations}, c.Spec))
	default:
		Must(c.t, c.Env.Kube.Create(c.t.Context(), &api.AKSClusterConfig{ObjectMeta: c.meta(), Spec: c.Spec}))
	}
	Eventually(c.t, func() error { return Unless(c.Config() != nil, "the config %s does not exist", c.Name) })
}

func (c *Cluster) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: Namespace, Name: c.Name}
}

// Edit changes the stored spec in one write, as a user would, and keeps the result in c.Spec.
func (c *Cluster) Edit(change func(*api.Spec)) {
	c.t.Helper()
	keep := func(spec *api.Spec) {
		change(spec)
		c.Spec = *spec.DeepCopy()
	}
	if c.solo != nil {
		c.solo.edit(func(config *api.AKSClusterConfig) { keep(&config.Spec) })
		return
	}
	if c.Env.Rancher != nil {
		Must(c.t, standin.Edit(c.t.Context(), c.Env.Rancher, c.Name, keep))
		return
	}
	Must(c.t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		config := &api.AKSClusterConfig{ObjectMeta: c.meta()}
		if err := c.Env.Kube.Get(c.t.Context(), client.ObjectKeyFromObject(config), config); err != nil {
			return err
		}
		before := config.DeepCopy()
		keep(&config.Spec)
		return c.Env.Kube.Patch(c.t.Context(), config, client.MergeFrom(before))
	}))
}

// Annotate sets an annotation on the config, or removes it if value is empty,
// and returns once the waits below can see that.
func (c *Cluster) Annotate(name, value string) {
	c.t.Helper()
	if c.solo != nil {
		c.solo.edit(func(config *api.AKSClusterConfig) {
			metav1.SetMetaDataAnnotation(&config.ObjectMeta, name, value)
			if value == "" {
				delete(config.Annotations, name)
			}
		})
		return
	}
	encoded := []byte("null")
	if value != "" {
		var err error
		encoded, err = json.Marshal(value)
		Must(c.t, err)
	}
	patch := client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, name, encoded))
	config := &api.AKSClusterConfig{ObjectMeta: c.meta()}
	Must(c.t, c.Env.Kube.Patch(c.t.Context(), config, patch))
	c.waitSeen(config)
}

// Delete deletes the cluster in Rancher, or else its config.
func (c *Cluster) Delete() {
	c.t.Helper()
	switch {
	case c.solo != nil:
		c.solo.edit(func(config *api.AKSClusterConfig) { config.DeletionTimestamp = new(metav1.Now()) })
	case c.Env.Rancher != nil:
		Must(c.t, c.Env.Rancher.DeleteCluster(c.t.Context(), c.Name))
	default:
		Must(c.t, c.Env.Kube.Delete(c.t.Context(), &api.AKSClusterConfig{ObjectMeta: c.meta()}))
	}
}

// Config returns the config as last seen, or nil. It must not be changed.
func (c *Cluster) Config() *api.AKSClusterConfig {
	c.Env.watch.mu.Lock()
	defer c.Env.watch.mu.Unlock()
	return c.Env.watch.latest[c.Name]
}

// Observe calls see with every later version of the config, in order. It must not call c's methods.
func (c *Cluster) Observe(see func(*api.AKSClusterConfig)) {
	c.Env.watch.mu.Lock()
	defer c.Env.watch.mu.Unlock()
	c.Env.watch.observers[c.Name] = append(c.Env.watch.observers[c.Name], see)
}

// Phases returns the phases that the config has been in since Forget, the one at that time first.
func (c *Cluster) Phases() []api.Phase {
	c.Env.watch.mu.Lock()
	defer c.Env.watch.mu.Unlock()
	return slices.Clone(c.Env.watch.phases[c.Name])
}

// Forget starts Writes and Phases anew.
func (c *Cluster) Forget() {
	c.seen = len(c.Sub.Writes())
	c.Env.watch.mu.Lock()
	defer c.Env.watch.mu.Unlock()
	phases := c.Env.watch.phases[c.Name]
	c.Env.watch.phases[c.Name] = phases[max(len(phases)-1, 0):]
}

// Writes returns aksflow's writes since Forget, such as "PutCluster",
// "DeletePool np2" or "PutPool np3 refused OperationNotAllowed".
func (c *Cluster) Writes() []string {
	var writes []string
	for _, entry := range c.Sub.Writes()[c.seen:] {
		write := strings.TrimSpace(string(entry.Kind) + " " + entry.Pool)
		if !entry.Accepted {
			write += " refused " + entry.Code
		}
		writes = append(writes, write)
	}
	return writes
}

// Azure returns the cluster's true state, and fails the test if there is none.
func (c *Cluster) Azure() emulator.Cluster {
	c.t.Helper()
	cluster, ok := c.Sub.Cluster(c.group, c.azureName)
	if !ok {
		c.t.Fatalf("the cluster %s does not exist in Azure", c.azureName)
	}
	return cluster
}

// Exists reports whether Azure has the cluster.
func (c *Cluster) Exists() bool {
	_, ok := c.Sub.Cluster(c.group, c.azureName)
	return ok
}

// Hold keeps the operations that such writes start running, until the result is removed.
func (c *Cluster) Hold(kind emulator.Kind, pool string) *emulator.Injection {
	return c.Sub.Inject(emulator.Fault{Effect: emulator.HoldOperation, Kind: kind, Pool: pool})
}

// AddForeignPool makes a pool in Azure, as somebody in the portal would.
func (c *Cluster) AddForeignPool(name string) {
	c.t.Helper()
	_, err := c.Sub.Outside(http.MethodPut, c.Sub.ClusterID(c.group, c.azureName)+"/agentPools/"+name,
		`{"properties":{"count":1,"vmSize":"Standard_D4s_v3","mode":"User"}}`)
	Must(c.t, err)
}

// SeedExample makes the example exist in Azure under the spec's names, as if another tool had created it.
func SeedExample(sub *emulator.Subscription, spec api.Spec) error {
	const pool = `{"name":%q,"mode":%q,"count":%d,"vmSize":"Standard_DS2_v2","maxPods":110,
		"availabilityZones":["1","2","3"],"upgradeSettings":{"maxSurge":"1"}}`
	return sub.SeedCluster(spec.ResourceGroup, spec.ClusterName, fmt.Sprintf(
		`{"tags":{"Account Type":"group"},"properties":{"kubernetesVersion":"1.29.0","dnsPrefix":%q,
			"networkProfile":{"networkPlugin":"kubenet"},"agentPoolProfiles":[%s,%s]}}`,
		spec.DNSPrefix, fmt.Sprintf(pool, "np1", "System", 1), fmt.Sprintf(pool, "np2", "User", 2)))
}

// Pool returns the spec's pool of that name, to change. It panics if there is none.
func Pool(spec *api.Spec, name string) *api.NodePool {
	return &spec.NodePools[slices.IndexFunc(spec.NodePools, func(p api.NodePool) bool { return p.Name == name })]
}

// DropPool takes a pool out of a spec.
func DropPool(spec *api.Spec, name string) {
	spec.NodePools = slices.DeleteFunc(spec.NodePools, func(p api.NodePool) bool { return p.Name == name })
}

// InPortal changes the cluster, or what is under it, behind aksflow's back, and
// waits until every reader of Azure sees the result.
func (c *Cluster) InPortal(method, under, body string) {
	c.t.Helper()
	_, err := c.Sub.Outside(method, c.Azure().ID+under, body)
	Must(c.t, err)
	Eventually(c.t, func() error {
		busy := c.Azure().Busy
		truth, _ := c.Env.Azure.ClusterJSON(c.Sub.ID, c.group, c.azureName)
		shown, err := c.Sub.Outside(http.MethodGet, c.Azure().ID, "")
		return errors.Join(err, Unless(!busy && jsonpatch.Equal(truth, shown), "the change in Azure has not ended"))
	})
}

// ScaleInPortal is [Cluster.InPortal] for a pool's count.
func (c *Cluster) ScaleInPortal(pool string, count int) {
	c.t.Helper()
	c.InPortal(http.MethodPut, "/agentPools/"+pool, fmt.Sprintf(`{"properties":{"count":%d}}`, count))
}

// AzurePool returns a pool's true state, and fails the test if there is none.
func (c *Cluster) AzurePool(name string) emulator.Pool {
	c.t.Helper()
	pool, ok := c.Azure().Pool(name)
	if !ok {
		c.t.Fatalf("Azure has no pool %s", name)
	}
	return pool
}

// ExpectCount checks how many nodes a pool has in Azure.
func (c *Cluster) ExpectCount(pool string, want int) {
	c.t.Helper()
	if got := c.AzurePool(pool).Count; got != want {
		c.t.Errorf("node pool %s has %d nodes, want %d", pool, got, want)
	}
}
