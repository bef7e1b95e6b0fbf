package shipping

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// site is a sandbox that begins with Rancher, and with neither a CRD nor aksflow.
type site struct {
	t         *testing.T
	env       *rig.Env
	namespace string
	// files stands for the pods' volume.
	files           string
	helm, kubectl   tool
	starter, worker *rig.Process
	// contain, if set, returns a command that runs the same inside a container.
	contain func(cmd *exec.Cmd, kubeconfig string) *exec.Cmd
}

func newSite(t *testing.T, profile rig.Profile, namespace string, apiServerFlags ...string) *site {
	t.Helper()
	options := profile.Options()
	options.CRD, options.RolloutCRD, options.APIServerFlags = nil, nil, append(options.APIServerFlags, apiServerFlags...)
	env := rig.Private(t, options)
	return &site{
		t: t, env: env, namespace: namespace, files: t.TempDir(),
		helm:    newTool(t, "helm", env.Kubernetes.Kubeconfig),
		kubectl: newTool(t, "kubectl", env.Kubernetes.Kubeconfig),
	}
}

// install installs the chart, and runs one starter and one worker as their pods would.
func (s *site) install(args ...string) {
	s.t.Helper()
	temporal := "--set=temporal.address=" + s.env.Temporal.Address + ",temporal.namespace=" + s.env.Temporal.Namespace
	s.helm.run(append([]string{
		"install", "aksflow", chart, "--namespace=" + s.namespace, "--create-namespace", temporal, withImage,
	}, args...)...)
	s.starter, s.worker = s.spawn("starter"), s.spawn("worker")
}

func (s *site) spawn(component string) *rig.Process {
	s.t.Helper()
	m := manifest{s.t, s.helm.run("get", "manifest", "aksflow", "--namespace="+s.namespace)}
	azure := slices.DeleteFunc(s.env.Environ(), func(variable string) bool {
		return !strings.HasPrefix(variable, "AKSFLOW_AZURE_")
	})
	pod := m.pod(component)
	kubeconfig, err := s.env.Kubernetes.ServiceAccountKubeconfig(s.t.Context(), s.namespace, pod.Spec.ServiceAccountName)
	rig.Must(s.t, err)
	container := pod.Spec.Containers[0]
	for i := range container.Args {
		container.Args[i] = strings.Replace(container.Args[i], "/etc/aksflow", s.files, 1)
	}
	cmd := rig.Command(s.t, slices.Concat(azure, environment(pod).Environ(), []string{"KUBECONFIG=" + kubeconfig}),
		append(container.Args, "--listen=127.0.0.1:0")...)
	if s.contain != nil {
		cmd = s.contain(cmd, kubeconfig)
	}
	process := rig.Start(s.t, cmd)
	fetch(s.t, process, container.LivenessProbe.HTTPGet.Path)
	return process
}

// createUpdateAndDelete takes a cluster through its life, and calls midway while a step is showing in Rancher.
func (s *site) createUpdateAndDelete(midway func(c *rig.Cluster, message string)) {
	t := s.t
	t.Helper()
	c := s.env.ActiveCluster(t, rig.Created)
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
