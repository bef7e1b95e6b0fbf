package commands

import (
	"errors"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// terminal is aksflow running on a pseudo-terminal.
type terminal struct {
	rig.Transcript
	t     *testing.T
	cmd   *exec.Cmd
	keys  io.Writer
	ended chan struct{}
}

func (s shell) onTerminal(args ...string) *terminal {
	s.t.Helper()
	cmd := rig.Command(s.t, append([]string{"TERM=xterm", "NO_COLOR="}, s.environ...), args...)
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	rig.Must(s.t, err)
	tty := &terminal{t: s.t, cmd: cmd, keys: file, ended: make(chan struct{})}
	go func() {
		defer close(tty.ended)
		_, _ = io.Copy(tty, file) // Linux ends a terminal with an error.
		_ = errors.Join(cmd.Wait(), file.Close())
	}()
	s.t.Cleanup(func() { <-tty.ended })
	return tty
}

func (tty *terminal) await(fragment string) {
	tty.t.Helper()
	rig.Eventually(tty.t, func() error {
		output := tty.Output()
		return rig.Unless(strings.Contains(output, fragment), "the terminal lacks %q: %q",
			fragment, output[max(len(output)-2000, 0):])
	})
}

func (tty *terminal) press(keys string) {
	tty.t.Helper()
	_, err := io.WriteString(tty.keys, keys)
	rig.Must(tty.t, err)
}

func (tty *terminal) expectExit(code int) {
	tty.t.Helper()
	if <-tty.ended; tty.cmd.ProcessState.ExitCode() != code {
		tty.t.Fatalf("aksflow ended with %v, want exit code %d: %q", tty.cmd.ProcessState, code, tty.Output())
	}
}
