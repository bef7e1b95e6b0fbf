package devserver

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
)

// parentVariable turns the test binary into a parent of servers, for a test to end.
const parentVariable = "AKSFLOW_TEST_PARENT"

func TestMain(m *testing.M) {
	if children := os.Getenv(parentVariable); children != "" {
		beParent(children)
	}
	m.Run()
}

// beParent starts the real servers, or a stub that is cheaper to start, says so,
// and panics when its standard input closes.
func beParent(children string) {
	ctx := context.Background()
	var starts errgroup.Group
	if children == "servers" {
		starts.Go(func() error { _, err := StartTemporal(ctx, TemporalOptions{Progress: os.Stderr}); return err })
		starts.Go(func() error { _, err := StartKubernetes(ctx, os.Stderr); return err })
	} else {
		starts.Go(func() error { return startStub(ctx) })
	}
	err := starts.Wait()
	runtime.GC() // Servers whose handle was dropped must live on.
	fmt.Println("started:", err)
	_, _ = io.Copy(io.Discard, os.Stdin)
	panic("the parent was told to")
}

func startStub(ctx context.Context) error {
	k, err := startKeeper()
	if err != nil {
		return err
	}
	tail, err := exec.LookPath("tail")
	if err != nil {
		return err
	}
	launcher, err := k.launcher("stub", tail)
	if err != nil {
		return err
	}
	return exec.CommandContext(ctx, launcher, "-f", os.DevNull).Start()
}

type parent struct {
	process *os.Process
	stdin   io.Closer
	tmp     string
	pids    []string // of the programs it launched
}

func startParent(t *testing.T, children string, programs int) parent {
	t.Helper()
	tmp := filepath.Join(t.TempDir(), "it's a $folder")
	must(t, os.Mkdir(tmp, 0o700))
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), parentVariable+"="+children, "TMPDIR="+tmp)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "started: <nil>\n" {
		t.Fatalf("the parent said %q", line)
	}

	p := parent{process: cmd.Process, stdin: stdin, tmp: tmp}
	eventually(t, "every program is running", func() bool {
		// A program is a child of a launcher, and no shell.
		table := processes(t)
		p.pids = nil
		for pid, process := range table {
			if strings.Contains(table[process.parent].command, tmp) && !strings.Contains(process.command, "/bin/sh") {
				p.pids = append(p.pids, pid)
			}
		}
		return len(p.pids) == programs
	})
	return p
}

type process struct{ parent, command string }

// processes returns the machine's living processes by ID.
func processes(t *testing.T) map[string]process {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args=").Output()
	must(t, err)
	table := map[string]process{}
	for line := range strings.Lines(string(output)) {
		if fields := strings.Fields(line); !strings.HasPrefix(fields[2], "Z") {
			table[fields[0]] = process{parent: fields[1], command: strings.Join(fields[3:], " ")}
		}
	}
	return table
}

// wantNothingLeft waits for the programs, their shells and the folders to go.
func (p parent) wantNothingLeft(t *testing.T) {
	t.Helper()
	eventually(t, "no process is left", func() bool {
		for pid, process := range processes(t) {
			if strings.Contains(process.command, p.tmp) || slices.Contains(p.pids, pid) {
				return false
			}
		}
		return true
	})
	files, err := os.ReadDir(p.tmp)
	must(t, err)
	if len(files) > 0 {
		t.Errorf("left in the temporary folder: %v", files)
	}
}

func TestProgramsAndFoldersEndWithTheParent(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(parent) error{
		"when it is killed": func(p parent) error { return p.process.Kill() },
		"after a cleaner took the folder": func(p parent) error {
			return errors.Join(os.RemoveAll(p.tmp), os.Mkdir(p.tmp, 0o700), p.process.Kill())
		},
		"when it panics":             func(p parent) error { return p.stdin.Close() },
		"on Ctrl-C":                  func(p parent) error { return syscall.Kill(-p.process.Pid, syscall.SIGINT) },
		"when its group is killed":   func(p parent) error { return syscall.Kill(-p.process.Pid, syscall.SIGKILL) },
		"when its terminal hangs up": func(p parent) error { return syscall.Kill(-p.process.Pid, syscall.SIGHUP) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "on Ctrl-C" && signal.Ignored(syscall.SIGINT) ||
				name == "when its terminal hangs up" && signal.Ignored(syscall.SIGHUP) {
				t.Skip("the tests were started with that signal ignored, as by nohup, and the parent would ignore it too")
			}
			p := startParent(t, "stub", 1)
			must(t, end(p))
			p.wantNothingLeft(t)
		})
	}
}

func TestRealServersStayOnLoopbackAndEndWithAKilledParent(t *testing.T) {
	needServers(t)
	p := startParent(t, "servers", 3)

	t.Run("every socket is on loopback", func(t *testing.T) {
		for _, pid := range p.pids {
			sockets, err := exec.CommandContext(t.Context(), "lsof", "-a", "-p", pid, "-i", "-n", "-P", "-F", "n").Output()
			if errors.Is(err, exec.ErrNotFound) {
				t.Skip("needs lsof")
			}
			must(t, err) // lsof fails if it finds no socket
			for line := range strings.Lines(string(sockets)) {
				ends, isSocket := strings.CutPrefix(line, "n")
				for end := range strings.SplitSeq(ends, "->") {
					if isSocket && !strings.HasPrefix(end, "127.0.0.1:") && !strings.HasPrefix(end, "[::1]:") {
						t.Errorf("process %s has the socket %s", pid, ends)
					}
				}
			}
		}
	})

	must(t, p.process.Kill())
	p.wantNothingLeft(t)
}
