package faults_test

import (
	"flag"
	"slices"
	"syscall"
	"testing"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

var previous = flag.String("previous", "",
	"the aksflow `binary` of an earlier release, whose runs this one must finish")

func TestEveryWriteThatAnEarlierReleaseBeganIsFinished(t *testing.T) {
	if *previous == "" {
		t.Skip("needs -previous")
	}
	s := newSite(t, rig.Rancher215)
	cmd := rig.Command(t, s.environ, "run")
	cmd.Path = *previous
	earlier := rig.Start(t, cmd)

	var parts []part
	for _, w := range everyWrite {
		if slices.Contains(w.writes, "PutRule") || w.kind == emulator.UpgradeNodeImage || w.kind == emulator.StopCluster {
			continue // The first release turned monitoring on with other writes, and lacked those two.
		}
		parts = append(parts, part{w.name, func(t *testing.T, meet func()) {
			c := w.setUp(t, s.Env)
			held := w.hold(c)
			w.ask(c)
			c.WaitHit(held)
			meet()
			held.Remove()
			w.expectDone(t, c)
		}})
	}
	sideBySide(t, parts, func() {
		earlier.Stop(syscall.SIGTERM)
		rig.Spawn(t, s.environ, "run")
	})
}
