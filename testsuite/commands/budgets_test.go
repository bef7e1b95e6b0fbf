package commands

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// The sandbox's own API server stands in for the AKS cluster's.
func TestPlanAndApproveNameTheBudgetsThatWouldStopADrain(t *testing.T) {
	t.Parallel()
	e := rig.Private(t, rig.Plain.Options())
	stop := e.Operate(t, rig.Operator{})
	sh, c := shellIn(t, e), e.ActiveCluster(t)
	kubeconfig, err := os.ReadFile(e.Kubernetes.Kubeconfig)
	rig.Must(t, errors.Join(err, c.Sub.SetKubeconfig(c.Spec.ResourceGroup, c.Spec.ClusterName, string(kubeconfig))))
	for _, pool := range []string{"np1", "np2"} {
		rig.Must(t, e.Kube.Create(t.Context(), &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: pool, Labels: map[string]string{"kubernetes.azure.com/agentpool": pool}},
		}))
	}
	guard(t, e, "database", "np2", 0)
	guard(t, e, "web", "np2", 1)
	guard(t, e, "dns", "np1", 0)
	c.Annotate(api.AnnotationApproval, "required")
	c.Edit(upgradeNP2)
	c.WaitOutcome(api.OutcomeWaiting)
	if shown := sh.run(0, "plan", c.Name).stdout; strings.Contains(shown, "database") {
		t.Errorf("the cluster was looked into without the flag:\n%s", shown)
	}

	stop()
	operator := rig.Spawn(t, e.Environ(), "run", "--check-disruption-budgets")
	c.Annotate(api.AnnotationRetry, "1")
	config := c.WaitOutcome(api.OutcomeWaiting)
	const warning = "Note: draining node pool [np2] would fail now, since these disruption budgets allow no eviction: " +
		"default/database\n"
	sh.run(0, "plan", c.Name).has(warning)
	if key := base64.StdEncoding.EncodeToString(
		e.Kubernetes.Config.KeyData,
	)[100:140]; strings.Contains(fmt.Sprint(config.AKSClusterConfig, operator.Output()), key) {
		t.Error("the kubeconfig's key was stored or logged")
	}

	// An approver who cannot reach the cluster is told what the worker saw, and the warning stops nothing.
	c.Sub.Inject(emulator.Fault{
		Effect: emulator.Refuse, Kind: emulator.ListAdminCredential, Status: http.StatusForbidden,
	})
	sh.run(0, "approve", c.Name, "--yes").has(warning)
	c.WaitSettled()
}

// guard puts a pod on a node, under a budget that allows so many evictions.
func guard(t *testing.T, e *rig.Env, app, node string, allowed int32) {
	t.Helper()
	meta := metav1.ObjectMeta{Namespace: "default", Name: app, Labels: map[string]string{"app": app}}
	rig.Must(t, e.Kube.Create(t.Context(), &corev1.Pod{
		ObjectMeta: meta, Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: app, Image: app}}},
	}))
	kube, err := kubernetes.NewForConfig(e.Kubernetes.Config)
	rig.Must(t, err)
	budgets := kube.PolicyV1().PodDisruptionBudgets(meta.Namespace)
	budget, err := budgets.Create(t.Context(), &policyv1.PodDisruptionBudget{
		ObjectMeta: meta, Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: meta.Labels}},
	}, metav1.CreateOptions{})
	rig.Must(t, err)
	budget.Status = policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: allowed, ExpectedPods: 1}
	_, err = budgets.UpdateStatus(t.Context(), budget, metav1.UpdateOptions{})
	rig.Must(t, err)
}
