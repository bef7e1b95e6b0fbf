package shipping

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestTheChartRunsClustersBesideRanchersCRDChart(t *testing.T) {
	t.Parallel()
	s := newSite(t, rig.Rancher214, standin.SystemNamespace)
	theirs := t.TempDir()
	rig.Must(t, os.Mkdir(filepath.Join(theirs, "templates"), 0o700))
	rig.Must(t, os.WriteFile(filepath.Join(theirs, "Chart.yaml"), []byte("{apiVersion: v2, name: crd, version: 1.0.0}"), 0o600))
	rig.Must(t, os.WriteFile(filepath.Join(theirs, "templates", "crd.yaml"), standin.ConfigCRD(), 0o600))
	s.helm.run("install", "rancher-aks-operator-crd", theirs, "--namespace="+standin.SystemNamespace)

	s.install()
	s.createUpdateAndDelete(func(*rig.Cluster, string) {})

	s.helm.run("uninstall", "aksflow", "--namespace="+s.namespace)
	if got := s.kubectl.run("get", crdName, `--output=jsonpath={.metadata.generation} {.metadata.annotations.meta\.helm\.sh/release-name}`); got != "1 rancher-aks-operator-crd" {
		t.Errorf("the CRD's generation and owner are %q", got)
	}
}

func TestTheChartRunsClustersWithItsFewestPermissions(t *testing.T) {
	t.Parallel()
	s := newSite(t, rig.Rancher215, "aksflow")
	s.install("--set=watchNamespace="+rig.Namespace, "--set=rbac.updateManagementClusters=false")
	s.createUpdateAndDelete(func(c *rig.Cluster, message string) {
		table := strings.Join(strings.Fields(s.kubectl.run("get", "akscc", "--namespace="+rig.Namespace)), " ")
		rig.ExpectText(t, table, strings.Join([]string{"NAME CLUSTER PHASE STEP AGE", c.Name, c.Spec.ClusterName, "updating", message}, " "))
		expectDocumentedMetrics(t, s.starter, s.worker)
	})
	expectAllowed(t, s.kubectl, s.namespace, map[string]bool{
		"worker get secrets --namespace=" + rig.Namespace:          true,
		"worker list secrets --namespace=" + rig.Namespace:         false,
		"starter create secrets --namespace=" + rig.Namespace:      false,
		"worker delete akscc --namespace=" + rig.Namespace:         false,
		"starter get secrets --namespace=cattle-system":            false,
		"starter list pods --namespace=kube-system":                false,
		"worker update clusters.management.cattle.io":              false,
		"starter update leases/another --namespace=aksflow":        false,
		"worker update leases/aksflow-starter --namespace=aksflow": false,
	})
}

// expectAllowed asks the API server questions that begin with a component's name.
func expectAllowed(t *testing.T, kubectl tool, namespace string, answers map[string]bool) {
	t.Helper()
	for question, want := range answers {
		words := strings.Fields(question)
		answer, err := kubectl.try("", slices.Concat([]string{"auth", "can-i", "--as=system:serviceaccount:" + namespace + ":aksflow-" + words[0]}, words[1:])...)
		if !strings.HasPrefix(answer, map[bool]string{true: "yes", false: "no"}[want]) {
			t.Errorf("may the %s? %s %v", question, answer, err)
		}
	}
}

// site is a sandbox that begins with Rancher, and with neither a CRD nor aksflow.
type site struct {
	t               *testing.T
	env             *rig.Env
	namespace       string
	helm, kubectl   tool
	starter, worker *rig.Process
}

func newSite(t *testing.T, profile rig.Profile, namespace string) *site {
	t.Helper()
	options := profile.Options()
	options.CRD = nil
	env := rig.Private(t, options)
	return &site{t: t, env: env, namespace: namespace, helm: newTool(t, "helm", env.Kubernetes.Kubeconfig), kubectl: newTool(t, "kubectl", env.Kubernetes.Kubeconfig)}
}

// install installs the chart, and runs one starter and one worker as their pods would.
func (s *site) install(args ...string) {
	s.t.Helper()
	s.helm.run(append([]string{"install", "aksflow", chart, "--namespace=" + s.namespace, "--create-namespace", "--set=temporal.address=" + s.env.Temporal.Address}, args...)...)
	m := manifest{s.t, s.helm.run("get", "manifest", "aksflow", "--namespace="+s.namespace)}
	azure := slices.DeleteFunc(s.env.Environ(), func(variable string) bool { return !strings.HasPrefix(variable, "AKSFLOW_AZURE_") })
	spawn := func(component string) *rig.Process {
		pod := m.pod(component)
		kubeconfig, err := s.env.Kubernetes.ServiceAccountKubeconfig(s.t.Context(), s.namespace, pod.Spec.ServiceAccountName)
		rig.Must(s.t, err)
		container := pod.Spec.Containers[0]
		process := rig.Spawn(s.t, slices.Concat(azure, environment(pod).Environ(), []string{"KUBECONFIG=" + kubeconfig}), append(container.Args, "--listen=127.0.0.1:0")...)
		fetch(s.t, process, container.LivenessProbe.HTTPGet.Path)
		return process
	}
	s.starter, s.worker = spawn("starter"), spawn("worker")
}

// createUpdateAndDelete takes a cluster through its life, and calls midway while a step is showing in Rancher.
func (s *site) createUpdateAndDelete(midway func(c *rig.Cluster, message string)) {
	t := s.t
	t.Helper()
	c := s.env.ActiveCluster(t)
	hold := c.Hold(emulator.PutPool, "np2")
	c.Edit(func(spec *api.Spec) {
		spec.Tags["team"] = "shop"
		rig.Pool(spec, "np2").Count = new(int64(3))
	})
	message := c.WaitMessage("update node pool [np2]")
	c.WaitBothClusters(rig.Updating(message))
	midway(c, message)
	hold.Remove()
	c.WaitSettled()
	c.Delete()
	c.WaitGone()
	if c.Exists() {
		t.Error("the cluster is still in Azure")
	}

	// aksflow shrugs off some refusals, such as that of an Event, but client-go counts them all.
	forbidden := regexp.MustCompile(`rest_client_requests_total\{code="403".*`)
	for _, process := range []*rig.Process{s.starter, s.worker} {
		text := fetch(t, process, "/metrics")
		rig.ExpectText(t, text, `rest_client_requests_total{code="200"`)
		if refused := forbidden.FindAllString(text, -1); refused != nil {
			t.Errorf("the %s was forbidden requests: %q", process.Cmd.Args[1], refused)
		}
	}
}
