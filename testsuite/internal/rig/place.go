package rig

import (
	"flag"
	"testing"
	"testing/synctest"

	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

var onServers = flag.Bool("on-servers", false, "run only the tests that need no server, and run them on servers")

// A Place marks a test as parallel, and runs it with an operator.
type Place func(t *testing.T, p Profile, test func(*testing.T, *Env))

// OnServers is the place for a test of what only the servers can show. It has the [Shared] sandbox.
func OnServers(t *testing.T, p Profile, test func(*testing.T, *Env)) {
	t.Helper()
	test(t, Shared(t, p))
}

// InProcess is the place for a test of the rules. Its Env has only the Azure emulator, and
// its clock is synctest's. Under -on-servers the test gets the profile's sandbox instead.
func InProcess(t *testing.T, p Profile, test func(*testing.T, *Env)) {
	t.Helper()
	if *onServers {
		test(t, enter(t, p))
		return
	}
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		test(t, &Env{Sandbox: &sandbox.Sandbox{Azure: emulator.New()}, watch: newConfigWatch(), inProcess: true})
	})
}
