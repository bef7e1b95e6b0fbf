package simulation

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"testing/synctest"
	"time"
)

// scheduler lets the goroutines of a synctest bubble move one at a time, in an order that follows from a seed.
type scheduler struct {
	random  *rand.Rand
	arrival chan struct{}
	running sync.WaitGroup
	// queue is in the order of arrival.
	queue []waiter
	turns int

	mu       sync.Mutex
	arrived  []waiter
	finished bool
}

type waiter struct {
	// label orders those that arrive during one turn.
	label string
	turn  chan struct{}
}

func newScheduler(seed uint64) *scheduler {
	return &scheduler{random: rand.New(rand.NewPCG(seed, 1)), arrival: make(chan struct{}, 1)}
}

// await blocks until it is the caller's turn. The caller must hold no mutex, since synctest cannot see a wait for one.
func (s *scheduler) await(label string) {
	w := waiter{label, make(chan struct{})}
	s.mu.Lock()
	if s.finished {
		close(w.turn)
	}
	s.arrived = append(s.arrived, w)
	s.mu.Unlock()
	signal(s.arrival)
	<-w.turn
}

// run hands out turns until the time has passed, or stop says so.
func (s *scheduler) run(length time.Duration, stop func() bool) {
	end := time.Now().Add(length)
	for synctest.Wait(); time.Now().Before(end) && !stop(); synctest.Wait() {
		if s.admit() == 0 {
			s.idle(time.Until(end))
			continue
		}
		// Each turn has a time of its own, or timers would fire together, and in any order.
		<-time.After(time.Millisecond/2 + time.Duration(s.random.Int64N(int64(time.Millisecond))))
		synctest.Wait()
		i := s.random.IntN(len(s.queue))
		close(s.queue[i].turn)
		s.queue = slices.Delete(s.queue, i, i+1)
		s.turns++
	}
}

// admit queues the newcomers, and returns the length of the queue.
func (s *scheduler) admit() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	slices.SortStableFunc(s.arrived, func(a, b waiter) int { return cmp.Compare(a.label, b.label) })
	s.queue, s.arrived = append(s.queue, s.arrived...), nil
	return len(s.queue)
}

// idle lets the clock jump to the next thing that is due.
func (s *scheduler) idle(limit time.Duration) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-s.arrival:
	case <-timer.C:
	}
}

// finish lets everybody go, and waits for them. Their contexts must have ended.
func (s *scheduler) finish() {
	s.mu.Lock()
	s.finished = true
	for _, w := range slices.Concat(s.queue, s.arrived) {
		close(w.turn)
	}
	s.mu.Unlock()
	s.running.Wait()
}

// signal wakes whoever waits on a channel with room for one.
func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
