package testsuite

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"github.com/aksflow/aksflow/deploy"
	"github.com/aksflow/aksflow/internal/devserver"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestAProcessThatCannotStartSaysWhatToDo(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"pass --kubeconfig, set KUBECONFIG":                {"run"},
		"reading the kubeconfig: stat /no/such/file":       {"starter", "-kubeconfig", "/no/such/file"},
		`--default-rotation: "yes" is not one of refuse, `: {"worker", "--default-rotation", "yes"},
	} {
		p := rig.Spawn(t, nil, args...)
		if code := p.Wait(); code == 0 || !strings.Contains(p.Output(), want) {
			t.Errorf("aksflow %q exited with %d and printed %q, want a failure with %q", args, code, p.Output(), want)
		}
	}
}

func TestAProcessWaitsForALateCRDAndALateTemporal(t *testing.T) {
	t.Parallel()
	options := rig.Plain.Options()
	options.CRD = nil
	e := rig.Isolated(t, options)
	rig.Must(t, e.Temporal.Stop())
	aksflow := rig.Spawn(t, e.Environ(), "run")
	aksflow.WaitOutput("CRD is not installed")
	aksflow.WaitOutput("Check TEMPORAL_ADDRESS")

	rig.Must(t, devserver.InstallCRDs(t.Context(), e.Kubernetes.Config, deploy.CRD))
	temporal, err := devserver.StartTemporal(t.Context(), devserver.TemporalOptions{Port: e.Temporal.Port})
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, temporal.Stop()) })
	e.ActiveCluster(t)

	if code := aksflow.Stop(syscall.SIGTERM); code != 0 {
		t.Errorf("exit code %d", code)
	}
	for line := range strings.Lines(aksflow.Output()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a log line is not JSON: %s", line)
		}
	}
}
