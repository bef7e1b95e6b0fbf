package standin

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/internal/devserver"
)

const subscription = "sub-1"

// world is an API server with a stand-in, and an Azure that knows only versions.
type world struct {
	*Rancher

	kube     *devserver.Kubernetes
	versions sync.Map // by cluster name
	count    atomic.Int32
}

func newWorld(t *testing.T, opts Options) *world {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a real API server")
	}
	kube, err := devserver.StartKubernetes(t.Context(), t.Output())
	must(t, err)
	t.Cleanup(func() { must(t, kube.Stop()) })
	w := &world{kube: kube}
	w.startRancher(t, opts)
	_, err = w.core.Secrets(ConfigNamespace).Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "cc"},
		StringData: map[string]string{"azurecredentialConfig-subscriptionId": subscription},
	}, metav1.CreateOptions{})
	must(t, err)
	return w
}

func (w *world) startRancher(t *testing.T, opts Options) {
	t.Helper()
	opts.Relook = cmp.Or(opts.Relook, 100*time.Millisecond)
	opts.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	opts.Azure = func(subscriptionID, group, name string) ([]byte, bool) {
		version, found := w.versions.Load(name)
		return fmt.Appendf(nil, `{"properties": {"kubernetesVersion": %q}}`, version),
			found && subscriptionID == subscription && group == "group"
	}
	var err error
	w.Rancher, err = Start(t.Context(), w.kube.Config, opts)
	must(t, err)
	t.Cleanup(w.Stop)
}

// cluster lets a test play both the user and the operator of one cluster.
type cluster struct {
	*world

	t    *testing.T
	name string
}

func (w *world) newCluster(t *testing.T, imported bool) cluster {
	t.Helper()
	c := cluster{world: w, t: t, name: fmt.Sprintf("c-%05d", w.count.Add(1))}
	must(t, w.CreateCluster(t.Context(), c.name, Spec{
		Imported: imported, ResourceGroup: "group", ClusterName: c.name,
		AzureCredentialSecret: ConfigNamespace + ":cc", KubernetesVersion: new("1.30.0"),
	}))
	return c
}

func (w *world) activeCluster(t *testing.T) cluster {
	t.Helper()
	c := w.newCluster(t, false)
	c.finishCreating()
	return c
}

func (c cluster) finishCreating() {
	c.t.Helper()
	c.versions.Store(c.name, "1.30.0")
	c.writeCASecret()
	c.setPhase("active", "")
	c.touch()
	c.awaitDashboard(active)
}

// touch makes Rancher look at the cluster now.
func (c cluster) touch() {
	c.t.Helper()
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"touched": "%d"}}}`, c.count.Add(1))
	_, err := c.management.Load().client.Patch(c.t.Context(), c.name, types.MergePatchType, patch, metav1.PatchOptions{})
	must(c.t, err)
}

// awaitConfig returns the config once it asks for that version.
func (c cluster) awaitConfig(version string) (config *unstructured.Unstructured) {
	c.t.Helper()
	eventually(c.t, "the config's version", version, func() (got string) {
		var err error
		if config, err = c.configClient().Get(c.t.Context(), c.name, metav1.GetOptions{}); err == nil {
			got, _, _ = unstructured.NestedString(config.Object, "spec", "kubernetesVersion")
		}
		return got
	})
	return config
}

func (c cluster) patchConfig(patch string, subresource ...string) *unstructured.Unstructured {
	c.t.Helper()
	config, err := c.configClient().Patch(c.t.Context(), c.name, types.MergePatchType, []byte(patch),
		metav1.PatchOptions{}, subresource...)
	must(c.t, err)
	return config
}

func (c cluster) setPhase(phase, failure string) {
	c.t.Helper()
	c.patchConfig(fmt.Sprintf(`{"status": {"phase": %q, "failureMessage": %q, "rbacEnabled": true}}`, phase, failure),
		"status")
}

func (c cluster) writeCASecret() {
	c.t.Helper()
	config := c.awaitConfig("1.30.0")
	_, err := c.core.Secrets(ConfigNamespace).Create(c.t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: c.name, OwnerReferences: []metav1.OwnerReference{{
			APIVersion: config.GetAPIVersion(), Kind: config.GetKind(), Name: c.name, UID: config.GetUID(),
		}}},
		StringData: map[string]string{"endpoint": "api.example:443", "ca": "UEVN"},
	}, metav1.CreateOptions{})
	must(c.t, err)
}

// askForUpgrade edits the version to 1.31.0, and waits until the config has it.
func (c cluster) askForUpgrade() {
	c.t.Helper()
	version := "1.31.0"
	must(c.t, Edit(c.t.Context(), c.Rancher, c.name, func(spec *Spec) { spec.KubernetesVersion = &version }))
	c.awaitConfig(version)
}

// patchStatus applies a JSON patch to the management cluster, wherever its status is.
func (c cluster) patchStatus(patch string) *unstructured.Unstructured {
	c.t.Helper()
	clusters := c.management.Load()
	var subresource []string
	if clusters.statusSubresource {
		subresource = []string{"status"}
	}
	patched, err := clusters.client.Patch(c.t.Context(), c.name, types.JSONPatchType, []byte(patch),
		metav1.PatchOptions{}, subresource...)
	must(c.t, err)
	return patched
}

func (c cluster) view() ManagementView {
	c.t.Helper()
	view, err := c.Management(c.t.Context(), c.name)
	must(c.t, err)
	return view
}

// provisioningView is empty while there is no provisioning cluster.
func (c cluster) provisioningView() View {
	view, _ := c.Provisioning(c.t.Context(), c.name)
	return view
}

func (c cluster) awaitDashboard(want Dashboard) {
	c.t.Helper()
	eventually(c.t, "the dashboard", want, func() Dashboard { return c.view().Dashboard })
}

func (c cluster) awaitApplied(version string) {
	c.t.Helper()
	eventually(c.t, "the applied version", version, func() string { return *c.view().AppliedSpec.KubernetesVersion })
}

// wantVersions checks the version in the spec, the applied spec and the upstream spec.
func (c cluster) wantVersions(spec, applied, upstream string) {
	c.t.Helper()
	v := c.view()
	equal(c.t, "the spec, applied and upstream versions", [...]string{spec, applied, upstream},
		[...]string{*v.Spec.KubernetesVersion, *v.AppliedSpec.KubernetesVersion, *v.UpstreamSpec.KubernetesVersion})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, want, got T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func eventually[T comparable](t *testing.T, what string, want T, get func() T) {
	t.Helper()
	var got T
	err := wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, 30*time.Second, true,
		func(context.Context) (bool, error) {
			got = get()
			return got == want, nil
		})
	if err != nil {
		t.Fatalf("%s: still %+v, want %+v", what, got, want)
	}
}
