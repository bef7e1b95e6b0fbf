package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rollout/driver"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/starter"
)

const (
	namespace  = standin.ConfigNamespace
	group      = "shop"
	credential = "cc-shop"
	// operationTime is short, since each look at a running operation costs CPU time.
	operationTime = 3 * time.Second
	// maxTurns is several times what the busiest story of [minEvents] takes.
	maxTurns = 50_000
)

// The oracle's rules.
const (
	ruleAsked      = "every write is asked for"
	ruleHeld       = "only what was shown and allowed runs"
	ruleDrains     = "a request drains a pool once"
	ruleHarm       = "nothing is lost or exposed"
	ruleTruth      = "what is said is true"
	ruleRecovery   = "a cluster settles, or says what to do"
	ruleNoPanicked = "nothing panics"
)

// Result is what came of a story.
type Result struct {
	// Rule is the first that was broken, or empty, and Fault says how.
	Rule, Fault string
	// Log has each event, run and write, and Journal every request that Azure has got.
	Log     []string
	Journal []emulator.Entry
}

// world is everything in one story. A goroutine may use it during its turn, or while it holds mu.
type world struct {
	*scheduler
	story Story
	ctx   context.Context
	tally Tally

	mu           sync.Mutex
	result       Result
	objects      *objects
	azure        *emulator.Server
	subscription *emulator.Subscription
	faults       []*emulator.Injection
	// image is the latest node image, and versions are those that Azure offers.
	image    string
	versions []emulator.Version

	defaults policy.Defaults
	worker   *worker
	starter  *starter.Direct
	// person has the commands.
	person   driver.Store
	clusters []*cluster
	rollouts []*rollOut
	// declared is nil until the story has a Standard.
	declared *declared
	// questions are those that commands have asked, and that nobody has answered yet.
	questions []func()
}

// Play plays a story, and counts what has happened in it. Only one can be played at a time in a process.
func Play(t *testing.T, story Story, tally Tally) (result Result) {
	t.Helper()
	uuid.SetRand(&idSource{random: rand.NewChaCha8([32]byte(fmt.Appendf(nil, "%032d", story.Seed)))})
	defer uuid.SetRand(nil)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(log.IntoContext(t.Context(), logr.Discard()))
		w := newWorld(ctx, story, tally)
		w.guarded("the story", w.play)
		result = w.result
		result.Journal = w.subscription.Journal()
		cancel()
		w.finish()
	})
	return result
}

type idSource struct {
	mu     sync.Mutex
	random *rand.ChaCha8
}

func (s *idSource) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.random.Read(p)
}

func newWorld(ctx context.Context, story Story, tally Tally) *world {
	w := &world{
		scheduler: newScheduler(story.Seed), story: story, ctx: ctx, tally: tally,
		objects: &objects{byKey: map[objectKey]client.Object{}}, azure: emulator.New(),
		defaults: policy.Defaults{}, image: nodeImage(0), versions: emulator.DefaultVersions(),
	}
	w.subscription = w.azure.AddSubscription(emulator.Settings{OperationTime: operationTime, LatestNodeImage: w.image})
	w.objects.put(sandbox.Credential(credential, w.subscription))
	w.person = driver.Store{Editor: edit.New(w.newProcess("person", nil).reader)}
	w.startWorker()
	w.startStarter()
	return w
}

func (w *world) play() {
	for _, e := range w.story.Events {
		if w.broken() {
			return
		}
		w.happen(e)
		w.pass(e.Then)
	}
	w.recover()
	w.catchUp()
}

func (w *world) happen(e Event) {
	k, c := kindNamed(e.Kind), w.cluster(e.Cluster)
	switch {
	case k.weight == 0 && c == nil:
		c = w.newCluster(e.Cluster)
	case k.weight == 0, c == nil:
		return
	}
	w.logf("EVENT %s", e)
	w.forgetShown()
	if k.do(c, e.Words) {
		w.tally[countOf(events, e.Kind)]++
	}
	w.wakeRollouts()
}

// pass lets time go by, and then judges what aksflow says.
func (w *world) pass(length time.Duration) {
	w.run(length, func() bool { return w.broken() })
	for _, c := range w.clusters {
		c.checkSettled()
	}
}

// perform has a person do something that takes time, while all else goes on.
func (w *world) perform(act func()) {
	var done bool
	w.spawn("a person", func() {
		defer func() {
			done = true
			signal(w.arrival)
		}()
		w.await("a person")
		act()
	})
	w.run(time.Hour, func() bool { return done || w.broken() })
}

func (w *world) spawn(name string, work func()) { w.running.Go(func() { w.guarded(name, work) }) }

func (w *world) guarded(name string, work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			w.breaks(ruleNoPanicked, "%s: %v\n%s", name, cause, debug.Stack())
		}
	}()
	work()
}

// follow calls look after each wake, and after the time that it returns.
func (w *world) follow(name string, wake chan struct{}, look func(context.Context) time.Duration) {
	w.spawn(name, func() {
		for after := time.Duration(0); ; {
			var due <-chan time.Time
			if after > 0 {
				due = time.After(after)
			}
			select {
			case <-wake:
			case <-due:
			case <-w.ctx.Done():
			}
			w.await(name)
			if w.ctx.Err() != nil {
				return
			}
			select {
			case <-wake:
			default:
			}
			after = look(w.ctx)
		}
	})
}

// store keeps a new version of an object, and tells whoever watches it. By is nil unless aksflow has written it.
func (w *world) store(ctx context.Context, by *process, next client.Object) {
	old := w.objects.byKey[keyOf(next)]
	config, isConfig := next.(*api.AKSClusterConfig)
	if isConfig && old != nil && !sameSpec(config.Spec, old.(*api.AKSClusterConfig).Spec) {
		config.Generation++
	}
	w.objects.put(next)
	byRun := by != nil && ctx.Value(activityKey{}) != nil
	switch next := next.(type) {
	case *api.AKSClusterConfig:
		w.starter.SeeConfig(next)
		c := w.cluster(next.Name)
		before, _ := old.(*api.AKSClusterConfig)
		c.afterWrite(ctx)
		if w.story.Rancher && (before == nil || before.Status.Phase != next.Status.Phase) {
			signal(c.rancherWake)
		}
		if !byRun { // The starter looks when the run has ended.
			signal(c.starterWake)
		}
	case *management:
		c := w.cluster(next.Name)
		c.afterWrite(ctx)
		before, _ := old.(*management)
		if differ(before, next) && w.showStarter(next) && !byRun {
			signal(c.starterWake)
		}
		signal(c.rancherWake)
	case *v1alpha1.Rollout:
		before, _ := old.(*v1alpha1.Rollout)
		if before == nil && next.Spec.Standard != nil {
			w.noteStarted(next)
		} else {
			w.afterRolloutWrite(by, before, next)
		}
	}
}

func (w *world) broken() bool {
	if w.turns > maxTurns*max(len(w.story.Events)/minEvents, 1) {
		w.breaks(ruleRecovery, "aksflow never comes to rest")
	}
	return w.result.Rule != ""
}

// breaks notes the first fault of the story.
func (w *world) breaks(rule, format string, args ...any) {
	if w.result.Rule == "" {
		w.result.Rule, w.result.Fault = rule, fmt.Sprintf(format, args...)
		w.logf("FAULT %s", w.result.Fault)
	}
}

func (w *world) logf(format string, args ...any) {
	w.result.Log = append(w.result.Log, time.Now().UTC().Format("Jan 2 15:04:05.000 ")+fmt.Sprintf(format, args...))
}
