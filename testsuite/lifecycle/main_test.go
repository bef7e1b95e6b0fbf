// Package lifecycle_test follows clusters from creation or import to deletion,
// through the real operator, as a user of Rancher would see them.
package lifecycle_test

import (
	"flag"
	"testing"
	"time"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

var singleSwitches = flag.Bool("switches", false, "run the scenarios that write to Azure with each of the emulator's switches alone, not with none and all")

func TestMain(m *testing.M) { rig.Main(m) }

// operationTime outlasts a poll, or no switch about running operations would show.
const operationTime = 200 * time.Millisecond

// switches are the points on which Azure does not document its behaviour.
var switches = []struct {
	name string
	set  func(*emulator.Settings)
}{
	{"no eTags", func(s *emulator.Settings) { s.OmitETags = true }},
	{"cluster updates with pools", func(s *emulator.Settings) { s.ClusterUpdatesWithPools = true }},
	{"slow tags", func(s *emulator.Settings) { s.AsyncTags = true }},
	{"autoscaled count ignored", func(s *emulator.Settings) { s.IgnoreAutoscaledCount = true }},
	{"no pool edits in cluster", func(s *emulator.Settings) { s.RefusePoolEditsInCluster = true }},
	{"version switches at end", func(s *emulator.Settings) { s.VersionSwitchesAtEnd = true }},
	{"no pool version jumps", func(s *emulator.Settings) { s.RefusePoolVersionJumps = true }},
	{"operations forgotten", func(s *emulator.Settings) { s.ForgetOperations = true }},
	{"lagging view", func(s *emulator.Settings) { s.ClusterViewLag = 2 * operationTime }},
}

// scenario is given a cluster of which only the credential exists yet.
type scenario func(*testing.T, *cluster)

// eachAzure runs a scenario with every switch off and with every switch on. To
// cover more for the same time, the runs alternate between the forms of Rancher.
func eachAzure(t *testing.T, play scenario) {
	t.Helper()
	t.Parallel()
	forms := []rig.Profile{rig.Rancher215, rig.Rancher214}
	run := func(name string, form int, settings emulator.Settings) {
		t.Run(name, func(t *testing.T) {
			play(t, newCluster(t, rig.Shared(t, forms[form%len(forms)]), settings))
		})
	}
	none := emulator.Settings{OperationTime: operationTime}
	all := none
	for i, s := range switches {
		s.set(&all)
		if *singleSwitches {
			one := none
			s.set(&one)
			run(s.name, i, one)
		}
	}
	if !*singleSwitches {
		run("switches off", 0, none)
		run("switches on", 1, all)
	}
}

// eachOrigin is eachAzure for a cluster that aksflow creates and for one that it
// imports. The scenario calls start, which does the one or the other.
func eachOrigin(t *testing.T, play scenario) {
	t.Helper()
	t.Parallel()
	t.Run("provisioned", func(t *testing.T) { eachAzure(t, play) })
	t.Run("imported", func(t *testing.T) {
		eachAzure(t, func(t *testing.T, c *cluster) {
			c.imported = true
			play(t, c)
		})
	})
}

// oneAzure returns the cluster for a scenario on which the switches have no bearing.
func oneAzure(t *testing.T, profile rig.Profile) *cluster {
	t.Helper()
	if *singleSwitches {
		t.Skip("does not depend on the switches")
	}
	return newCluster(t, rig.Shared(t, profile), emulator.Settings{})
}
