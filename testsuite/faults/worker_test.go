package faults_test

import (
	"flag"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

var everyMoment = flag.Bool("every-moment", false, "kill the worker at every moment of every write, not at one of each")

// killed splits the writes between the two tests below. A thorough run gives each test all of them.
func killed(write int) bool { return write%2 == 0 }

func TestAnotherWorkerFinishesEveryWriteOfOneThatIsKilled(t *testing.T) {
	testHandover(t, rig.Plain, syscall.SIGKILL, func(write int) []moment {
		switch {
		case *everyMoment:
			return moments
		case killed(write) || rig.Thorough():
			return []moment{moments[(write+1)%len(moments)]}
		}
		return nil
	})
}

func TestAnotherWorkerFinishesEveryWriteOfOneThatShutsDown(t *testing.T) {
	testHandover(t, rig.Rancher215, syscall.SIGTERM, func(write int) []moment {
		if killed(write) && !rig.Thorough() {
			return nil
		}
		// A shutdown cuts every step short in the same way, so the writes take turns at the moments.
		return []moment{moments[write%len(moments)]}
	})
}

// A moment is a point of a write at which its worker can be kept waiting.
type moment struct {
	name   string
	effect emulator.Effect
}

var moments = []moment{
	{"before", emulator.BlockRequest}, {"during", emulator.BlockAnswer}, {"after", emulator.HoldOperation},
}

// handover is the end of one worker, as the clusters that it was busy with see it.
type handover struct {
	signalled, exited time.Time

	mu     sync.Mutex
	delays []time.Duration
}

// testHandover brings one cluster to each given moment of each write, and then ends their worker.
func testHandover(t *testing.T, profile rig.Profile, signal syscall.Signal, momentsOf func(write int) []moment) {
	t.Helper()
	s := newSite(t, profile)
	starter, first := s.starter(), s.worker()
	var h handover
	var parts []part
	for i, w := range everyWrite {
		for _, m := range momentsOf(i) {
			if m.effect != emulator.HoldOperation || !w.prerequisite() {
				parts = append(parts, part{m.name + " " + w.name, func(t *testing.T, meet func()) {
					h.interrupt(t, s.Env, w, m.effect, meet)
				}})
			}
		}
	}

	var second *rig.Process
	sideBySide(t, parts,
		func() {}, // A blocked request times out in the end, so none is sent until all are set up.
		func() {
			second = s.worker()
			h.signalled = time.Now()
			if code := first.Stop(signal); signal == syscall.SIGTERM && code != 0 {
				t.Errorf("the worker exited with %d, want 0", code)
			}
			h.exited = time.Now()
		})
	s.shutDown(starter, second)

	if slices.Sort(h.delays); len(h.delays) > 0 {
		t.Logf("%d clusters were taken over: the first after %s, half after %s and the last after %s",
			len(h.delays), h.delays[0], h.delays[len(h.delays)/2], h.delays[len(h.delays)-1])
	}
}

func (h *handover) interrupt(t *testing.T, env *rig.Env, w write, effect emulator.Effect, meet func()) {
	t.Helper()
	c := w.setUp(t, env)
	meet()

	// At every moment the operation is held too, so that the step cannot end early.
	hold := w.hold(c)
	fault := hold
	if effect != emulator.HoldOperation {
		fault = c.Sub.Inject(emulator.Fault{Effect: effect, Kind: w.kind, Pool: w.pool})
	}
	w.ask(c)
	c.WaitHit(fault)
	if effect == emulator.HoldOperation {
		waitLook(t, c, time.Now()) // The worker has its answer.
	}
	meet()

	if effect == emulator.HoldOperation {
		waitLook(t, c, h.exited) // The next worker finds the operation running.
	}
	fault.Remove()
	hold.Remove()
	w.expectDone(t, c)

	// A worker's first request in a subscription is for a token.
	if login, ok := firstRequest(c, emulator.Token, h.signalled); ok {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.delays = append(h.delays, login.Sub(h.signalled).Round(100*time.Millisecond))
	}
}
