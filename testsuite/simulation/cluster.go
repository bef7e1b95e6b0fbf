package simulation

import (
	"context"
	"fmt"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/internal/status"
)

// clusterNames are those of the configs, of their clusters in Azure and Rancher, and of their stages in rollouts.
var clusterNames = []string{"a", "b", "c"}

// The pools that stories speak of. Only the portal adds portalPool.
const (
	systemPool = "sys"
	userPool   = "work"
	addedPool  = "extra"
	portalPool = "portal"
)

const (
	firstVersion = "1.31.8"
	smallSize    = "Standard_DS2_v2"
	firstRange   = "192.0.2.0/24"
	stageLabel   = "stage"
)

// cluster is one cluster in all its places, with the oracle's ledger for it.
type cluster struct {
	*world
	// changedOutside says that somebody else has ever changed it in Azure.
	changedOutside bool
	ledger
	name string
	// execution is its newest run, or nil.
	execution                *execution
	starterWake, rancherWake chan struct{}
	// pushed is when Rancher last gave the config a spec, while it waits for that to leave active.
	pushed time.Time
	// files has each spec that a person has saved.
	files []api.Spec
}

func (w *world) cluster(name string) *cluster {
	for _, c := range w.clusters {
		if c.name == name {
			return c
		}
	}
	return nil
}

func (w *world) newCluster(name string) *cluster {
	c := &cluster{
		world: w, name: name, ledger: newLedger(), starterWake: make(chan struct{}, 1), rancherWake: make(chan struct{}, 1),
	}
	w.clusters = append(w.clusters, c)
	w.follow("the starter on "+name, c.starterWake, c.followInStarter)
	if w.story.Rancher {
		w.follow("Rancher on "+name, c.rancherWake, c.followInRancher)
	}
	return c
}

func (c *cluster) config() *api.AKSClusterConfig {
	return stored[*api.AKSClusterConfig](c.objects, c.name)
}

func (c *cluster) management() *management { return stored[*management](c.objects, c.name) }

func (c *cluster) inAzure() (emulator.Cluster, bool) { return c.subscription.Cluster(group, c.name) }

func (c *cluster) busy() bool {
	azure, _ := c.inAzure()
	return azure.Busy
}

func (c *cluster) running() bool { return c.execution != nil && c.execution.State == run.Open }

// status is what aksflow says of the cluster. The config must exist.
func (c *cluster) status() status.Status { return configs.StatusOf(c.config()) }

// spec returns the one where it is owned, or false if that is being deleted.
func (c *cluster) spec() (api.Spec, bool) {
	if m := c.management(); m != nil {
		return m.saved.Spec, true
	}
	if config := c.config(); config != nil && !c.story.Rancher && config.DeletionTimestamp == nil {
		return config.Spec, true
	}
	return api.Spec{}, false
}

func sameSpec(a, b api.Spec) bool { return reflect.DeepEqual(a, b) }

// reference is all that an import needs.
func (c *cluster) reference() api.Spec {
	return api.Spec{
		ResourceLocation: "eastus", ResourceGroup: group, ClusterName: c.name,
		AzureCredentialSecret: namespace + ":" + credential,
	}
}

func newPool(name, mode string) api.NodePool {
	return api.NodePool{
		Name: name, Mode: mode, Count: new(int64(2)), VMSize: smallSize, MaxPods: new(int64(50)),
		MaxSurge: "1",
	}
}

// fullSpec describes the cluster that seed makes.
func (c *cluster) fullSpec() api.Spec {
	spec := c.reference()
	spec.KubernetesVersion, spec.DNSPrefix = firstVersion, c.name+"-dns"
	spec.Tags, spec.AuthorizedIPRanges = map[string]string{"team": "shop"}, []string{firstRange}
	spec.NodePools = []api.NodePool{newPool(systemPool, api.ModeSystem), newPool(userPool, api.ModeUser)}
	for i := range spec.NodePools {
		spec.NodePools[i].OrchestratorVersion = firstVersion
	}
	return spec
}

// withPrincipal stands for no upgrade channel, and a service principal in place of an identity.
const withPrincipal = "principal"

// seed makes the cluster exist in Azure, on an upgrade channel or on "none".
func (c *cluster) seed(channel string) {
	identity, profile := `{"type":"SystemAssigned"}`, "null"
	if channel == withPrincipal {
		channel, identity, profile = none, "null", fmt.Sprintf(`{"clientId":%q,"secret":"old"}`, c.subscription.ClientID)
	}
	const pool = `{"name":%q,"mode":%q,"count":2,"vmSize":%q,"maxPods":50,"upgradeSettings":{"maxSurge":"1"},
		"tags":{"unlisted":"stays"}}`
	check(c.subscription.SeedCluster(group, c.name, fmt.Sprintf(
		`{"tags":{"team":"shop"},"identity":%s,"properties":{"servicePrincipalProfile":%s,
		"kubernetesVersion":%q,"dnsPrefix":"%s-dns","agentPoolProfiles":[%s,%s],
			"apiServerAccessProfile":{"authorizedIPRanges":[%q]},"autoUpgradeProfile":{"upgradeChannel":%q}}}`,
		identity, profile, firstVersion, c.name, fmt.Sprintf(pool, systemPool, api.ModeSystem, smallSize),
		fmt.Sprintf(pool, userPool, api.ModeUser, smallSize), firstRange, channel)))
	c.onChannel = channel != "none"
	c.ours.Insert(systemPool, userPool, firstRange)
	c.cameUp.Insert(systemPool, userPool)
}

func (c *cluster) newConfig(spec api.Spec) *api.AKSClusterConfig {
	config := &api.AKSClusterConfig{Spec: *spec.DeepCopy()}
	config.Namespace, config.Name, config.Labels = namespace, c.name, map[string]string{stageLabel: c.name}
	if m := c.management(); m != nil {
		config.OwnerReferences = m.owner()
	}
	return config
}

// begin stores the first spec. An active one is as aks-operator has left it.
func (c *cluster) begin(spec api.Spec, active bool) {
	ctx := c.ctx
	if !active {
		ctx = withIntent(ctx, &intent{})
	}
	if c.story.Rancher {
		m := &management{}
		m.Name = c.name
		m.save(inRancher(spec), standin.ManagerForm)
		spec = m.saved.Spec
		c.store(ctx, nil, m)
	}
	c.files = append(c.files, spec)
	config := c.newConfig(spec)
	if active {
		config.Status.Phase = api.PhaseActive
		c.objects.put(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: c.name}})
	}
	c.store(ctx, nil, config)
}

// save is a person's edit of the spec where it is owned. The tool matters only to Rancher.
func (c *cluster) save(ctx context.Context, spec api.Spec, tool string) {
	if m := c.management(); m != nil {
		m = m.next()
		m.save(inRancher(spec), tool)
		c.store(ctx, nil, m)
		return
	}
	config := c.config().DeepCopy()
	config.Spec = spec
	c.store(ctx, nil, config)
}

// annotate is kubectl annotate on the config or, if asked and there is one, on Rancher's cluster. "" removes one.
func (c *cluster) annotate(name, value string, inRancher bool) bool {
	var object client.Object
	if m := c.management(); m != nil && inRancher {
		object = m.next()
	} else if config := c.config(); config != nil {
		object = config.DeepCopy()
	} else {
		return false
	}
	annotations := collect.Merge(object.GetAnnotations(), map[string]string{name: value})
	if value == "" {
		delete(annotations, name)
	}
	object.SetAnnotations(annotations)
	c.store(withIntent(c.ctx, &intent{}), nil, object)
	return true
}

// deleteConfig marks the config as deleted, if it is not yet.
func (c *cluster) deleteConfig(ctx context.Context) {
	if config := c.config().DeepCopy(); config != nil && config.DeletionTimestamp == nil {
		config.DeletionTimestamp = new(metav1.Now().Rfc3339Copy())
		c.store(ctx, nil, config)
	}
}
