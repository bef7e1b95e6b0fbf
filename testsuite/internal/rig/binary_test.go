package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The test runs itself again with the log from which go test learns what a result depends on.
func TestAPassIsNotReusedAfterAChangeToTheBinary(t *testing.T) {
	const again = "RIG_TOUCH_SOURCES"
	if os.Getenv(again) != "" {
		Must(t, touchSources())
		return
	}
	log := filepath.Join(t.TempDir(), "log")
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name(), "-test.testlogfile", log)
	cmd.Env = append(os.Environ(), again+"=1")
	Must(t, cmd.Run())
	looked, err := os.ReadFile(log)
	Must(t, err)
	ExpectText(t, string(looked), "/internal/cli/root.go", "/cmd/aksflow/main.go", "/deploy/crd.yaml")
}
