package emulator

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

// Entry is one request in a subscription's journal.
type Entry struct {
	// Time is when the request was acted on or turned away.
	Time   time.Time `json:"time"`
	Method string    `json:"method"`
	Path   string    `json:"path"`
	Kind   Kind      `json:"kind"`
	// Cluster and Pool are the names in the path.
	Cluster string `json:"cluster,omitempty"`
	Pool    string `json:"pool,omitempty"`
	// ClientID is the caller's, if known.
	ClientID string `json:"clientID,omitempty"`
	// Scope is what a token was asked for.
	Scope string `json:"scope,omitempty"`
	// Outside marks a request made through [Subscription.Outside].
	Outside bool `json:"outside,omitempty"`
	// Body is the request's, kept for writes only.
	Body json.RawMessage `json:"body,omitempty"`
	// Answer is the body of the answer to a GET, after [Subscription.KeepAnswers].
	Answer json.RawMessage `json:"-"`
	// Status is that of the answer, even one that was then lost. It is zero for
	// a request that was dropped before it was acted on.
	Status int `json:"status"`
	// Code is the error code of a refusal.
	Code string `json:"code,omitempty"`
	// Accepted says that the request was acted on. Its operation may still fail.
	Accepted bool `json:"accepted"`
}

// Journal returns every request so far, oldest first.
func (sub *Subscription) Journal() []Entry {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	return slices.Clone(sub.journal)
}

// KeepAnswers has the journal keep what is read from now on, which would be too much for a large fleet.
func (sub *Subscription) KeepAnswers() {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	sub.keepAnswers = true
}

// Writes returns the requests that tried to change something, accepted or
// not. Outside changes are left out.
func (sub *Subscription) Writes() []Entry {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	var writes []Entry
	for _, entry := range sub.journal {
		if entry.Kind.IsWrite() && !entry.Outside {
			writes = append(writes, entry)
		}
	}
	return writes
}

func (c *call) record(answer *reply) {
	c.sub.mu.Lock()
	defer c.sub.mu.Unlock()
	c.now = time.Now()
	c.recordLocked(answer)
}

func (c *call) recordLocked(answer *reply) {
	entry := Entry{
		Time: c.now, Method: c.method, Path: c.path, Kind: c.kind,
		Cluster: c.clusterName, Pool: c.poolName, ClientID: c.clientID, Scope: c.scope, Outside: c.outside,
	}
	if c.kind.IsWrite() && json.Valid(c.body) {
		entry.Body = c.body
	}
	if answer != nil {
		entry.Status, entry.Code, entry.Accepted = answer.status, answer.code, answer.status < http.StatusBadRequest
		if c.sub.keepAnswers && c.method == http.MethodGet {
			entry.Answer = answer.body
		}
	}
	c.sub.journal = append(c.sub.journal, entry)
}

// LastRequest returns the newest entry of the journal, or an empty one.
func (sub *Subscription) LastRequest() Entry {
	sub.mu.Lock()
	defer sub.mu.Unlock()
	if len(sub.journal) == 0 {
		return Entry{}
	}
	return sub.journal[len(sub.journal)-1]
}
