package faults_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

var (
	soakDuration = flag.Duration("soak.duration", 15*time.Second, "how long the soak makes mischief")
	soakClusters = flag.Uint64("soak.clusters", 6, "how many clusters the soak has")
	soakSeed     = flag.Uint64("soak.seed", 1, "the seed of the soak's choices")
)

const soakWorkers = 3

// The seed fixes what is done to each cluster and to the processes, and in which
// order. How those interleave is up to the machine.
func TestSoakEndsWithEverySpecMetAndNothingForeignRemoved(t *testing.T) {
	s := newFragileSite(t, rig.Rancher215, newDatabase(t))
	// Not through t.Log, which would keep it back until the end, or for good.
	fmt.Printf("soak: -soak.seed %d -soak.duration %s\n", *soakSeed, *soakDuration)
	v := &vandal{site: s, random: rand.New(rand.NewPCG(*soakSeed, 0)), runningStarter: s.starter()}
	for i := range v.workers {
		v.workers[i] = v.newWorker()
	}

	mischief, calm := context.WithCancel(t.Context())
	parts := []part{{"rollouts", func(t *testing.T, meet func()) { rollOutAgainAndAgain(mischief, t, s.Env, meet) }}}
	for i := range *soakClusters {
		parts = append(parts, part{fmt.Sprint("cluster ", i+1), func(t *testing.T, meet func()) {
			o := newOwner(t, s.Env, rand.New(rand.NewPCG(*soakSeed, i+1)))
			meet()
			o.meddle(mischief)
			o.expectAllMet()
		}})
	}
	var owners sync.WaitGroup
	created := make(chan struct{})
	owners.Go(func() { sideBySide(t, parts, func() { close(created) }) })
	func() {
		defer owners.Wait()
		defer calm()
		<-created
		v.rampage(*soakDuration)
	}()
	s.shutDown(append(v.workers[:], v.runningStarter)...)
}

// vandal attacks what all clusters share: the processes and their servers.
type vandal struct {
	*site
	random         *rand.Rand
	runningStarter *rig.Process
	workers        [soakWorkers]*rig.Process
}

// rampage goes through its acts in random order, again and again until the time
// is up. However slow the machine, it commits each at least once.
func (v *vandal) rampage(duration time.Duration) {
	acts := []struct {
		name   string
		commit func()
	}{
		{"kill a worker", func() { v.replaceWorker(func(p *rig.Process) { p.Stop(syscall.SIGKILL) }) }},
		{"shut a worker down", func() { v.replaceWorker(func(p *rig.Process) { v.shutDown(p) }) }},
		{"kill the starter", func() {
			v.runningStarter.Stop(syscall.SIGKILL)
			v.runningStarter = v.starter()
		}},
		{"restart Temporal", func() {
			v.killTemporal()
			v.restartTemporal()
		}},
		{"wipe Temporal", func() {
			v.killTemporal()
			v.replaceTemporal()
		}},
		{"cut off Kubernetes", func() {
			v.toKubernetes.cut()
			<-upTo(v.random, 4*time.Second)
			v.toKubernetes.mend()
		}},
	}
	// A long soak is calmer, so that more edits settle in it and are judged.
	lull := min(duration/time.Duration(len(acts)), 20*time.Second)
	for start, round := time.Now(), 0; round == 0 || time.Since(start) < duration; round++ {
		for _, i := range v.random.Perm(len(acts)) {
			if <-upTo(v.random, lull); round > 0 && time.Since(start) > duration {
				return
			}
			v.t.Logf("%s: %s", time.Now().Format(time.TimeOnly), acts[i].name)
			acts[i].commit()
		}
	}
}

func (v *vandal) newWorker() *rig.Process { return v.worker("--default-rotation", "allow") }

func (v *vandal) replaceWorker(end func(*rig.Process)) {
	i := v.random.IntN(len(v.workers))
	end(v.workers[i])
	v.workers[i] = v.newWorker()
}

// upTo paces the mischief. No check depends on it.
func upTo(random *rand.Rand, limit time.Duration) <-chan time.Time {
	return time.After(time.Duration(random.Float64() * float64(limit)))
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }
