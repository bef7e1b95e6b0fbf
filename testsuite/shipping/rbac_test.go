package shipping

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestTheChartRunsClustersBesideRanchersCRDChart(t *testing.T) {
	t.Parallel()
	s := newSite(t, rig.Rancher214, standin.SystemNamespace)
	theirs := t.TempDir()
	rig.Must(t, os.Mkdir(filepath.Join(theirs, "templates"), 0o700))
	rig.Must(t, os.WriteFile(filepath.Join(theirs, "Chart.yaml"),
		[]byte("{apiVersion: v2, name: crd, version: 1.0.0}"), 0o600))
	rig.Must(t, os.WriteFile(filepath.Join(theirs, "templates", "crd.yaml"), standin.ConfigCRD(), 0o600))
	s.helm.run("install", "rancher-aks-operator-crd", theirs, "--namespace="+standin.SystemNamespace)

	receiver := s.routeNotifications()
	s.install("--set=notifications.secret=routes")
	c := s.env.ActiveCluster(t)
	s.kubectl.run("wait", "--for=condition=Established", "crd/rollouts.aksflow.io")
	_, err := s.kubectl.try("apiVersion: aksflow.io/v1alpha1\nkind: Rollout\nmetadata: {name: q1}\nspec: {change: "+
		"{tags: {team: shop}}, stages: [{name: all}]}",
		"apply", "--namespace="+rig.Namespace, "--filename=-")
	rig.Must(t, err)
	s.kubectl.run("wait", "--for=condition=Ready", "aksro/q1", "--namespace="+rig.Namespace, "--timeout=3m")
	rig.ExpectText(t, s.kubectl.run("get", "aksro", "--namespace="+rig.Namespace), "Completed with 1 of 1 cluster done")
	c.ExpectWrites("PatchTags")
	s.expectNotifications(receiver)
	s.createUpdateAndDelete(func(*rig.Cluster, string) {})

	s.helm.run("uninstall", "aksflow", "--namespace="+s.namespace)
	if got := s.kubectl.run("get", crdName, `--output=jsonpath={.metadata.generation} {.metadata.annotations.meta\.helm\.sh/release-name}`); got != "1 rancher-aks-operator-crd" {
		t.Errorf("the CRD's generation and owner are %q", got)
	}
}

func TestTheChartRunsClustersWithItsFewestPermissions(t *testing.T) {
	t.Parallel()
	s := newSite(t, rig.Rancher215, "aksflow")
	s.routeNotifications()
	s.install("--set=notifications.secret=routes", "--set=watchNamespace="+rig.Namespace,
		"--set=rbac.updateManagementClusters=false")
	s.kubectl.run("wait", "--for=condition=Established", "crd/rollouts.aksflow.io")
	s.env.StartRollout(t, "q1", v1alpha1.RolloutSpec{
		Change: &v1alpha1.Change{NodeImage: v1alpha1.LatestImage},
		Stages: []v1alpha1.Stage{{Name: "dev", Selector: rig.Selecting("env", "dev")}},
	})
	s.env.WaitRollout(t, "q1", v1alpha1.Halted, "stage dev selects no cluster")
	s.createUpdateAndDelete(func(c *rig.Cluster, message string) {
		table := strings.Join(strings.Fields(s.kubectl.run("get", "akscc", "--namespace="+rig.Namespace)), " ")
		rig.ExpectText(t, table, strings.Join([]string{
			"NAME CLUSTER PHASE STEP AGE", c.Name, c.Spec.ClusterName, "updating", message,
		}, " "))
		expectDocumentedMetrics(t, s.starter, s.worker)
	})
	expectAllowed(t, s.kubectl, s.namespace, map[string]string{
		"worker get secrets --namespace=" + rig.Namespace:          "yes",
		"worker list secrets --namespace=" + rig.Namespace:         "no",
		"starter create secrets --namespace=" + rig.Namespace:      "no",
		"worker delete akscc --namespace=" + rig.Namespace:         "no",
		"starter get secrets --namespace=cattle-system":            "no",
		"starter list pods --namespace=kube-system":                "no",
		"worker update clusters.management.cattle.io":              "no",
		"starter update leases/another --namespace=aksflow":        "no",
		"worker update leases/aksflow-starter --namespace=aksflow": "no",
	})
}

// expectAllowed asks the API server questions that begin with a component's name.
// It waits for each answer, since the authorizer learns of new roles through a cache.
func expectAllowed(t *testing.T, kubectl tool, namespace string, answers map[string]string) {
	t.Helper()
	for question, want := range answers {
		words := strings.Fields(question)
		args := slices.Concat([]string{
			"auth", "can-i", "--as=system:serviceaccount:" + namespace + ":aksflow-" + words[0],
		}, words[1:])
		rig.Eventually(t, func() error {
			answer, err := kubectl.try("", args...) // A no is also a failure.
			return rig.Unless(strings.HasPrefix(answer, want), "may the %s? want %s, got %s %v", question, want, answer, err)
		})
	}
}

func TestASelectorIsAnErrorForSomebodyWhoMayNotListRanchersClusters(t *testing.T) {
	t.Parallel()
	s := newSite(t, rig.Rancher215, "aksflow")
	s.install()
	c := s.env.ActiveCluster(t)
	s.kubectl.run("label", "clusters.management.cattle.io", c.Name, "env=prod")
	s.kubectl.run("create", "clusterrole", "configs", "--verb=get,list,watch,patch",
		"--resource=aksclusterconfigs,secrets")
	p := s.hire("nightly", "configs")

	rig.ExpectText(t, p.aksflow(1, "stop", "-l", "env!=prod", "--yes"), "may not list Rancher's clusters")

	page := rig.Spawn(t, p.environ, "ui")
	page.WaitOutput("http://")
	address := regexp.MustCompile(`http://\S+`).FindString(page.Output())
	rig.Eventually(t, func() error {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address+"?label=env%3Dprod", nil)
		rig.Must(t, err)
		answer, err := http.DefaultClient.Do(request)
		rig.Must(t, err)
		defer answer.Body.Close()
		body, err := io.ReadAll(answer.Body)
		return errors.Join(err, rig.Unless(bytes.Contains(body, []byte("may not list Rancher")) &&
			!bytes.Contains(body, []byte(`class="number"`)), "the page is %s", body))
	})
}
