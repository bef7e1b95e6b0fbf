package emulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Effect is what a [Fault] does.
type Effect string

// Effects on a request or its answer. Outside changes are spared these.
const (
	// Refuse answers with the fault's error, without acting.
	Refuse Effect = "Refuse"
	// Drop drops the connection, without acting.
	Drop Effect = "Drop"
	// Garble answers 200 with the fault's Message as the body, without acting.
	Garble Effect = "Garble"
	// LoseAnswer acts, then drops the connection.
	LoseAnswer Effect = "LoseAnswer"
	// BlockRequest acts only once the fault is removed, if the client is still there.
	BlockRequest Effect = "BlockRequest"
	// BlockAnswer acts, and answers only once the fault is removed.
	BlockAnswer Effect = "BlockAnswer"
)

// Effects on the operation that an accepted request starts, outside changes
// included. A tags PATCH starts one only with [Settings.AsyncTags].
const (
	// FailOperation ends it with the fault's error. The resource shows the
	// values that were sent, and the state Failed.
	FailOperation Effect = "FailOperation"
	// PreemptOperation ends it with AKSOperationPreempted. The resource shows
	// the values that were sent, and the state Canceled.
	PreemptOperation Effect = "PreemptOperation"
	// HoldOperation keeps it running until the fault is removed.
	HoldOperation Effect = "HoldOperation"
)

var effects = []Effect{
	Refuse, Drop, Garble, LoseAnswer, BlockRequest, BlockAnswer, FailOperation, PreemptOperation, HoldOperation,
}

// Fault makes the requests that it matches go wrong.
type Fault struct {
	Effect Effect `json:"effect"`

	// Kind, if empty, matches every request but those for a [Token].
	Kind Kind `json:"kind,omitempty"`
	// Cluster and Pool, if set, must be the names in the request's path.
	Cluster string `json:"cluster,omitempty"`
	Pool    string `json:"pool,omitempty"`
	// Name, if set, must be that of the other resource in the path, such as a data collection rule.
	Name string `json:"name,omitempty"`
	// Times limits the hits. Zero is no limit.
	Times int `json:"times,omitempty"`
	// Probability is the chance of a hit, drawn from Seed. Zero is always.
	Probability float64 `json:"probability,omitempty"`
	Seed        uint64  `json:"seed,omitempty"`

	// Status is that of a Refuse, 500 by default.
	Status int `json:"status,omitempty"`
	// Code and Message are those of a Refuse or FailOperation. By default they
	// suit the status: a 403 is AuthorizationFailed, and names the action.
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
	// RetryAfter is sent with a Refuse, rounded up to seconds.
	RetryAfter time.Duration `json:"retryAfter,omitempty"`
}

func (f Fault) validate() error {
	isKind := func(r route) bool { return r.kind == f.Kind }
	switch {
	case !slices.Contains(effects, f.Effect):
		return fmt.Errorf("effect %q is not one of %v", f.Effect, effects)
	case f.Kind != "" && f.Kind != Token && f.Kind != AnyWrite && !slices.ContainsFunc(routes, isKind):
		return fmt.Errorf("kind %q is not a kind of request, such as %s, %s or %s", f.Kind, PutCluster, PutPool, AnyWrite)
	case f.Status != 0 && (f.Status < 400 || f.Status > 599):
		return fmt.Errorf("status %d is not an error status", f.Status)
	case f.Probability < 0 || f.Probability > 1:
		return fmt.Errorf("probability %v is not between 0 and 1", f.Probability)
	case f.Times < 0:
		return errors.New("times is negative")
	}
	return nil
}

func (f Fault) matches(c *call) bool {
	kind := f.Kind == c.kind || f.Kind == "" && c.kind != Token || f.Kind == AnyWrite && c.kind.IsWrite()
	return kind &&
		(f.Cluster == "" || strings.EqualFold(f.Cluster, c.clusterName)) &&
		(f.Name == "" || strings.EqualFold(f.Name, c.name)) &&
		(f.Pool == "" || strings.EqualFold(f.Pool, c.poolName))
}

// Injection is a fault in force.
type Injection struct {
	sub     *Subscription
	id      int
	fault   Fault
	removed chan struct{}

	// The subscription's lock guards the rest.
	random    *rand.Rand
	hits      int
	removedAt time.Time
}

// Inject puts a fault in force. Of faults that exclude each other, the oldest
// that matches wins. It panics if the fault is malformed.
func (sub *Subscription) Inject(fault Fault) *Injection {
	if err := fault.validate(); err != nil {
		panic("emulator: fault: " + err.Error())
	}
	sub.mu.Lock()
	defer sub.mu.Unlock()
	sub.lastFault++
	in := &Injection{
		sub: sub, id: sub.lastFault, fault: fault, removed: make(chan struct{}),
		random: rand.New(rand.NewPCG(fault.Seed, 0)),
	}
	sub.faults = append(sub.faults, in)
	return in
}

// Hits counts the requests that the fault has befallen, blocked ones included.
func (in *Injection) Hits() int {
	in.sub.mu.Lock()
	defer in.sub.mu.Unlock()
	return in.hits
}

// Remove ends the fault, and releases what it blocks or holds. It may be called twice.
func (in *Injection) Remove() {
	in.sub.mu.Lock()
	defer in.sub.mu.Unlock()
	if i := slices.Index(in.sub.faults, in); i >= 0 {
		in.sub.faults = slices.Delete(in.sub.faults, i, i+1)
		in.removedAt = time.Now()
		close(in.removed)
	}
}

// wait blocks until the fault, if there is one, is removed.
func (in *Injection) wait(ctx context.Context) error {
	if in == nil {
		return nil
	}
	select {
	case <-in.removed:
	case <-ctx.Done():
	case <-in.sub.server.closed:
		return errDropped
	}
	return ctx.Err()
}

// trigger returns the fault with one of these effects that hits the call, or nil.
func (c *call) trigger(effects ...Effect) *Injection {
	for _, in := range c.sub.faults {
		f := in.fault
		if !slices.Contains(effects, f.Effect) || !f.matches(c) || f.Times > 0 && in.hits >= f.Times {
			continue
		}
		if f.Probability == 0 || in.random.Float64() < f.Probability {
			in.hits++
			return in
		}
	}
	return nil
}

func (c *call) injectedRefusal(f Fault) *refusal {
	var r *refusal
	switch status := cmp.Or(f.Status, http.StatusInternalServerError); status {
	case http.StatusForbidden:
		r = c.forbidden()
	case http.StatusTooManyRequests:
		r = c.throttled(f.RetryAfter)
	default:
		r = refuse(status, strings.ReplaceAll(http.StatusText(status), " ", ""), "The request failed: %s.",
			http.StatusText(status))
	}
	r.code, r.message, r.retryAfter = cmp.Or(f.Code, r.code), cmp.Or(f.Message, r.message), f.RetryAfter
	return r
}
