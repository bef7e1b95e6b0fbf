package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
)

// Paste runs a command line from a message as a person would, with kubectl and aksflow on the
// PATH, and returns its output.
func (e *Env) Paste(t testing.TB, command string) string {
	t.Helper()
	cmd := Command(t, e.Environ())
	folders := []string{filepath.Dir(cmd.Path), filepath.Dir(e.Kubernetes.Kubectl), os.Getenv("PATH")}
	shell := exec.CommandContext(t.Context(), "sh", "-c", command)
	shell.Env = slices.Concat(cmd.Env, []string{
		"HOME=" + t.TempDir(), "PATH=" + strings.Join(folders, string(os.PathListSeparator)),
	})
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

// Reread takes over in c.Spec an edit that a command has made.
func (c *Cluster) Reread() {
	c.t.Helper()
	if c.Env.Rancher != nil {
		c.Spec = SpecOf(c.t, c.Management().Spec)
	}
	config := &api.AKSClusterConfig{ObjectMeta: c.meta()}
	Must(c.t, c.Env.Kube.Get(c.t.Context(), client.ObjectKeyFromObject(config), config))
	c.waitSeen(config)
	if c.Env.Rancher == nil {
		c.Spec = config.Spec
	}
}
