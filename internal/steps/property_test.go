package steps_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// The default run has a fixed seed. To explore:
//
//	go test ./internal/steps -run AnyValidEdit -rapid.checks 10000
func TestAnyValidEditLandsAndHarmsNothingElse(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			l := newLife(t)
			l.update(true)
			for range rapid.IntRange(1, 6).Draw(t, "edits") {
				if l.settled {
					l.meddle()
				}
				l.care()
				l.edit()
				l.update(true)
			}
			l.update(false)
		})
	})
}

// life is one cluster's life. It drives the planner and the client as the
// workflow and its activities do.
type life struct {
	*cloud
	*oracle
	t        *rapid.T
	settings emulator.Settings

	spec        api.Spec
	annotations map[string]string
	settled     bool
	// provenance is set while the spec is Rancher's copy of Azure.
	provenance *api.Provenance
	// away says that nobody approves what waits for a person.
	away bool
	// image is one that has been asked for, until a spec settles.
	image string
	// stuck says that a deletion has failed, after which Azure takes nothing else for that pool.
	stuck bool

	mu     sync.Mutex
	record api.Record
	// mishap befalls the write that takes countdown to zero.
	mishap    mishap
	countdown int
	kill      context.CancelFunc
}

type mishap string

const (
	none       mishap = "none"
	superseded mishap = "superseded"
	killed     mishap = "killed"
	failed     mishap = "failed"
)

func newLife(t *rapid.T) *life {
	l := &life{t: t, settings: drawSettings(t), annotations: map[string]string{api.AnnotationRotation: "allow"}}
	l.cloud = newCloud(t, l.settings, azure.Options{Unlimited: true})
	l.oracle = newOracle(l.cloud)
	l.intercept = func(r *http.Request) (*http.Response, error) {
		resp, err := server.RoundTrip(r)
		if r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/token") {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.watch()
			if l.mishap == killed && l.countdown <= 0 {
				l.kill()
			}
		}
		return resp, err
	}
	l.begin()
	return l
}

// update works on the spec until it settles or, if it may go wrong, until it is held or interrupted.
func (l *life) update(mayGoWrong bool) {
	l.t.Logf("spec: %s", must(json.Marshal(l.spec)))
	l.settled, l.mishap = false, none
	l.expect(l.spec)
	if mayGoWrong {
		if !l.passHolds() {
			return
		}
		l.mishap = pick(l.t, "mishap", none, none, superseded, superseded, killed, failed)
		l.countdown = rapid.IntRange(1, 6).Draw(l.t, "at write")
	}
	hold, err := l.run()
	if hold != nil && !mayGoWrong {
		l.annotations[api.AnnotationApprove] = hold.Hash + policy.NowSuffix
		hold, err = l.run()
	}
	if err != nil && l.mishap != none && l.countdown <= 0 && (l.stuck || chance(l.t, "retry", 1, 3)) {
		// An approval that was given has to last.
		l.mishap, l.stuck, l.atRest = none, false, false
		hold, err = l.run()
	}
	switch {
	case hold != nil:
		l.t.Fatalf("still held: %s", hold.Progress(name).Message(name))
	case err != nil && (l.mishap == none || l.countdown > 0):
		l.t.Fatalf("the run failed: %v", err)
	}
}

// passHolds runs under a random hold, and reports whether that was then lifted.
func (l *life) passHolds() bool {
	for _, control := range []string{api.AnnotationPaused, api.AnnotationApproval, api.AnnotationWindow} {
		delete(l.annotations, control)
	}
	if l.record.Approval.Value != "" {
		delete(l.annotations, api.AnnotationApprove) // One from a settled update stays, and must not count.
	}
	control := pick(l.t, "hold", "", "", api.AnnotationApproval, api.AnnotationWindow, api.AnnotationPaused)
	if l.spec.Imported && l.record.Settled == nil {
		control = api.AnnotationApproval
	}
	if control == "" {
		return true
	}
	l.annotations[control] = map[string]string{
		api.AnnotationApproval: "required", api.AnnotationWindow: "0 0 1 12 * for 1h in UTC", api.AnnotationPaused: "true",
	}[control]
	before, writes := l.cluster(), len(l.Writes())
	l.away = true
	hold, err := l.run()
	l.away = false
	succeeds(l.t, err)
	l.checkHeld(before, l.Writes()[writes:], control == api.AnnotationPaused)
	lift := hold != nil && chance(l.t, "lift", 3, 4)
	if lift && control != api.AnnotationPaused {
		l.annotations[api.AnnotationApprove] = hold.Hash + policy.NowSuffix
	}
	if !lift {
		delete(l.annotations, api.AnnotationWindow)
	}
	delete(l.annotations, api.AnnotationPaused)
	return lift
}

// run plans and applies until nothing may start.
func (l *life) run() (*plan.Hold, error) {
	var ctx context.Context
	ctx, l.kill = context.WithTimeout(l.t.Context(), 3*time.Hour)
	defer l.kill()
	defer l.checkWrites(l.settings.ClusterViewLag > 0)
	// A second plan has work only if the first was made on a cluster in motion.
	for rounds := 0; ; rounds++ {
		p := l.plan()
		switch {
		case p.Empty():
			record.Settle(&l.record, *l.spec.DeepCopy(), plan.Listed(l.spec), "")
			l.settled = true
			l.checkSettled()
			l.checkImages()
			return nil, nil
		case len(p.Stages) == 0 && p.Hold.Halted:
			record.Retry(&l.record) // A failed drain waits for a person.
			rounds = -1
		case len(p.Stages) == 0 && p.Hold.Why != nil && !l.away:
			l.annotations[api.AnnotationApprove] = p.Hold.Hash + policy.NowSuffix
			rounds = -1
		case len(p.Stages) == 0:
			return p.Hold, nil
		case p.Stages[0][0].Kind.SwitchesPower():
			rounds = -1 // The rest is planned afterwards.
		case rounds > 1 || rounds > 0 && l.atRest:
			l.t.Fatalf("planning again gave more to do")
		}
		// A step gives way to a new plan if what was in motion has ended otherwise than it seemed to.
		err := l.apply(ctx, p)
		if failed := failure.Of(err); failed != nil && failed.Outcome == api.OutcomeSuperseded && !l.atRest &&
			l.mishap != superseded {
			continue
		} else if err != nil {
			return nil, err
		}
	}
}

func (l *life) apply(ctx context.Context, p plan.Plan) error {
	for _, stage := range p.Stages {
		if err := together(stage, func(step plan.Step) error { return l.carryOut(ctx, &step) }); err != nil {
			l.t.Logf("interrupted: %v", err)
			return err
		}
	}
	return nil
}

func (l *life) plan() plan.Plan {
	var doubtful []string
	for _, write := range l.record.Pending {
		if write.Pool != "" {
			doubtful = append(doubtful, write.Pool)
		}
	}
	result, err := inputs.Make(l.t.Context(), l.client, plan.Input{
		Name: name, Spec: l.spec, Record: l.record, Policy: must(policy.Parse(l.annotations, nil)), ID: l.id,
		Provenance: l.provenance,
		Observed:   must(l.client.Observe(l.t.Context(), l.id, doubtful...)),
	}, nil)
	succeeds(l.t, err)
	p := result.Plan
	l.record = api.Record{}
	check(json.Unmarshal(must(json.Marshal(result.Record)), &l.record))
	for i, stage := range p.Stages {
		for _, step := range stage {
			l.t.Logf("  stage %d: %s (%s) %v", i+1, step.Action, step.Risk, step.Changes)
			theirs := slices.Contains(theirPools, step.Pool.Name) && !slices.Contains(names(l.spec), step.Pool.Name)
			if step.Kind == plan.DeletePool && theirs && l.annotations[api.AnnotationApprove] == "" {
				l.t.Fatalf("somebody else's pool is deleted without an approval")
			}
		}
	}
	if p.Hold != nil {
		l.t.Logf("  %s", p.Hold.Progress(name).Message(name))
	}
	// Steps reach their activities as JSON.
	var sent plan.Plan
	check(json.Unmarshal(must(json.Marshal(p)), &sent))
	return sent
}

func (l *life) carryOut(ctx context.Context, step *plan.Step) error {
	s := &clerk{life: l, step: step}
	defer func() {
		if s.fault != nil {
			s.fault.Remove()
		}
	}()
	return l.cloud.carryOut(ctx, step, s)
}

// clerk keeps the record for one step, and brings about the mishap.
type clerk struct {
	*life
	step  *plan.Step
	fault *emulator.Injection
}

func (c *clerk) Allow(context.Context) error { return nil }
func (c *clerk) Waiting(string)              {}

func (c *clerk) Intend(_ context.Context, note func(*configs.Config)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.countdown--
	switch {
	case c.mishap == superseded && c.countdown <= 0:
		return failure.Superseded("the config has changed")
	case c.mishap == failed && c.countdown == 0 && c.step.Kind != plan.UpdateTags:
		kind := emulator.AnyWrite
		if c.step.Pool.Name == "" {
			kind = emulator.PutCluster
		}
		c.fault = c.Inject(emulator.Fault{Effect: emulator.FailOperation, Kind: kind, Pool: c.step.Pool.Name, Times: 1})
		c.stuck = c.step.Kind == plan.DeletePool && !slices.Contains(names(c.spec), c.step.Pool.Name)
	}
	config := configOf(c.spec, c.record)
	note(config)
	c.record = config.Record
	return nil
}

func (c *clerk) Config() *configs.Config {
	c.mu.Lock()
	defer c.mu.Unlock()
	return configOf(c.spec, c.record)
}

func (c *clerk) Amend(_ context.Context, note func(*api.Record)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	created := c.record.Created
	note(&c.record)
	if created && !c.record.Created {
		return failure.Refused("the creation was rejected")
	}
	return nil
}

func (c *clerk) SaveEndpoint(context.Context, string, []byte) error { return errors.ErrUnsupported }
