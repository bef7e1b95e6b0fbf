package edit

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/status"
)

// Proposal is a change to one cluster's spec and annotations, with what a run would then do.
type Proposal struct {
	Preview
	// Needless says why there is nothing to change, or is empty.
	Needless string `json:"needless,omitempty"`

	config *configs.Config
	// before is the spec where it is owned, and after what it is to become.
	before, after api.Spec
	// onConfig and onRancher hold the annotations to set on each object. Nil removes one.
	onConfig, onRancher map[string]*string
	// request is what is asked for by name, beside the edit.
	request api.Request
	// named lists the fields that the change names, and drifted those of them that an earlier plan found to be drift.
	named, drifted []api.Field
	// failures, if set, identifies those that a retry was shown for.
	failures *string
	// urgent says that the change is worth making even if no plan can be had.
	urgent bool
	// configVersion, if set, is the resourceVersion that the config must still have.
	configVersion string
	// author is whom the edit is made for, if that is not the caller.
	author string

	// owned is the object with the spec, and live the cluster in Azure, if the edit has read them.
	owned *rancher.Owned
	live  *aks.Cluster
	// earlierSettings is the annotation that brings Azure's values back, unless the old one does.
	// Lost lists what it cannot.
	earlierSettings *string
	lost            []string
}

// Ready reports whether there is a change to make, and nothing against it.
func (p *Proposal) Ready() bool {
	return p.Needless == "" && (p.urgent || p.Failure == "" && p.Error == "")
}

// propose has edit fill in a proposal, and plans it. It writes nothing.
func (f *Editor) propose(
	ctx context.Context, object *api.AKSClusterConfig, edit func(context.Context, *Proposal) error,
) *Proposal {
	p := &Proposal{
		Preview:  Preview{Names: status.NamesOf(object), Steps: []status.Step{}},
		onConfig: map[string]*string{}, onRancher: map[string]*string{},
	}
	ctx, cancel := context.WithTimeout(ctx, 2*AzureTimeout)
	defer cancel()
	var err error
	if p.config, err = f.Open(ctx, object); err == nil {
		p.before, p.after = p.config.Spec, *p.config.Spec.DeepCopy()
		err = edit(ctx, p)
	}
	if err != nil {
		p.fail(err)
	} else if p.Needless == "" {
		if !p.request.Empty() {
			p.annotateBesideSpec(api.AnnotationRequest, withRequest(p.config, p.request))
		}
		edited := p.edited()
		p.noteLoosening(p.config, edited)
		f.fill(ctx, &p.Preview, edited)
	}
	return p
}

// editSpec makes the proposal start from the spec where it is owned, which may be ahead of the config's.
func (f *Editor) editSpec(ctx context.Context, p *Proposal) error {
	if p.config.Deleting() {
		return failure.Refused("the cluster is being deleted")
	}
	owned, err := f.Rancher.Owned(ctx, p.config.AKSClusterConfig)
	if err == nil {
		p.owned, p.before, p.after = owned, owned.Spec, *owned.Spec.DeepCopy()
	}
	return err
}

// annotateBesideSpec sets an annotation that must arrive in one write with the edit of the spec,
// where Rancher's cluster is lastHandled.
func (p *Proposal) annotateBesideSpec(name string, value *string) {
	if heedsRancher(p.config) {
		p.onRancher[name] = value
	} else {
		p.onConfig[name] = value
	}
}

func heedsRancher(c *configs.Config) bool {
	return rancher.Owner(c.AKSClusterConfig) != nil && c.Policy().Trust != policy.TrustNone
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

func (p *Proposal) editsSpec() bool { return !reflect.DeepEqual(p.before, p.after) }

// edited returns the config as it will be once the change has reached it.
func (p *Proposal) edited() *configs.Config {
	overlay := func(annotations map[string]string, changes map[string]*string) map[string]string {
		all := policy.Controls(annotations)
		for name, value := range changes {
			if delete(all, name); value != nil {
				all[name] = *value
			}
		}
		return all
	}
	edited := p.config.Clone()
	if edited.Spec = p.before; p.editsSpec() {
		edited.Edit(p.after)
	}
	edited.Annotations = overlay(edited.Annotations, p.onConfig)
	edited.Inherit(overlay(edited.Record.Inherited, p.onRancher))
	return edited
}
