package rig

import (
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// seed makes c.Spec an active cluster that aksflow has created, with fewer requests than
// [Cluster.Create]. The planner and the steps run in this process, and the operator only
// finds that nothing is left to do, as it does when it has lost a run after its last step.
func (c *Cluster) seed() {
	c.t.Helper()
	c.group, c.azureName = c.Spec.ResourceGroup, c.Spec.ClusterName
	record, endpoint := c.createInAzure()
	activate := func(config client.Object) {
		ctx, secret := c.t.Context(), &corev1.Secret{ObjectMeta: c.meta(), Data: endpoint}
		config.SetNamespace(Namespace)
		config.SetAnnotations(map[string]string{api.AnnotationRecord: record})
		config.SetFinalizers([]string{api.Finalizer})
		Must(c.t, c.Env.Kube.Create(ctx, secret))
		Must(c.t, c.Env.Kube.Create(ctx, config, client.FieldOwner("aksflow")))
		secret.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: api.GroupVersion.String(), Kind: api.Kind, Name: c.Name, UID: config.GetUID()},
		}
		Must(c.t, c.Env.Kube.Update(ctx, secret))
		c.WaitPhase(api.PhaseActive)
	}
	if c.Env.Rancher == nil {
		activate(&api.AKSClusterConfig{ObjectMeta: c.meta(), Spec: c.Spec})
	} else {
		Must(c.t, c.Env.Rancher.AddRegistered(c.t.Context(), c.Name, c.Spec,
			func(config *unstructured.Unstructured) { activate(config) }))
	}
	c.WaitSettled()
}

// createInAzure carries out the plan for a new cluster, and returns the record and the endpoint's Secret.
func (c *Cluster) createInAzure() (record string, endpoint map[string][]byte) {
	c.t.Helper()
	var settings emulator.Settings
	c.Sub.Configure(func(s *emulator.Settings) { settings, s.OperationTime, s.ClusterViewLag = *s, 0, 0 })
	defer c.Sub.Configure(func(s *emulator.Settings) { *s = settings })

	options := c.Env.azureOptions()
	options.Tick = 10 * time.Millisecond
	s := newSolo(c, options, func(*api.AKSClusterConfig, bool) {})
	end, err := s.converge(c.t.Context())
	Must(c.t, errors.Join(err, Unless(end.Outcome == api.OutcomeSettled, "the creation ended as %+v", end.Ending)))
	_, err = s.Update(c.t.Context(), end.Ref, func(config *configs.Config) error {
		config.Record.Attempt = api.Attempt{}
		return nil
	})
	Must(c.t, err)
	return s.object.Annotations[api.AnnotationRecord], *s.endpoint.Load()
}
