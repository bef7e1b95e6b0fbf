package commands

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/deploy"
	"github.com/aksflow/aksflow/internal/devserver"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestDoctorFindsNothingWrongWithAWorkingInstallation(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	shellIn(t, e).run(0, "doctor", "-l", label(t, e.ActiveCluster(t))).golden("doctor")
}

func TestDoctorGivesTheFixForEachProblem(t *testing.T) {
	t.Parallel()
	options := rig.Plain.Options()
	options.CRD = nil
	e := rig.Private(t, options)
	sh := shellIn(t, e)
	rig.Must(t, e.Kube.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "cattle-system"}}))
	old := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "cattle-system", Name: "aks-config-operator-1",
			Labels: map[string]string{"ke.cattle.io/operator": "aks"},
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "aks-operator", Image: "aks-operator"}}},
	}
	rig.Must(t, e.Kube.Create(t.Context(), old))
	sh.run(exitError, "doctor", "--as", "system:serviceaccount:cattle-system:aksflow-worker", "--process",
		"worker").golden("doctor-problems")
	sh.with("TEMPORAL_NAMESPACE=absent").run(exitError, "doctor").has("✗ Temporal", "absent")
	sh.run(exitError, "status").has("CRD is not installed")

	rig.Must(t, devserver.InstallCRDs(t.Context(), e.Kubernetes.Config, deploy.CRD))
	expired, powerless, missing := e.NewCluster(t, emulator.Settings{}), e.NewCluster(t, emulator.Settings{}),
		e.NewCluster(t, emulator.Settings{})
	expired.Sub.ExpireSecret(expired.Sub.ClientID)
	powerless.Sub.Inject(emulator.Fault{Effect: emulator.Refuse, Kind: emulator.GetCluster, Status: 403})
	missing.Spec.AzureCredentialSecret += "-typo"
	causes := map[*rig.Cluster]string{
		expired: "AADSTS7000222", powerless: "AuthorizationFailed", missing: "couldn't find secret",
	}
	for c := range causes {
		c.Create()
	}
	type finding struct{ Check, Status, Detail, Fix string }
	findings := map[string]finding{}
	for _, f := range decode[struct{ Items []finding }](sh.run(exitError, "doctor", "-o", "json")).Items {
		findings[f.Check] = f
	}
	for c, cause := range causes {
		if f := findings["Credential "+c.Spec.AzureCredentialSecret]; f.Status != "problem" ||
			!strings.Contains(f.Detail, cause) || f.Fix == "" {
			t.Errorf("the finding is %+v, want a problem with %q and a fix", f, cause)
		}
	}
	if f, found := findings["Starter"]; found {
		t.Errorf("a starter stands by for the old operator, yet the finding is %+v", f)
	}
	rig.Must(t, e.Kube.Delete(t.Context(), old, client.GracePeriodSeconds(0)))
	sh.run(exitError, "doctor").has("✗ Starter: " + expired.Spec.ClusterName)

	// A run that no worker takes up is not the starter's fault.
	e.Operate(t, rig.Operator{NoWorker: true})
	rig.Eventually(t, func() error {
		_, err := e.Temporal.Client.DescribeWorkflow(t.Context(), expired.WorkflowID(), "")
		return err
	})
	sh.run(exitError, "doctor").has("✓ Starter: a run was started", "✗ Worker")
}

func TestDoctorReportsBothServersWhenNeitherAnswers(t *testing.T) {
	t.Parallel()
	shell{t: t}.run(exitError, "doctor").has("✗ Kubernetes: no kubeconfig", "✗ Temporal: no answer", "found 2 problems")
}
