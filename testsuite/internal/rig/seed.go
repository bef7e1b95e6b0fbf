package rig

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/steps"
)

// seed makes c.Spec an active cluster that aksflow has created, with fewer requests than
// [Cluster.Create]. The planner and the steps run in this process, and the operator only
// finds that nothing is left to do, as it does when it has lost a run after its last step.
func (c *Cluster) seed() {
	c.t.Helper()
	c.group, c.azureName = c.Spec.ResourceGroup, c.Spec.ClusterName
	made := c.createInAzure()
	stored, err := json.Marshal(made.config.Record)
	Must(c.t, err)
	activate := func(config client.Object) {
		ctx, secret := c.t.Context(), &corev1.Secret{ObjectMeta: c.meta(), Data: made.endpoint}
		config.SetNamespace(Namespace)
		config.SetAnnotations(map[string]string{api.AnnotationRecord: string(stored)})
		config.SetFinalizers([]string{api.Finalizer})
		Must(c.t, c.Env.Kube.Create(ctx, secret))
		Must(c.t, c.Env.Kube.Create(ctx, config, client.FieldOwner("aksflow")))
		secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: api.GroupVersion.String(), Kind: api.Kind, Name: c.Name, UID: config.GetUID()}}
		Must(c.t, c.Env.Kube.Update(ctx, secret))
		c.WaitPhase(api.PhaseActive)
	}
	if c.Env.Rancher == nil {
		activate(&api.AKSClusterConfig{ObjectMeta: c.meta(), Spec: c.Spec})
	} else {
		Must(c.t, c.Env.Rancher.AddRegistered(c.t.Context(), c.Name, c.Spec, func(config *unstructured.Unstructured) { activate(config) }))
	}
	c.WaitSettled()
}

// createInAzure carries out the plan for a new cluster.
func (c *Cluster) createInAzure() *creation {
	c.t.Helper()
	var settings emulator.Settings
	c.Sub.Configure(func(s *emulator.Settings) { settings, s.OperationTime, s.ClusterViewLag = *s, 0, 0 })
	defer c.Sub.Configure(func(s *emulator.Settings) { *s = settings })

	ctx, object := c.t.Context(), &api.AKSClusterConfig{ObjectMeta: c.meta(), Spec: c.Spec}
	object.UID = uuid.NewUUID()
	config, err := configs.Open(object)
	Must(c.t, err)
	clients := azure.NewClients(azure.Options{Endpoint: c.Env.Azure.URL(), HTTP: c.Env.Azure.Client(), Tick: 10 * time.Millisecond, Unlimited: true})
	az, err := clients.For(ctx, c.Spec.AzureCredentialSecret, sandbox.Credential(c.Secret, c.Sub).Data)
	Must(c.t, err)
	in := plan.Input{
		Name: c.Name, Spec: c.Spec, Record: config.Record, Policy: config.Policy(), NeedsEndpoint: true,
		ID: plan.ID{Subscription: c.Sub.ID, Group: c.group, Name: c.azureName},
	}
	result, err := inputs.Make(ctx, az, in, false)
	Must(c.t, err)
	record.Learn(&config.Record, result.Record)
	made := &creation{config: config}
	for _, step := range result.Steps() {
		Must(c.t, (&steps.Job{Step: &step, ID: in.ID, Azure: az, Supervisor: made}).Run(ctx))
	}
	return made
}

// creation is the [steps.Supervisor] of a config that is not in Kubernetes yet.
type creation struct {
	config *configs.Config
	// endpoint is the data of the Secret that Rancher reads.
	endpoint map[string][]byte
}

func (c *creation) Config() *configs.Config   { return c.config }
func (*creation) Allow(context.Context) error { return nil }
func (*creation) Waiting(string)              {}

func (c *creation) Intend(_ context.Context, note func(*configs.Config)) error {
	note(c.config)
	return nil
}

func (c *creation) Amend(_ context.Context, note func(*api.Record)) error {
	note(&c.config.Record)
	return nil
}

func (c *creation) SaveEndpoint(_ context.Context, server string, ca []byte) error {
	c.endpoint = rancher.EndpointData(server, ca)
	return nil
}
