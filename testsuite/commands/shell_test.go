package commands

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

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
		s.t.Fatalf("aksflow %s ended with %v, want exit code %d:\n%s%s",
			strings.Join(args, " "), err, code, &stdout, &stderr)
	}
	if all := stdout.String() + stderr.String(); strings.ContainsAny(all, "\x1b\a\u009b") {
		s.t.Errorf("aksflow %s printed a control character: %q", strings.Join(args, " "), all)
	}
	return result{s.t, stdout.String(), stderr.String()}
}

func (r result) has(fragments ...string) {
	r.t.Helper()
	rig.ExpectText(r.t, r.stdout+r.stderr, fragments...)
}

func decode[T any](r result) (value T) {
	r.t.Helper()
	rig.Must(r.t, json.Unmarshal([]byte(r.stdout), &value))
	return value
}

func expectExit(t *testing.T, p *rig.Process, code int) result {
	t.Helper()
	if got := p.Wait(); got != code {
		t.Fatalf("the exit code is %d, want %d", got, code)
	}
	return result{t: t, stdout: p.Output()}
}
