package rig

import (
	"os"
	"testing"
	"testing/synctest"

	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// Thorough reports whether THOROUGH is set, as it is in CI. Every scenario then runs on servers, in every setting.
func Thorough() bool { return os.Getenv("THOROUGH") != "" && !testing.Short() }

// SkipRepeat skips a test that only repeats another in a second setting, unless the run is [Thorough].
func SkipRepeat(t *testing.T) {
	t.Helper()
	if !Thorough() {
		t.Skip("repeats a scenario in a second setting, which THOROUGH=1 asks for")
	}
}

// A Place is where a test gets its operator.
type Place int

const (
	// InProcess is for a test of the rules. Its Env has only the Azure emulator, and its clock is synctest's.
	InProcess Place = iota
	// OnServers is for a test of what only the servers can show. It has the [Shared] sandbox.
	OnServers
)

// Run marks a test as parallel, and runs it. The profile counts only on servers.
func (p Place) Run(t *testing.T, profile Profile, test func(*testing.T, *Env)) {
	t.Helper()
	if p == OnServers || Thorough() {
		test(t, Shared(t, profile))
		return
	}
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		test(t, &Env{Sandbox: &sandbox.Sandbox{Azure: emulator.New()}, watch: newConfigWatch(), inProcess: true})
	})
}

var forms = []Profile{Rancher214, Rancher215}

// EachRancher runs a test against both forms of Rancher.
func EachRancher(t *testing.T, test func(*testing.T, *Env)) {
	t.Helper()
	eachForm(t, "", test)
}

// RancherInTurn is [EachRancher] for the nth variant of a scenario. The variants take
// turns at the forms of Rancher, and the other form is a repeat.
func RancherInTurn(t *testing.T, n int, test func(*testing.T, *Env)) {
	t.Helper()
	eachForm(t, forms[(n+1)%len(forms)], test)
}

func eachForm(t *testing.T, repeat Profile, test func(*testing.T, *Env)) {
	t.Helper()
	t.Parallel()
	for _, p := range forms {
		t.Run(string(p), func(t *testing.T) {
			if p == repeat {
				SkipRepeat(t)
			}
			OnServers.Run(t, p, test)
		})
	}
}
