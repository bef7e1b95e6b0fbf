package devserver

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"k8s.io/apimachinery/pkg/util/wait"
)

var (
	//go:embed keeper.sh
	keeperScript string
	//go:embed launcher.sh
	launcherScript []byte
)

// A keeper ties programs and a temporary folder to the life of this process.
//
// The Temporal SDK and envtest build their own commands, and macOS has no
// parent-death signal. So the libraries are given a launcher script in place of
// each program. It reads a named pipe, the lifeline, whose only writer is this
// process. The kernel closes that even when we are killed: every launcher then
// kills its program, and one more shell removes the folder.
type keeper struct {
	dir      string
	log      *os.File // for the programs' output
	lifeline *os.File
	removed  chan error
}

func startKeeper() (*keeper, error) {
	dir, err := os.MkdirTemp("", "aksflow-sandbox-")
	if err != nil {
		return nil, err
	}
	k := &keeper{dir: dir, removed: make(chan error, 1)}
	if err := k.start(); err != nil {
		_, _ = k.log.Close(), k.lifeline.Close() // Either may be nil.
		return nil, errors.Join(fmt.Errorf("prepare %s: %w", dir, err), os.RemoveAll(dir))
	}
	return k, nil
}

func (k *keeper) start() (err error) {
	k.log, err = os.Create(k.path("output.log"))
	if err != nil {
		return err
	}
	if err := syscall.Mkfifo(k.path("lifeline"), 0o600); err != nil {
		return err
	}
	// Write-only would block until there is a reader.
	k.lifeline, err = os.OpenFile(k.path("lifeline"), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	reader, err := os.Open(k.path("lifeline"))
	if err != nil {
		return err
	}
	defer reader.Close()

	//nolint:noctx // It must outlive every context.
	shell := exec.Command("/bin/sh", "-c", keeperScript, "aksflow-keeper", k.dir)
	shell.Stdin = reader
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := shell.Start(); err != nil {
		return err
	}
	// This also keeps the lifeline from the garbage collector, which would close it.
	go func() {
		k.removed <- shell.Wait()
		runtime.KeepAlive(k)
	}()
	return nil
}

func (k *keeper) path(name string) string {
	return filepath.Join(k.dir, name)
}

// launcher returns a command that runs program in the keeper's care.
// SIGTERM to that command kills the program at once.
func (k *keeper) launcher(name, program string) (string, error) {
	path := k.path(name)
	if err := os.Symlink(program, path+".program"); err != nil {
		return "", err
	}
	// A fork elsewhere in this process would inherit the open file, and Linux
	// refuses to execute a file that is open for writing.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return path, os.WriteFile(path, launcherScript, 0o700)
}

// find returns a launcher for the program that Find gives.
func (k *keeper) find(ctx context.Context, name string, progress io.Writer) (string, error) {
	program, err := Find(ctx, name, progress)
	if err != nil {
		return "", err
	}
	return k.launcher(name, program)
}

// whileRunning returns a context that is cancelled once the named program has ended.
func (k *keeper) whileRunning(ctx context.Context, name string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		_ = wait.PollUntilContextCancel(ctx, pollInterval, false, func(context.Context) (bool, error) {
			_, err := os.Stat(k.path(name + ".ended"))
			return err == nil, nil
		})
		cancel(fmt.Errorf("%s exited", name))
	}()
	return ctx, func() { cancel(nil) }
}

// explain adds the programs' last words to err, since the log is about to go.
func (k *keeper) explain(err error) error {
	const lastLines = 10
	output, _ := os.ReadFile(k.log.Name())
	if len(output) == 0 {
		return err
	}
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return fmt.Errorf("%w; its output ends:\n%s", err, strings.Join(lines[max(0, len(lines)-lastLines):], "\n"))
}

// stop has whatever still runs killed, and waits until the folder is removed.
func (k *keeper) stop() error {
	if err := errors.Join(k.lifeline.Close(), <-k.removed, k.log.Close()); err != nil {
		return fmt.Errorf("clean up %s: %w", k.dir, err)
	}
	return nil
}
