package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

const mainPackage = "github.com/aksflow/aksflow/cmd/aksflow"

// build gives all packages one binary, which go build links again only after a change.
var build = sync.OnceValues(func() (string, error) {
	root, err := exec.CommandContext(context.Background(), "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	folder := filepath.Join(strings.TrimSpace(string(root)), "bin", "test")
	if err := errors.Join(os.MkdirAll(folder, 0o750), touchSources()); err != nil {
		return "", err
	}
	lock, err := os.Open(folder)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	// Debug information takes most of the time to link, and a commit's stamp would have it linked after every commit.
	path := filepath.Join(folder, "aksflow")
	compile := exec.CommandContext(context.Background(), "go", "build", "-ldflags=-w", "-buildvcs=false",
		"-o", path, mainPackage)
	compile.Env = append(os.Environ(), "GOMAXPROCS=") // Every test waits for this, so it gets every core.
	if out, err := compile.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building aksflow: %w\n%s", err, out)
	}
	return path, nil
})

// touchSources looks at every source of the binary. go test reuses a pass until a
// file changes that the test itself has looked at, and it does not see the compiler's.
func touchSources() error {
	const files = `{{if and .Module .Module.Main}}{{$dir := .Dir}}{{$dir}}
{{range .GoFiles}}{{$dir}}/{{.}}
{{end}}{{range .EmbedFiles}}{{$dir}}/{{.}}
{{end}}{{.Module.GoMod}}{{end}}`
	out, err := exec.CommandContext(context.Background(), "go", "list", "-deps", "-f", files, mainPackage).Output()
	if err != nil {
		return fmt.Errorf("listing aksflow's sources: %w", err)
	}
	for path := range strings.Lines(string(out)) {
		if _, err := os.Stat(strings.TrimSpace(path)); err != nil {
			return err
		}
	}
	return nil
}

// Command returns a command for the real binary. It has the given variables, and
// none of the user's that could point it at a real cluster.
func Command(t testing.TB, environ []string, args ...string) *exec.Cmd {
	t.Helper()
	NeedServers(t)
	path, err := build()
	Must(t, err)
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc([]string{"KUBERNETES_", "TEMPORAL_", "AKSFLOW_", "AZURE_"}, func(prefix string) bool {
			return strings.HasPrefix(variable, prefix)
		})
	})
	cmd.Env = slices.Concat(cmd.Env, []string{
		"KUBECONFIG=" + os.DevNull, "TEMPORAL_CONFIG_FILE=" + os.DevNull, "TEMPORAL_ADDRESS=127.0.0.1:1",
	}, environ)
	return cmd
}

// Process is a running aksflow. It is killed when the test ends.
type Process struct {
	Cmd *exec.Cmd
	// Transcript has both streams.
	Transcript

	t      testing.TB
	exited chan struct{}
}

// Spawn starts the real binary, usually with [sandbox.Sandbox.Environ].
func Spawn(t testing.TB, environ []string, args ...string) *Process {
	t.Helper()
	return Start(t, Command(t, environ, args...))
}

// Start is [Spawn] for a [Command] that the test has changed.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd, t: t, exited: make(chan struct{})}
	p.Cmd.Stdout, p.Cmd.Stderr = p, p
	Must(t, p.Cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.Cmd.Wait() // Stop reports the exit code.
	}()
	t.Cleanup(func() {
		<-p.exited
		if output := p.Output(); t.Failed() {
			t.Logf("aksflow %s ended with:\n%s", strings.Join(cmd.Args[1:], " "), output[max(len(output)-3000, 0):])
		}
	})
	return p
}

// WaitOutput waits until the process has printed the fragment.
func (p *Process) WaitOutput(fragment string) {
	p.t.Helper()
	Eventually(p.t, func() error {
		return Unless(strings.Contains(p.Output(), fragment), "aksflow has not printed %q", fragment)
	})
}

// Stop sends a signal, waits for the end and returns the exit code.
func (p *Process) Stop(signal syscall.Signal) int {
	p.t.Helper()
	Must(p.t, p.Cmd.Process.Signal(signal))
	return p.Wait()
}

// Wait waits for the end and returns the exit code.
func (p *Process) Wait() int {
	<-p.exited
	return p.Cmd.ProcessState.ExitCode()
}
