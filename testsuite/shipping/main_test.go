package shipping

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/internal/devserver"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

const (
	root  = "../../"
	chart = root + "deploy/chart"
)

// variants are the arguments that give the chart its main forms.
var variants = map[string][]string{
	"defaults":   nil,
	"rancher":    {"--values=testdata/rancher.yaml"},
	"cloud":      {"--values=testdata/cloud.yaml"},
	"mutual TLS": {"--values=testdata/mutual-tls.yaml"},
	"minimal":    {"--values=testdata/minimal.yaml"},
}

// withImage gives the one value that has no default.
const withImage = "--set=image.repository=aksflow"

func TestMain(m *testing.M) { rig.Main(m, 10) }

// tool runs an external program with none of the user's settings.
type tool struct {
	t       *testing.T
	path    string
	environ []string
}

func newTool(t *testing.T, name, kubeconfig string) tool {
	t.Helper()
	rig.NeedServers(t)
	path, err := devserver.Find(t.Context(), name, os.Stderr)
	rig.Must(t, err)
	return tool{t, path, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "KUBECONFIG=" + kubeconfig}}
}

func (p tool) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), p.path, args...)
	cmd.Env = p.environ
	return cmd
}

func (p tool) try(input string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := p.command(args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return string(out), err
}

func (p tool) run(args ...string) string {
	p.t.Helper()
	out, err := p.try("", args...)
	rig.Must(p.t, err)
	return out
}

func read(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	rig.Must(t, err)
	return string(data)
}
