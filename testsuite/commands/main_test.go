// Package commands tests each command through the real binary.
package commands

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestMain(m *testing.M) { rig.Main(m, 10) }

// The exit codes, as the manual gives them.
const (
	exitError    = 1
	exitChanges  = 2
	exitFailed   = 3
	exitTimedOut = 4
)

// markup is text that a terminal, a browser or a Markdown renderer would act on.
const markup = "**bold** <b>x</b> \x1b[31mred\x1b]0;title\a \u009b2J"

// shell runs aksflow as one user would.
type shell struct {
	t       *testing.T
	environ []string
	stdin   string
}

func shellIn(t *testing.T, e *rig.Env) shell { return shell{t: t, environ: e.Environ()} }

func (s shell) with(variables ...string) shell {
	s.environ = slices.Concat(s.environ, variables)
	return s
}

func (s shell) withoutTemporal() shell { return s.with("TEMPORAL_ADDRESS=127.0.0.1:1") }

func (s shell) piping(stdin string) shell {
	s.stdin = stdin
	return s
}

// result is what a command printed.
type result struct {
	t              *testing.T
	stdout, stderr string
}

// run checks the exit code, and that no escape sequence went into a pipe.
func (s shell) run(code int, args ...string) result {
	s.t.Helper()
	cmd := rig.Command(s.t, append([]string{"TZ=UTC"}, s.environ...), args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(s.stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("aksflow %s ended with %v, want exit code %d:\n%s%s", strings.Join(args, " "), err, code, &stdout, &stderr)
	}
	if all := stdout.String() + stderr.String(); strings.ContainsAny(all, "\x1b\a\u009b") {
		s.t.Errorf("aksflow %s printed a control character: %q", strings.Join(args, " "), all)
	}
	return result{s.t, stdout.String(), stderr.String()}
}

func (r result) has(fragments ...string) {
	r.t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(r.stdout+r.stderr, fragment) {
			r.t.Errorf("the output lacks %q:\n%s%s", fragment, r.stdout, r.stderr)
		}
	}
}

func decode[T any](r result) (value T) {
	r.t.Helper()
	rig.Must(r.t, json.Unmarshal([]byte(r.stdout), &value))
	return value
}

// varying is what differs from one run of a test to the next.
var varying = []struct {
	pattern *regexp.Regexp
	as      string
}{
	{regexp.MustCompile(`\b(c|cc|shop)-\d{5}\b`), "$1-NNNNN"},
	{regexp.MustCompile(`\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`), "UUID"},
	{regexp.MustCompile(`\b[0-9a-f]{16}\b`), "HASH"},
	{regexp.MustCompile(`127\.0\.0\.1:\d+`), "HOST"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?`), "TIME"},
	{regexp.MustCompile(`\b(for|in|after) (\d+[ms])+\b`), "$1 DURATION"},
	{regexp.MustCompile(`-p '[^']*'`), "-p PATCH"},
	{regexp.MustCompile(`\bv1\.\d+\.\d+\S*`), "VERSION"},
}

// golden compares the output with testdata/NAME.golden.
func (r result) golden(name string) {
	r.t.Helper()
	got := r.stdout
	if r.stderr != "" {
		got += "-- stderr --\n" + r.stderr
	}
	for _, v := range varying {
		got = v.pattern.ReplaceAllString(got, v.as)
	}
	path := filepath.Join("testdata", name+".golden")
	if *update {
		rig.Must(r.t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	rig.Must(r.t, err)
	if diff := cmp.Diff(string(want), got); diff != "" {
		r.t.Errorf("the output differs from %s (-want +got); -update rewrites it:\n%s", path, diff)
	}
}

// terminal is aksflow running on a pseudo-terminal.
type terminal struct {
	t     *testing.T
	cmd   *exec.Cmd
	keys  io.Writer
	ended chan struct{}

	mu     sync.Mutex
	screen strings.Builder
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

func (tty *terminal) Write(data []byte) (int, error) {
	tty.mu.Lock()
	defer tty.mu.Unlock()
	return tty.screen.Write(data)
}

func (tty *terminal) output() string {
	tty.mu.Lock()
	defer tty.mu.Unlock()
	return tty.screen.String()
}

func (tty *terminal) await(fragment string) {
	tty.t.Helper()
	rig.Eventually(tty.t, func() error {
		output := tty.output()
		return rig.Unless(strings.Contains(output, fragment), "the terminal lacks %q: %q", fragment, output[max(len(output)-2000, 0):])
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
		tty.t.Fatalf("aksflow ended with %v, want exit code %d: %q", tty.cmd.ProcessState, code, tty.output())
	}
}

func expectExit(t *testing.T, p *rig.Process, code int) result {
	t.Helper()
	if got := p.Wait(); got != code {
		t.Fatalf("the exit code is %d, want %d", got, code)
	}
	return result{t: t, stdout: p.Output()}
}

// label marks clusters as one test's, and returns the selector for them.
func label(t *testing.T, clusters ...*rig.Cluster) string {
	t.Helper()
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{"test":%q}}}`, clusters[0].Name))
	for _, c := range clusters {
		rig.Must(t, c.Env.Kube.Patch(t.Context(), c.Config().DeepCopy(), patch))
	}
	return "test=" + clusters[0].Name
}

func scale(pool string, count int64) func(*api.Spec) {
	return func(spec *api.Spec) { rig.Pool(spec, pool).Count = &count }
}

// failScaling leaves a cluster with an edit that Azure failed once.
func failScaling(c *rig.Cluster, message string) {
	c.Sub.Inject(emulator.Fault{Effect: emulator.FailOperation, Kind: emulator.PutPool, Times: 1, Code: "ScaleFailed", Message: message})
	c.Edit(scale("np2", 3))
	c.WaitFailure(api.OutcomeRefused, "ScaleFailed")
}

// threeSteps is an edit with a step of each risk.
func threeSteps(spec *api.Spec) {
	spec.Tags["note"], spec.KubernetesVersion = markup, "1.30.0"
	rig.DropPool(spec, "np2")
}
