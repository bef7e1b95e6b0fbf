package testsuite

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// inherited returns a cluster as aks-operator leaves it in a phase: in Azure, with
// the finalizer and the CA Secret, and with no record.
func inherited(t *testing.T, e *rig.Env, phase api.Phase) *rig.Cluster {
	t.Helper()
	c := e.NewCluster(t, emulator.Settings{})
	rig.Must(t, rig.SeedExample(c.Sub, c.Spec))
	c.Create()

	meta := metav1.ObjectMeta{Namespace: rig.Namespace, Name: c.Name}
	if phase != api.PhaseCreating {
		rig.Must(t, e.Kube.Create(t.Context(), &corev1.Secret{
			ObjectMeta: meta, StringData: map[string]string{"endpoint": "https://shop.example", "ca": "Y2E="},
		}))
	}
	config := &api.AKSClusterConfig{ObjectMeta: meta}
	rig.Must(t, e.Kube.Patch(t.Context(), config,
		client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"finalizers":[%q]}}`, api.Finalizer))))
	rig.Must(t, e.Kube.Status().Patch(t.Context(), config,
		client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"phase":%q}}`, phase))))
	c.WaitPhase(phase)
	c.Forget()
	return c
}

// The steps are those of the manual: observe, make the old operator idle, take over.
func TestTheOldOperatorsClustersAreLeftAloneUntilItStopsAndThenTakenOver(t *testing.T) {
	t.Parallel()
	e := rig.Private(t, rig.Rancher214.Options())
	settled, edited, doomed := inherited(t, e, api.PhaseActive), inherited(t, e, api.PhaseActive),
		inherited(t, e, api.PhaseActive)
	creating := inherited(t, e, api.PhaseCreating)
	all := []*rig.Cluster{settled, edited, doomed, creating}
	edited.WaitApplied()
	oldOperator := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: standin.SystemNamespace, Name: "aks-config-operator-1",
			Labels: map[string]string{"ke.cattle.io/operator": "aks"},
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "aks-operator", Image: "aks-operator"}}},
	}
	rig.Must(t, e.Kube.Create(t.Context(), oldOperator))

	observer := rig.Spawn(t, slices.Concat(e.Environ(), []string{"TEMPORAL_ADDRESS=127.0.0.1:1"}), "run", "--observe",
		"--watch-azure=1s")
	rig.Eventually(t, func() error {
		return rig.Unless(strings.Count(observer.Output(), "Would change nothing") >= 3,
			"the observer has not reported every active cluster")
	})
	edited.Edit(scale("np2", 3))
	observer.WaitOutput("Would update node pool [np2]")
	scaleOutside := func(count string) {
		_, err := settled.Sub.Outside(http.MethodPut,
			settled.Sub.ClusterID(settled.Spec.ResourceGroup, settled.Spec.ClusterName)+"/agentPools/np2",
			`{"properties":{"count":`+count+`}}`)
		rig.Must(t, err)
	}
	scaleOutside("7")
	observer.WaitOutput(`is \"7\" in Azure`)
	scaleOutside("2")
	if code := observer.Stop(syscall.SIGINT); code != 0 {
		t.Errorf("the observer's exit code is %d", code)
	}

	aksflow := rig.Spawn(t, e.Environ(), "run", "-debug")
	aksflow.WaitOutput("aks-config-operator has running pods")
	aksflow.WaitOutput("Worker started")
	edited.WaitApplied() // The rest of Rancher's 10 s, in which a starter at work would have written.
	for _, c := range all {
		if c.ExpectWrites(); len(c.Config().Annotations) > 0 || len(c.Phases()) > 1 {
			t.Errorf("%s was written beside the old operator: %+v", c.Name, c.Config())
		}
	}

	expectDoctor := func(fragments ...string) {
		t.Helper()
		report, _ := rig.Command(t, e.Environ(), "doctor").Output() // A problem is an exit code too.
		rig.ExpectText(t, string(report), fragments...)
	}
	setImage := func(image string) {
		oldOperator.Spec.Containers[0].Image = image
		rig.Must(t, e.Kube.Update(t.Context(), oldOperator))
	}
	expectDoctor("✗ Old operator", "aksOperator.image.repository=rancher/mirrored-pause")
	setImage("mirror.example:5000/rancher/mirrored-pause:3.6")
	expectDoctor("✓ Old operator: aks-operator has an idle image")
	for _, c := range all {
		if finalizers := c.WaitEnd(api.OutcomeSettled).Finalizers; !slices.Equal(finalizers, []string{api.Finalizer}) {
			t.Errorf("%s has the finalizers %q, which the old operator could not clear", c.Name, finalizers)
		}
	}
	settled.ExpectWrites()
	settled.ExpectPhases(api.PhaseActive)
	edited.ExpectWrites() // Rancher had taken the edit as applied, so it is drift.
	creating.ExpectWrites()
	creating.ExpectPhases(api.PhaseCreating, api.PhaseActive)
	creating.WaitApplied()

	// What the old operator created and listed is now ours to remove.
	settled.Edit(func(spec *api.Spec) { rig.DropPool(spec, "np2") })
	doomed.Delete()
	settled.WaitSettled()
	settled.ExpectWrites("DeletePool np2")
	doomed.WaitGone()
	doomed.ExpectWrites("DeleteCluster")

	// A Rancher upgrade may bring the real one back.
	before := strings.Count(aksflow.Output(), "Standing by")
	setImage("rancher/aks-operator:v1.13.0")
	rig.Eventually(t, func() error {
		edited.Annotate(api.AnnotationRetry, edited.Config().ResourceVersion)
		return rig.Unless(strings.Count(aksflow.Output(), "Standing by") > before, "aksflow does not stand by again")
	})
}

func TestATakeoverAppliesOnlyAnEditThatWasUnderWay(t *testing.T) {
	t.Parallel()
	e := rig.Private(t, rig.Rancher215.Options())
	ahead, midway := inherited(t, e, api.PhaseActive), inherited(t, e, api.PhaseActive)
	midway.WaitApplied()
	ahead.Edit(func(spec *api.Spec) { spec.KubernetesVersion = "1.30.6" })
	ahead.WaitDelivered()
	midway.ScaleInPortal("np1", 4)
	rig.Must(t, e.Kube.Status().Patch(t.Context(), midway.Config().DeepCopy(),
		client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"updating"}}`))))
	midway.Edit(scale("np2", 3))
	midway.WaitDelivered()

	e.Operate(t, rig.Operator{})
	rig.ExpectText(t, fmt.Sprint(ahead.WaitEnd(api.OutcomeSettled).Record.Report.Drift), "kubernetesVersion")
	ahead.ExpectWrites()
	midway.WaitEnd(api.OutcomeSettled)
	midway.ExpectWrites("PutPool np2")
	midway.ExpectCount("np1", 4)
}
