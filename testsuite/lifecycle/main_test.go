// Package lifecycle_test follows clusters from creation or import to deletion, as a user of
// Rancher would see them. Each scenario says whether it needs the operator on real servers.
package lifecycle_test

import (
	"flag"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

var singleSwitches = flag.Bool("switches", false,
	"run the scenarios that depend on the emulator's switches with each one alone, not with none and all")

func TestMain(m *testing.M) {
	rig.ManagementOnly = true
	rig.Main(m, 8)
}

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
	{"no echoed node image", func(s *emulator.Settings) { s.RefuseEchoedNodeImage = true }},
	{"stray errors in polls", func(s *emulator.Settings) { s.StrayPollError = true }},
	{"idle abort accepted", func(s *emulator.Settings) { s.AcceptIdleAbort = true }},
	{"stale snapshots accepted", func(s *emulator.Settings) { s.AcceptStaleSnapshot = true }},
	{"only signed operation URLs", func(s *emulator.Settings) { s.OnlySignedOperationURLs = true }},
	{"no echoes", func(s *emulator.Settings) { s.RefuseEchoes = true }},
	{"lagging view", func(s *emulator.Settings) { s.ClusterViewLag = 2 * operationTime }},
}

// scenario is given a cluster of which only the credential exists yet.
type scenario func(*testing.T, *cluster)

// azure is a way for the emulator to behave, and the Rancher that goes with it.
type azure struct {
	name     string
	settings emulator.Settings
	profile  rig.Profile
}

// azures returns every switch off and every switch on or, on request, each one
// alone. To cover more in the same time, they alternate between the forms of Rancher.
func azures() []azure {
	forms := []rig.Profile{rig.Rancher215, rig.Rancher214}
	none := emulator.Settings{OperationTime: operationTime}
	all := none
	var singles []azure
	for i, s := range switches {
		one := none
		s.set(&one)
		s.set(&all)
		singles = append(singles, azure{s.name, one, forms[i%len(forms)]})
	}
	if *singleSwitches {
		return singles
	}
	return []azure{{"switches off", none, forms[0]}, {"switches on", all, forms[1]}}
}

func (a azure) run(t *testing.T, place rig.Place, play scenario) {
	t.Helper()
	place.Run(t, a.profile, func(t *testing.T, e *rig.Env) { play(t, newCluster(t, e, a.settings)) })
}

// eachAzure runs a scenario with the switches in both positions. On servers, one of the two is a repeat.
func eachAzure(t *testing.T, place rig.Place, play scenario) {
	t.Helper()
	t.Parallel()
	turn := len(t.Name()) % 2 // Any rule will do that gives each position some scenarios.
	for position, a := range azures() {
		t.Run(a.name, func(t *testing.T) {
			if place == rig.OnServers && position != turn && !*singleSwitches {
				rig.SkipRepeat(t)
			}
			a.run(t, place, play)
		})
	}
}

// eachVariant is eachAzure for a scenario with several variants. On servers they take
// turns at the two positions, which halves the time; -switches runs every pairing.
func eachVariant[V any](t *testing.T, place rig.Place, variants map[string]V, play func(*testing.T, *cluster, V)) {
	t.Helper()
	t.Parallel()
	inTurn := (place == rig.OnServers || rig.Thorough()) && !*singleSwitches
	for i, name := range slices.Sorted(maps.Keys(variants)) {
		for position, a := range azures() {
			if !inTurn || position == i%2 {
				t.Run(name+", "+a.name, func(t *testing.T) {
					a.run(t, place, func(t *testing.T, c *cluster) { play(t, c, variants[name]) })
				})
			}
		}
	}
}

// origins names the values of cluster.imported.
var origins = map[string]bool{"provisioned": false, "imported": true}

// eachOrigin runs a scenario on a cluster that aksflow creates and on one that
// it imports. The scenario calls start, which does the one or the other.
func eachOrigin(t *testing.T, place rig.Place, play scenario) {
	t.Helper()
	eachVariant(t, place, origins, func(t *testing.T, c *cluster, imported bool) {
		c.imported = imported
		play(t, c)
	})
}

// oneAzure runs a scenario on which the switches have no bearing.
func oneAzure(t *testing.T, place rig.Place, profile rig.Profile, play scenario) {
	t.Helper()
	if *singleSwitches {
		t.Skip("does not depend on the switches")
	}
	azure{profile: profile}.run(t, place, play)
}
