package shipping

import (
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// person is a user of the API server with a token of their own, and with no way to Temporal or Azure's credential.
type person struct {
	tool
	name    string
	environ []string
}

// hire gives a new user the chart's roles, and what else the rules allow.
func (s *site) hire(name string, roles ...string) person {
	s.t.Helper()
	s.kubectl.run("create", "serviceaccount", name, "--namespace=default")
	for _, role := range roles {
		s.kubectl.run("create", "clusterrolebinding", name+"-"+role, "--clusterrole="+role,
			"--serviceaccount=default:"+name)
	}
	kubeconfig, err := s.env.Kubernetes.ServiceAccountKubeconfig(s.t.Context(), "default", name)
	rig.Must(s.t, err)
	environ := append(s.env.Environ(), "KUBECONFIG="+kubeconfig, "TEMPORAL_ADDRESS=127.0.0.1:1")
	p := person{newTool(s.t, "kubectl", kubeconfig), "system:serviceaccount:default:" + name, environ}
	rig.Eventually(s.t, func() error { _, err := p.try("", "get", "akscc", "--all-namespaces"); return err })
	return p
}

// aksflow checks the exit code, and returns both streams.
func (p person) aksflow(code int, args ...string) string {
	p.t.Helper()
	cmd := rig.Command(p.t, p.environ, args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("aksflow %s ended with %v, want exit code %d:\n%s", strings.Join(args, " "), err, code, out)
	}
	return string(out)
}

// isRefused checks that a kubectl command fails for that reason.
func (p person) isRefused(reason string, args ...string) {
	p.t.Helper()
	if _, err := p.try("", args...); err == nil || !strings.Contains(err.Error(), reason) {
		p.t.Errorf("kubectl %s: got %v, want a refusal with %q", strings.Join(args, " "), err, reason)
	}
}

func onConfig(c *rig.Cluster, annotations ...string) []string {
	return append([]string{"annotate", "--overwrite", "akscc", c.Name, "--namespace=" + rig.Namespace}, annotations...)
}

func inRancher(c *rig.Cluster, annotations ...string) []string {
	return append([]string{"annotate", "--overwrite", "clusters.management.cattle.io", c.Name}, annotations...)
}

func editInRancher(c *rig.Cluster, patch string) []string {
	return []string{
		"patch", "clusters.management.cattle.io", c.Name, "--type=merge", `--patch={"spec":{"aksConfig":` + patch + `}}`,
	}
}

// guarded installs the chart with every policy for people.
// The stand-in for Rancher writes as the sandbox's administrator.
func (s *site) guarded(args ...string) {
	s.t.Helper()
	s.install(append(args, "--set=admissionPolicies.rancherUsers={admin}",
		"--set=admissionPolicies.recordWriters={system:serviceaccount:default:restorer}",
		"--set=admissionPolicies.restrictApprovals=true,admissionPolicies.verifyNames=true,"+
			"admissionPolicies.restrictCredentials=true")...)
	s.kubectl.run("wait", "--for=condition=Established", "crd/rollouts.aksflow.io")
	s.kubectl.run("create", "clusterrole", "owner", "--verb=patch", "--resource=clusters.management.cattle.io")
	s.kubectl.run("create", "clusterrole", "credentials", "--verb=get", "--resource=secrets")
}

// awaitPolicies waits until the API server has loaded them.
func (p person) awaitPolicies(c *rig.Cluster) {
	p.t.Helper()
	for _, annotation := range []string{
		api.AnnotationRecord + "=x", api.AnnotationApproval + "=none", "audit.aksflow.io/probe=x",
	} {
		rig.Eventually(p.t, func() error {
			_, err := p.try("", onConfig(c, annotation, "--dry-run=server")...)
			return rig.Unless(err != nil && strings.Contains(err.Error(), "ValidatingAdmissionPolicy"),
				"%s is not refused: %v", annotation, err)
		})
	}
}
