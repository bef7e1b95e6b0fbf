// Package rig is what the end-to-end tests stand on: sandboxes with the operator
// running in them, and clusters to edit and wait for.
package rig

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

var (
	// patience only turns a hang into a failure, so it is far above what a loaded machine needs.
	patience = flag.Duration("patience", 5*time.Minute, "how long a test waits for anything")
	verbose  = flag.Bool("operator-log", false, "print the log of the in-process operator")

	atExitMu sync.Mutex
	atExit   []func()
)

// Main is the TestMain of a package that uses the rig. Its tests mostly wait, so
// more than one per core can run; too many, and their polling starves their work.
// The command line may override parallel.
func Main(m *testing.M, parallel int) {
	if err := flag.Set("test.parallel", strconv.Itoa(parallel)); err != nil {
		panic(err)
	}
	// Where many programs share a few cores, a thread for each core costs more than it gains, and memory is cheaper.
	if parallel > 1 && runtime.NumCPU() <= 4 {
		if err := errors.Join(os.Setenv("GOMAXPROCS", "1"), os.Setenv("GOGC", "400")); err != nil {
			panic(err)
		}
	}
	flag.Parse()
	debug.SetGCPercent(400) // Cores are what the suite is short of.
	logger := logr.Discard()
	if *verbose {
		logger = logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil))
	}
	log.SetLogger(logger)
	klog.SetLogger(logr.Discard())
	m.Run()
	for _, f := range slices.Backward(atExit) {
		f()
	}
}

// onExit has something stopped once the package's tests have ended.
func onExit(what string, stop func() error) {
	atExitMu.Lock()
	defer atExitMu.Unlock()
	atExit = append(atExit, func() {
		if err := stop(); err != nil {
			fmt.Fprintf(os.Stderr, "stopping %s: %v\n", what, err)
		}
	})
}

// NeedServers skips the test under -short.
func NeedServers(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Temporal and Kubernetes servers")
	}
}

// Eventually waits until check returns nil, and otherwise fails with its last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	eventually(t.Context(), t, func(context.Context) error { return check() })
}

func eventually(ctx context.Context, t testing.TB, check func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(ctx, *patience)
	defer cancel()
	for {
		start := time.Now()
		err := check(ctx)
		if err == nil {
			return
		}
		select {
		case <-ctx.Done():
			t.Fatalf("gave up waiting: %v", err)
		// A check that asks a server is repeated less often, the busier that is.
		case <-time.After(25*time.Millisecond + min(20*time.Since(start), time.Second)):
		}
	}
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Unless returns an error if a condition does not hold, for use with [Eventually].
func Unless(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}
