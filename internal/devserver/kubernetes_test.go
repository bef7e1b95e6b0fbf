package devserver

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const widgetCRD = `---
# An empty document.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets, shortNames: [old]}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
`

func TestKubernetes(t *testing.T) {
	needServers(t)
	ctx := t.Context()
	k, err := StartKubernetes(ctx, t.Output())
	must(t, err)
	t.Cleanup(func() { must(t, k.Stop()) })
	core := corev1client.NewForConfigOrDie(k.Config)
	cacheDir := t.TempDir()
	kubectl := func(kubeconfig string, args ...string) string {
		args = append([]string{"--kubeconfig", kubeconfig, "--cache-dir", cacheDir}, args...)
		output, _ := exec.CommandContext(ctx, k.Kubectl, args...).CombinedOutput()
		return strings.TrimSpace(string(output))
	}

	t.Run("CRDs are installed and replaced", func(t *testing.T) {
		for _, shortName := range []string{"old", "new"} {
			must(t, InstallCRDs(ctx, k.Config, []byte(strings.Replace(widgetCRD, "old", shortName, 1))))
			if got := kubectl(k.Kubeconfig, "get", "crd", "widgets.example.com", "-o",
				"jsonpath={.spec.names.shortNames[0]}"); got != shortName {
				t.Errorf("short name = %q, want %q", got, shortName)
			}
		}
	})

	t.Run("a watch that names no resourceVersion delivers", func(t *testing.T) {
		w, err := core.Namespaces().Watch(ctx, metav1.ListOptions{})
		must(t, err)
		defer w.Stop()
		if event := <-w.ResultChan(); event.Type != watch.Added {
			t.Errorf("first event = %v, want an existing namespace", event)
		}
	})

	t.Run("a ServiceAccount has only what RBAC grants", func(t *testing.T) {
		_, err := k.ServiceAccountKubeconfig(ctx, "default", "robot")
		wantError(t, err, `"robot" not found`)
		_, err = core.ServiceAccounts("default").Create(ctx,
			&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "robot"}}, metav1.CreateOptions{})
		must(t, err)
		kubeconfig, err := k.ServiceAccountKubeconfig(ctx, "default", "robot")
		must(t, err)
		const want = `User "system:serviceaccount:default:robot" cannot list resource "secrets"`
		if got := kubectl(kubeconfig, "get", "secrets"); !strings.Contains(got, want) {
			t.Errorf("kubectl said %q, want %q", got, want)
		}
	})

	t.Run("Stop leaves no server and no file", func(t *testing.T) {
		must(t, k.Stop())
		_, err := core.Namespaces().Get(ctx, "default", metav1.GetOptions{})
		if err == nil {
			t.Error("the API server still answers")
		}
		if _, err := os.Stat(k.keeper.dir); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("the folder is still there: %v", err)
		}
	})
}

func TestKubernetesGivesUpWhenItsContextEnds(t *testing.T) {
	needServers(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := StartKubernetes(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want a cancellation", err)
	}
}

func TestInstallCRDsRefusesOtherManifests(t *testing.T) {
	t.Parallel()
	for manifest, want := range map[string]string{
		"":                                    "holds no CustomResourceDefinition",
		"{kind: Secret, metadata: {name: s}}": `"s" has kind "Secret"`,
		"kind: [":                             "read CRDs",
	} {
		wantError(t, InstallCRDs(t.Context(), nil, []byte(manifest)), want)
	}
}
