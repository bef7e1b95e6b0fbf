package standin

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/aksflow/aksflow/internal/devserver"
)

var (
	active       = Dashboard{State: "active"}
	updating     = Dashboard{State: "updating", Transitioning: true}
	provisioning = Dashboard{State: "provisioning", Transitioning: true}
)

func TestRancher(t *testing.T) {
	t.Parallel()
	for _, form := range []Form{Rancher214, Rancher215} {
		t.Run(form.String(), func(t *testing.T) {
			t.Parallel()
			// A window that never closes, so that a slow machine cannot miss it.
			w := newWorld(t, Options{Form: form, WatchWindow: time.Hour})
			must(t, devserver.InstallCRDs(t.Context(), w.kube.Config, ConfigCRD()))
			run := func(cases map[string]func(*testing.T, *world)) {
				// A cluster that is made any sooner gets its conditions in another order, and so another dashboard.
				eventually(t, "the stand-in has seen the CRD", true, func() bool { return w.configs.Load() != nil })
				for name, test := range cases {
					t.Run(name, func(t *testing.T) { test(t, w) })
				}
			}
			run(map[string]func(*testing.T, *world){
				"the dashboard follows a creation":                              testCreation,
				"an import is pending until it is active":                       testImport,
				"the refresher keeps an edit if the phase leaves active":        testEditKept,
				"the refresher copies a change made in Azure":                   testDrift,
				"the refresher reports a cluster that Azure lacks":              testSyncError,
				"a watched cluster holds up no other":                           testWatchesAreIndependent,
				"a foreign condition is kept, and copied only by 2.14":          testForeignCondition,
				"foreign status keys and messages are wiped":                    testTypedWrites,
				"deletion reaches the config and then its Secret":               testGarbageCollection,
				"the provisioning cluster follows its workspace":                testWorkspaceMove,
				"the stock CRD prunes the status and the form decides the rest": testCRDs,
			})

			w.Stop()
			w.startRancher(t, Options{Form: form, WatchWindow: 200 * time.Millisecond, Relook: time.Hour})
			run(map[string]func(*testing.T, *world){
				"the refresher erases an edit if the phase stays active": testEditErased,
				"the config is looked at only when the cluster changes":  testConfigNotWatched,
			})
		})
	}
}

// beforeActive returns what this form shows where 2.14 shows the given dashboard. 2.15 gives
// a new cluster no conditions, so Waiting becomes its first, and decides the state unless another has failed.
func (w *world) beforeActive(shown Dashboard) Dashboard {
	const waiting = "Waiting for API to be available"
	switch {
	case w.opts.Form == Rancher214:
		return shown
	case shown.Error:
		return Dashboard{State: shown.State, Message: waiting + ":" + shown.Message, Error: true, Transitioning: true}
	}
	return Dashboard{State: "waiting", Message: waiting, Transitioning: true}
}

func testCreation(t *testing.T, w *world) {
	c := w.newCluster(t, false)
	var sawFailure atomic.Bool
	stop, err := c.WatchManagement(c.name, func(v ManagementView) { sawFailure.CompareAndSwap(false, v.Error) })
	must(t, err)
	defer stop()

	owner := c.awaitConfig("1.30.0").GetOwnerReferences()[0]
	_, stored, err := c.getManagement(t.Context(), c.name)
	must(t, err)
	equal(t, "the owner", metav1.OwnerReference{
		APIVersion: "management.cattle.io/v3", Kind: "Cluster", Name: c.name, UID: stored.GetUID(),
	}, owner)
	c.awaitDashboard(w.beforeActive(provisioning))
	equal(t, "a refresh is too early", true, errors.Is(c.Refresh(t.Context(), c.name), ErrNoUpstreamSpec))

	c.setPhase("", "no quota")
	c.awaitDashboard(w.beforeActive(Dashboard{State: "provisioning", Message: "no quota", Error: true}))
	c.versions.Store(c.name, "1.30.0")
	c.setPhase("creating", "")
	c.awaitDashboard(w.beforeActive(provisioning))
	eventually(t, "there is an upstream spec", true, func() bool { return c.view().UpstreamSpec != nil })
	equal(t, "the upstream version", "1.30.0", *c.view().UpstreamSpec.KubernetesVersion)

	// Without the CA Secret, Rancher gets no further than this.
	c.setPhase("active", "")
	c.awaitDashboard(Dashboard{State: "waiting", Message: "Waiting for API to be available", Transitioning: true})
	equal(t, "the applied spec", nil, c.view().AppliedSpec)
	c.writeCASecret()
	c.awaitDashboard(active)
	c.wantVersions("1.30.0", "1.30.0", "1.30.0")
	v := c.view()
	equal(t, "the endpoint and CA", "https://api.example:443 UEVN", v.APIEndpoint+" "+v.CACert)
	equal(t, "RBAC", true, *v.RBACEnabled)
	eventually(t, "the provisioning cluster", active, func() Dashboard { return c.provisioningView().Dashboard })
	eventually(t, "the watcher saw the failure", true, sawFailure.Load)
}

func testImport(t *testing.T, w *world) {
	c := w.newCluster(t, true)
	c.awaitDashboard(w.beforeActive(Dashboard{State: "pending", Transitioning: true}))
	c.finishCreating()
}

func testEditKept(t *testing.T, w *world) {
	c := w.activeCluster(t)
	defer c.RefreshEvery(c.name, 20*time.Millisecond)()
	c.askForUpgrade()
	c.setPhase("updating", "")
	c.awaitDashboard(updating)
	must(t, c.Refresh(t.Context(), c.name))
	c.wantVersions("1.31.0", "1.30.0", "1.30.0")

	c.setPhase("updating", "drain failed")
	c.awaitDashboard(Dashboard{State: "updating", Message: "drain failed", Error: true})
	c.versions.Store(c.name, "1.31.0")
	c.setPhase("active", "ignored when active")
	c.awaitDashboard(active)
	must(t, c.Refresh(t.Context(), c.name))
	c.wantVersions("1.31.0", "1.31.0", "1.31.0")
}

func testEditErased(t *testing.T, w *world) {
	c := w.activeCluster(t)
	c.askForUpgrade()
	c.awaitApplied("1.31.0")
	c.setPhase("updating", "") // Too late.
	must(t, c.Refresh(t.Context(), c.name))
	c.wantVersions("1.30.0", "1.31.0", "1.30.0")
	c.awaitConfig("1.30.0")
}

func testDrift(t *testing.T, w *world) {
	c := w.activeCluster(t)
	c.versions.Store(c.name, "1.32.0")
	defer c.RefreshEvery(c.name, 20*time.Millisecond)()
	c.awaitConfig("1.32.0")
}

func testSyncError(t *testing.T, w *world) {
	c := w.activeCluster(t)
	c.askForUpgrade() // Rancher is now watching, and cannot wipe the error.
	c.versions.Delete(c.name)
	if err := c.Refresh(t.Context(), c.name); err == nil {
		t.Error("Refresh succeeded")
	}
	if v := c.view(); !v.Error || !strings.HasPrefix(v.Message, "[Syncing error: syncing failed] ResourceNotFound") {
		t.Errorf("the dashboard shows %+v, want a syncing error", v.Dashboard)
	}
	c.versions.Store(c.name, "1.30.0")
	must(t, c.Refresh(t.Context(), c.name))
	equal(t, "the dashboard", active, c.view().Dashboard)
}

func testConfigNotWatched(t *testing.T, w *world) {
	// Another cluster's whole creation gives Rancher time for whatever it would do.
	c := w.activeCluster(t)
	w.activeCluster(t)
	c.setPhase("updating", "")
	c.patchConfig(`{"spec": {"kubernetesVersion": "9.9.9"}, "metadata": {"annotations": {"mine": "kept"}}}`)
	before := c.view()
	w.activeCluster(t)
	equal(t, "the resourceVersion", before.ResourceVersion, c.view().ResourceVersion)
	equal(t, "the dashboard", active, c.view().Dashboard)

	c.touch()
	equal(t, "the annotation", "kept", c.awaitConfig("1.30.0").GetAnnotations()["mine"])
	c.awaitDashboard(updating)
}

func testWatchesAreIndependent(t *testing.T, w *world) {
	watched := w.activeCluster(t)
	watched.askForUpgrade()
	w.activeCluster(t)
	watched.wantVersions("1.31.0", "1.30.0", "1.30.0")
}

func testForeignCondition(t *testing.T, w *world) {
	const step = `{"type": "Updating", "status": "Unknown", "message": "step 1"}`
	withStep := Dashboard{State: "updating", Message: "step 1", Transitioning: true}
	c := w.activeCluster(t)
	c.askForUpgrade()
	c.setPhase("updating", "")
	c.awaitDashboard(updating)

	c.patchStatus(`[{"op": "add", "path": "/status/conditions/-", "value": ` + step + `}]`)
	equal(t, "the dashboard with the condition last", updating, c.view().Dashboard)
	c.patchStatus(fmt.Sprintf(`[{"op": "move", "from": "/status/conditions/%d", "path": "/status/conditions/0"}]`, len(c.view().Conditions)-1))
	equal(t, "the dashboard with the condition first", withStep, c.view().Dashboard)

	c.setPhase("active", "")
	c.awaitApplied("1.31.0")
	equal(t, "the dashboard after Rancher's write", withStep, c.view().Dashboard)
	must(t, c.syncProvisioningNow())
	c.patchStatus(`[{"op": "remove", "path": "/status/conditions/0"}]`)
	must(t, c.syncProvisioningNow())

	got, want := c.provisioningView(), active
	if w.opts.Form == Rancher214 {
		want = withStep
	}
	equal(t, "the provisioning cluster", want, got.Dashboard)
	equal(t, "its Updated condition", Condition{}, got.Conditions.Get("Updated"))
}

// syncProvisioningNow makes a pass with current caches, so that what it leaves undone is certain.
func (c cluster) syncProvisioningNow() error {
	eventually(c.t, "the cache is current", true, func() bool {
		return c.management.Load().cached(c.name).GetResourceVersion() == c.view().ResourceVersion
	})
	return retryConflicts(c.t.Context(), func() error { return c.syncProvisioning(c.t.Context(), c.name) })
}

func testTypedWrites(t *testing.T, w *world) {
	c := w.activeCluster(t)
	patched := c.patchStatus(`[
		{"op": "add", "path": "/status/summary", "value": {"state": "mine"}},
		{"op": "test", "path": "/status/conditions/1/type", "value": "Provisioned"},
		{"op": "add", "path": "/status/conditions/1/message", "value": "mine"},
		{"op": "add", "path": "/status/conditions/1/reason", "value": "Kept"}]`)
	state, _, _ := unstructured.NestedString(patched.Object, "status", "summary", "state")
	equal(t, "the state as written", "mine", state)
	c.awaitDashboard(active)
	got := c.view().Conditions[1]
	equal(t, "the condition", Condition{
		Type: "Provisioned", Status: "True", Reason: "Kept", LastUpdateTime: got.LastUpdateTime,
	}, got)
}

func testGarbageCollection(t *testing.T, w *world) {
	c := w.activeCluster(t)
	secretGone := func(name string) bool {
		_, err := c.core.Secrets(ConfigNamespace).Get(t.Context(), name, metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	}
	c.patchConfig(`{"metadata": {"finalizers": ["example.com/operator"]}}`)
	eventually(t, "the provisioning cluster", active, func() Dashboard { return c.provisioningView().Dashboard })

	must(t, c.DeleteCluster(t.Context(), c.name))
	eventually(t, "the config is being deleted", true, func() bool {
		return c.awaitConfig("1.30.0").GetDeletionTimestamp() != nil
	})
	eventually(t, "the provisioning cluster's version", "", func() string { return c.provisioningView().ResourceVersion })
	equal(t, "the CA Secret is gone early", false, secretGone(c.name))
	c.patchConfig(`{"metadata": {"finalizers": null}}`)
	eventually(t, "the CA Secret is gone", true, func() bool { return secretGone(c.name) })
	equal(t, "the credential is gone", false, secretGone("cc"))
}

func testWorkspaceMove(t *testing.T, w *world) {
	c := w.activeCluster(t)
	_, err := c.management.Load().client.Patch(t.Context(), c.name, types.MergePatchType,
		[]byte(`{"spec": {"fleetWorkspaceName": "default"}}`), metav1.PatchOptions{})
	must(t, err)
	eventually(t, "the provisioning clusters and their links", "default:"+c.name, func() (got string) {
		for _, cluster := range c.provisioning.Load().indexed(byName, c.name) {
			link, _, _ := unstructured.NestedString(cluster.Object, "status", "clusterName")
			got += cluster.GetNamespace() + ":" + link
		}
		return got
	})
}

func testCRDs(t *testing.T, w *world) {
	c := w.activeCluster(t)
	config := c.patchConfig(`{"status": {"message": "pruned"}}`, "status")
	status, _, _ := unstructured.NestedMap(config.Object, "status")
	equal(t, "the number of status fields", 3, len(status))

	is215 := w.opts.Form == Rancher215
	equal(t, "management has a status subresource", is215, w.serves(t, "management.cattle.io/v3", "clusters/status"))
	equal(t, "provisioning has a status subresource", true, w.serves(t, "provisioning.cattle.io/v1", "clusters/status"))

	eventually(t, "the provisioning cluster's Created", "True", func() metav1.ConditionStatus {
		return c.provisioningView().Conditions.Get("Created").Status
	})
	_, err := c.provisioning.Load().client.Namespace(WorkspaceNamespace).Patch(t.Context(), c.name, types.JSONPatchType,
		[]byte(`[{"op": "copy", "from": "/status/conditions/0", "path": "/status/conditions/-"}]`), metav1.PatchOptions{}, "status")
	equal(t, "a repeated condition type is refused", is215, apierrors.IsInvalid(err))
}
