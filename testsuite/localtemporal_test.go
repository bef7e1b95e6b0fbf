package testsuite

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/aksflow/aksflow/internal/devserver"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestLocalTemporalRunsAnUpdateAndKeepsItsHistoryOverARestart(t *testing.T) {
	rig.NeedServers(t)
	t.Parallel()
	for _, port := range []int{7233, 8233} {
		if _, err := devserver.Reserve(t.Context(), port); err != nil {
			t.Skipf("--local-temporal needs a port that something else has: %v", err)
		}
	}
	e, folder := rig.Private(t, rig.Plain.Options()), filepath.Join(t.TempDir(), "new")
	first := rig.Spawn(t, e.Environ(), "run", "--local-temporal", folder)
	first.WaitOutput("Worker started")
	c := e.ActiveCluster(t, rig.Created)
	if code := rig.Spawn(t, e.Environ(), "run", "--local-temporal", t.TempDir()).Wait(); code != 1 {
		t.Errorf("a second process on the same ports ended with %d", code)
	}
	if code := first.Stop(syscall.SIGTERM); code != 0 {
		t.Errorf("the process ended with %d", code)
	}

	rig.Spawn(t, e.Environ(), "run", "--local-temporal", folder).WaitOutput("Worker started")
	rig.Eventually(t, func() error {
		history := e.Paste(t,
			"TEMPORAL_ADDRESS=127.0.0.1:7233 TEMPORAL_NAMESPACE=default aksflow history --since 60d "+c.Name)
		return rig.Unless(strings.Contains(history, "create the cluster") &&
			strings.Contains(history, "keeps runs for 30d"), "the history is %s", history)
	})
}
