package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/status"
)

// Set edits the spec and the annotations where they are owned.
type Set struct {
	*v1alpha1.Change
	// Attended says that a person sees the preview and confirms it, which is then leave to delete the pools in it.
	Attended bool
	// Force has the upgrades ignore disruption budgets and the use of removed APIs.
	Force bool

	// tried lists the versions that earlier stages of a rollout run.
	tried []string
	// allowed, if set, lists those and the node images that need no approval.
	allowed []string
	// standing says that it is a Standard's, so a cluster keeps what it has if that is enough.
	standing bool
	// drifted lists the named fields that an earlier plan has found to be drift.
	drifted []api.Field
}

func (s Set) draft(ctx context.Context, p *Proposal) error {
	if err := CheckChange(s.Change); err != nil {
		return failure.Refused("%v", err)
	}
	p.changePolicies(s.neededPolicies(p))
	if p.config.Deleting() && onlyPolicies(*s.Change) { // That is how a held or refused deletion is decided.
		p.urgent = true
		return nil
	}
	if credential, changes := s.Fields[plan.CredentialField]; changes { // The old one may no longer work.
		p.after.AzureCredentialSecret = strings.TrimSpace(credential)
	}
	if err := p.startEdit(ctx); err != nil {
		return err
	}
	if err := p.testCredential(ctx); err != nil {
		return err
	}
	if s.Attended {
		p.confirmDeletions(s.RemovePools)
	}
	p.changeTags(s.AllTags())
	p.changeIPRanges(s.IPRanges)
	if err := p.changePools(s.needed(p)); err != nil {
		return err
	}
	if err := cmp.Or(p.changeFields(s.Change), s.changeVersions(ctx, p)); err != nil {
		return err
	}
	p.changeImages(s.Change, s.allowed)
	if err := p.changeSettings(s.Change); err != nil {
		return err
	}
	pol := p.configAt(p.after).Policy()
	asked := s.drifted
	if s.Force { // Naming the versions ties the task to its edit.
		p.request.Task, asked = api.TaskForce, p.named
	}
	for _, field := range asked {
		plan.Ask(&p.request, field, p.after.Spec, &pol.Settings)
	}
	return nil
}

// neededPolicies leaves out those of a Standard that the cluster has in a stricter form.
func (s Set) neededPolicies(p *Proposal) map[string]*string {
	policies := s.AllPolicies()
	for _, choice := range p.config.Policy().InForce {
		short := strings.TrimPrefix(choice.Annotation, api.AnnotationPrefix)
		if s.standing && policy.Exceeds(choice.Annotation, choice.Value,
			strings.TrimSpace(ptr.Deref(policies[short], ""))) {
			delete(policies, short)
		}
	}
	return policies
}

// needed leaves out the pools to add that a Standard finds in Azure already, whatever their size.
func (s Set) needed(p *Proposal) *v1alpha1.Change {
	change := *s.Change
	change.AddPools = collect.Filter(s.AddPools, func(pool api.NodePool) bool {
		return !s.standing || p.live.Pool(pool.Name) == nil
	})
	return &change
}

func (s Set) review(ctx context.Context, p *Proposal) {
	// Where the spec has the value already and Azure does not, there is no edit, so the field must be asked for.
	drifted := collect.Filter(p.named, p.finds)
	if len(drifted) > 0 && s.drifted == nil {
		again := s
		again.drifted = drifted
		*p = *p.editor.Propose(ctx, p.config.AKSClusterConfig, again)
		p.change = s
		return
	}
	if i := slices.IndexFunc(s.RemovePools, p.keeps); i >= 0 && p.Ready() {
		p.fail(failure.Refused("taking node pool [%s] out of the spec would not delete it, since no settled spec has "+
			"listed it", s.RemovePools[i]).Advise("Run aksflow adopt %s %s, and try again once that has settled",
			p.Name, s.RemovePools[i]))
	}
	// A request for images is no change by itself.
	lasting := slices.DeleteFunc(slices.Collect(maps.Keys(p.before.patchTo(p.after))), policy.IsRequest)
	images := p.newImages(ctx, s.Change)
	p.gets = collect.Union(p.gets, images)
	forces := s.Force && slices.ContainsFunc(p.Steps, func(s status.Step) bool { return s.Risk == api.RiskRolls })
	if p.Ready() && !forces && p.after.sameSpec(p.before) && len(lasting)+len(p.request.Apply)+len(images) == 0 {
		p.Needless = "there is nothing to change"
		if p.Lacks != nil {
			p.Needless = "nothing can be changed"
		}
		p.Notes = append(p.Notes, p.Drift...)
	}
}

// keeps reports whether Azure has a pool that the plan does not delete, because aksflow does not manage it.
func (p *Proposal) keeps(pool string) bool {
	_, managed := p.config.Record.Owned.Pools[pool]
	deletes := func(s status.Step) bool { return s.Kind == plan.DeletePool && s.Pool == pool }
	return !managed && p.live != nil && p.live.Pool(pool) != nil && !slices.ContainsFunc(p.Steps, deletes)
}

func onlyPolicies(c v1alpha1.Change) bool {
	c.Policies, c.RemovePolicies = nil, nil
	return reflect.ValueOf(c).IsZero()
}

func (p *Proposal) finds(field api.Field) bool {
	return slices.ContainsFunc(p.findings, func(f plan.Finding) bool { return f.Field == field })
}

func (p *Proposal) confirmDeletions(pools []string) {
	for _, pool := range pools {
		if p.live.Pool(pool) != nil && !plan.IsOurs(&p.config.Record, pool) {
			p.request.Delete = append(p.request.Delete, pool)
			p.Notes = append(p.Notes, plan.NotOurs(pool)+". Going ahead approves its deletion")
		}
	}
}

// startEdit prepares an edit of the spec that depends on what Azure has.
func (p *Proposal) startEdit(ctx context.Context) error {
	if err := p.checkEditable(ctx); err != nil {
		return err
	}
	return p.readLive(ctx)
}

// CheckChange finds what is wrong with a change whatever the cluster.
func CheckChange(c *v1alpha1.Change) error {
	if c.Held && !equality.Semantic.DeepEqual(*c, v1alpha1.Change{Held: true}) {
		return errors.New("a rollout of held steps edits nothing, so it takes no other change")
	}
	for short, value := range c.AllPolicies() {
		name := api.AnnotationPrefix + short
		if !slices.Contains(policy.Settable, short) {
			return fmt.Errorf("there is no policy %q. aksflow status CLUSTER lists them", short)
		} else if value == nil {
			continue
		}
		if _, err := policy.Parse(map[string]string{name: *value}, nil); err != nil {
			return err
		}
	}
	for _, name := range c.DropSettings {
		if _, err := settings.ParsePath(name); err != nil {
			return err
		}
	}
	_, err := settingsOf(c)
	return cmp.Or(err, checkFields(c))
}

func settingsOf(c *v1alpha1.Change) (settings.Document, error) {
	return settings.Parse(string(cmp.Or(c.Settings, &runtime.RawExtension{}).Raw))
}
