package edit

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/policy"
)

// Change is what a person or a rollout asks of a cluster. It may be proposed any number of times.
type Change interface {
	// draft makes the change in the proposal's memory.
	draft(context.Context, *Proposal) error
}

// reviewer is a [Change] that has more to say once its plan is known.
type reviewer interface {
	review(context.Context, *Proposal)
}

// Proposal is a change to one cluster's spec and annotations, with what a run would then do.
type Proposal struct {
	Preview
	// Needless says why there is nothing to change, or is empty.
	Needless string `json:"needless,omitempty"`

	editor *Editor
	change Change
	// config is the cluster as it was read, and live the one in Azure, if the change has read that.
	config *configs.Config
	live   *aks.Cluster

	before, after state
	// request is what is asked for by name, beside the edit.
	request api.Request
	// named lists the fields that the change names.
	named []api.Field
	// gets lists the version and the node images that the cluster would get.
	gets []string
	// urgent says that the change is worth making even if no plan can be had.
	urgent bool
	// facts and stepFacts identify what the proposal shows without a plan, and of its plan.
	facts, stepFacts facts

	// author and rollout say whom the edit is made for, if that is not the caller.
	author, rollout string
	// seal goes with the last write, and so shows that all were made.
	seal patch
	// earlierSettings is the annotation that brings Azure's values back, unless the old one does. It is
	// for the object that got new settings.
	// lost lists the settings that it cannot bring back.
	earlierSettings *string
	lost            []string
}

// Ready reports whether there is a change to make, and nothing against it.
func (p *Proposal) Ready() bool {
	return p.Needless == "" && (p.urgent || p.Failure == "" && p.Error == "")
}

// Propose makes a change in memory, and plans it. It writes nothing.
func (e *Editor) Propose(ctx context.Context, object *api.AKSClusterConfig, change Change) *Proposal {
	ctx, cancel := context.WithTimeout(ctx, 2*AzureTimeout)
	defer cancel()
	p := e.draft(ctx, object, change)
	if p.problem() != nil {
		return p
	}
	if p.Needless == "" {
		e.fill(ctx, &p.Preview, p.configAt(p.after))
		p.stepFacts = stepFactsOf(&p.Preview)
	}
	if r, ok := change.(reviewer); ok {
		r.review(ctx, p)
	}
	return p
}

// draft is [Editor.Propose] without the plan.
func (e *Editor) draft(ctx context.Context, object *api.AKSClusterConfig, change Change) *Proposal {
	p := &Proposal{Preview: newPreview(object), editor: e, change: change}
	config, err := e.Open(ctx, object)
	if err == nil {
		p.config = config
		p.before = stateOf(config)
		p.after = p.before.clone()
		p.facts = failuresOf(&config.Record)
		err = change.draft(ctx, p)
	}
	if err != nil {
		p.fail(err)
		return p
	}
	if !p.request.Empty() {
		p.besideSpec().set(api.AnnotationRequest, withRequest(config, p.request))
	}
	p.Loosens = loosened(config, p.configAt(p.after))
	p.Notes = append(p.Notes, p.Loosens...)
	p.facts.add(string(config.UID))
	p.facts.add(p.Notes...)
	if p.urgent { // It may go ahead with no steps to compare, so nothing else may have changed.
		p.facts.add(p.before.id())
	}
	return p
}

// checkEditable fails unless the spec can be edited where it is owned.
func (p *Proposal) checkEditable(ctx context.Context) error {
	if p.config.Deleting() {
		return failure.Refused("the cluster is being deleted")
	}
	_, err := p.editor.owned(ctx, p.config)
	return err
}

// readLive reads the cluster in Azure. One that does not exist yet has nothing.
func (p *Proposal) readLive(ctx context.Context) error {
	if p.live != nil {
		return nil
	}
	live, _, err := p.editor.ReadCluster(ctx, p.withCredential())
	p.live = cmp.Or(live, &aks.Cluster{})
	return err
}

// withCredential returns the config as it is, but with the credential that the change gives it.
func (p *Proposal) withCredential() *configs.Config {
	c := p.config.Clone()
	c.Spec.AzureCredentialSecret = p.after.AzureCredentialSecret
	return c
}

// besideSpec returns the annotations that arrive in one write with an edit of the spec, and count there.
func (p *Proposal) besideSpec() annotations {
	if p.config.Cluster != nil && p.config.Policy().Trust != policy.TrustNone {
		return p.after.onRancher
	}
	return p.after.onConfig
}

// withRequest returns the request annotation with one more entry, and without those that a run has answered.
func withRequest(c *configs.Config, request api.Request) *string {
	open := slices.DeleteFunc(c.Policy().Requests, func(r api.Request) bool {
		return slices.Contains(c.Record.Answered, r.ID)
	})
	request.ID = newRequest()
	data, _ := json.Marshal(append(open, request)) // Plain data cannot fail.
	return new(string(data))
}

// newRequest returns a value that no annotation has had.
func newRequest() string { return time.Now().UTC().Format(time.RFC3339Nano) }

// configAt returns the config as it will be once that state has reached it.
func (p *Proposal) configAt(s state) *configs.Config {
	c := p.config.Clone()
	c.Spec = p.before.Spec
	if !s.sameSpec(p.before) {
		c.Edit(s.Spec)
	}
	c.Annotations = s.onConfig
	c.Inherit(s.onRancher)
	return c
}
