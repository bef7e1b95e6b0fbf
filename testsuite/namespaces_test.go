package testsuite

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/devserver"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// Configs in other namespaces than the one that Rancher uses.

// tenant is a config in a namespace of its own.
type tenant struct {
	t      *testing.T
	kube   client.Client
	config *api.AKSClusterConfig
}

// newTenant creates the namespace, with a copy of the cluster's credential, and a config with that spec.
func newTenant(t *testing.T, c *rig.Cluster, prefix string, spec api.Spec) *tenant {
	t.Helper()
	namespace, secret := prefix+"-"+c.Name, sandbox.Credential(c.Secret, c.Sub)
	secret.Namespace = namespace
	if spec.AzureCredentialSecret == "" {
		spec.AzureCredentialSecret = namespace + ":" + c.Secret
	}
	config := &api.AKSClusterConfig{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: namespace}, Spec: spec}
	for _, object := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, secret, config,
	} {
		rig.Must(t, c.Env.Kube.Create(t.Context(), object))
	}
	return &tenant{t, c.Env.Kube, config}
}

// importOf returns the spec that imports a cluster, with no credential.
func importOf(spec api.Spec) api.Spec {
	return api.Spec{
		Imported: true, ResourceLocation: spec.ResourceLocation, ResourceGroup: spec.ResourceGroup,
		ClusterName: spec.ClusterName,
	}
}

// wait waits until the config is active or has failed, and returns its failure.
func (n *tenant) wait(orFailed bool) (failure string) {
	n.t.Helper()
	rig.Eventually(n.t, func() error {
		err := n.kube.Get(n.t.Context(), client.ObjectKeyFromObject(n.config), n.config)
		status := n.config.Status
		return errors.Join(err, rig.Unless(status.Phase == api.PhaseActive ||
			orFailed && status.FailureMessage != "", "the status is %+v", status))
	})
	return n.config.Status.FailureMessage
}

func (n *tenant) delete() {
	n.t.Helper()
	rig.Must(n.t, n.kube.Delete(n.t.Context(), n.config))
	waitGone(n.t, n.kube, n.config)
}

func waitGone(t *testing.T, kube client.Client, config *api.AKSClusterConfig) {
	t.Helper()
	rig.Eventually(t, func() error {
		err := kube.Get(t.Context(), client.ObjectKeyFromObject(config), config)
		return rig.Unless(apierrors.IsNotFound(err), "the config is still there: %+v", config.Status)
	})
}

func TestOneAzureClusterHasOneConfig(t *testing.T) {
	c := rig.Shared(t, rig.Plain).ActiveCluster(t)
	second := newTenant(t, c, "second", importOf(c.Spec))
	rig.ExpectText(t, second.wait(true), rig.Namespace+"/"+c.Name)

	protect := client.RawPatch(types.MergePatchType,
		[]byte(`{"metadata":{"annotations":{"aksflow.io/deletion":"protect"}}}`))
	rig.Must(t, c.Env.Kube.Patch(t.Context(), second.config, protect))
	c.Delete()
	c.WaitMessage(second.config.Name + " protects")
	c.Annotate(api.AnnotationDeletion, "orphan")
	c.WaitGone()
	second.wait(false)
	c.ExpectWrites()
}

func TestAClusterOfTheSameNameInAnotherResourceGroupIsImported(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	first := e.ActiveCluster(t)
	other := e.NewCluster(t, emulator.Settings{})
	other.Sub, other.Spec.ClusterName = first.Sub, first.Spec.ClusterName
	rig.Must(t, rig.SeedExample(other.Sub, other.Spec))
	other.Spec = importOf(other.Spec)
	other.Spec.AzureCredentialSecret = first.Spec.AzureCredentialSecret

	other.Create()
	other.WaitEnd(api.OutcomeSettled)
}

func TestAConfigMayUseOnlyACredentialOfItsOwnNamespace(t *testing.T) {
	c := rig.Shared(t, rig.Plain).NewCluster(t, emulator.Settings{})

	rig.ExpectText(t, newTenant(t, c, "team", c.Spec).wait(true), "--credential-namespaces")
	if requests := c.Sub.Journal(); len(requests) > 0 {
		t.Errorf("the credential was used for %d requests", len(requests))
	}
}

func TestDeletingANamespaceOrTheCRDLeavesClustersRunning(t *testing.T) {
	t.Parallel()
	e := rig.Private(t, rig.Plain.Options())
	e.Operate(t, rig.Operator{})
	c, other := e.NewCluster(t, emulator.Settings{}), e.ActiveCluster(t)
	c.Spec.AzureCredentialSecret = ""
	team := newTenant(t, c, "team", c.Spec)
	team.wait(false)

	// The sandbox has no controller that empties a namespace.
	rig.Must(t, e.Kube.Delete(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: team.config.Namespace}}))
	team.delete()
	e.Paste(t, "kubectl delete crd aksclusterconfigs.aks.cattle.io")
	if !c.Exists() || !other.Exists() {
		t.Errorf("whether the clusters exist is %t and %t", c.Exists(), other.Exists())
	}
}

func TestADeletionWaitsForAPersonWhileRanchersClustersCannotBeRead(t *testing.T) {
	t.Parallel()
	e := rig.Private(t, rig.Rancher215.Options())
	var forbidden atomic.Bool
	e.Operate(t, rig.Operator{Wrap: func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if forbidden.Load() && strings.Contains(r.URL.Path, "management.cattle.io/v3/clusters") {
				r = r.Clone(r.Context())
				r.Header.Set("Impersonate-User", "nobody")
			}
			return next.RoundTrip(r)
		})
	}})
	c := e.ActiveCluster(t)

	forbidden.Store(true)
	c.Delete()
	rig.Eventually(t, func() error {
		if !c.Exists() {
			t.Fatal("the cluster has been deleted")
		}
		return rig.Unless(strings.Contains(c.Attempt().Message, "this needs approval"), "the deletion does not wait")
	})
}

const restoreCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: restores.resources.cattle.io}
spec:
  group: resources.cattle.io
  names: {kind: Restore, plural: restores}
  scope: Cluster
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object,
        x-kubernetes-preserve-unknown-fields: true}}}
`

func TestAClusterThatARestorePrunesWaitsForAPerson(t *testing.T) {
	t.Parallel()
	e := rig.Private(t, rig.Rancher215.Options())
	e.Operate(t, rig.Operator{})
	pruned, deleted := e.ActiveCluster(t), e.ActiveCluster(t)
	rig.Must(t, devserver.InstallCRDs(t.Context(), e.Kubernetes.Config, []byte(restoreCRD)))
	restore := &unstructured.Unstructured{}
	rig.Must(t, restore.UnmarshalJSON([]byte(`{"apiVersion":"resources.cattle.io/v1", "kind":"Restore", "metadata":{"name":"monday"}}`)))
	rig.Must(t, e.Kube.Create(t.Context(), restore))

	pruned.Delete()
	pruned.WaitMessage("deleted during the restore monday")
	pruned.ExpectWrites()

	longAgo := client.RawPatch(types.MergePatchType, []byte(`{"status":{"restoreCompletionTs":"2020-01-01T00:00:00Z"}}`))
	rig.Must(t, e.Kube.Patch(t.Context(), restore, longAgo))
	deleted.Delete()
	deleted.WaitGone()
	deleted.ExpectWrites("DeleteCluster")
}
