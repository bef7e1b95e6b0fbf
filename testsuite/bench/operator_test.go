//go:build bench

package bench

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// binary, while it is set, is what the benchmark starts in place of this tree's aksflow.
var binary string

// watchPeriod is zero but in the rows about the watch, so that the others count only the calls of updates.
var watchPeriod time.Duration

// operator is aksflow's processes.
type operator []*rig.Process

// startOperator starts a starter and some workers or, given none, one aksflow run.
func startOperator(t *testing.T, e *rig.Env, workers int) operator {
	t.Helper()
	if workers == 0 {
		return operator{spawn(t, e, "run", "Worker started", "Starter started")}
	}
	var o operator
	for range workers {
		o = append(o, spawn(t, e, "worker", "Worker started"))
	}
	return append(o, spawn(t, e, "starter", "Starter started"))
}

func spawn(t *testing.T, e *rig.Env, command string, ready ...string) *rig.Process {
	t.Helper()
	cmd := rig.Command(t, append(e.Environ(), "AKSFLOW_WATCH_AZURE="+watchPeriod.String()), command)
	cmd.Path = cmp.Or(binary, cmd.Path)
	p := rig.Start(t, cmd)
	for _, line := range ready {
		p.WaitOutput(line)
	}
	return p
}

func (o operator) runsStarted() (n int) {
	for _, p := range o {
		n += strings.Count(p.Output(), "Run started")
	}
	return n
}
