package plan

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/text"
)

// Signature is the name and the reason that stand beside an approval.
type Signature struct{ By, Reason string }

// goal identifies what a step achieves, whatever state it starts from, so that
// an approval outlasts the steps before it.
func (p *planner) goal(s Step) string {
	pool := aks.PoolEdit{NodePool: aks.PoolFields.Changed(aks.ByRolling, aks.ByRotation).Pick(s.Pool.NodePool)}
	pool.Name, pool.OrchestratorVersion = s.Pool.Name, s.Pool.OrchestratorVersion
	if want := p.listed(p.replacedBy(pool.Name)); s.Kind == UpgradePool && want != nil {
		pool.OrchestratorVersion = want.OrchestratorVersion // Its stops on the way depend on where it starts.
	}
	if s.Risk == api.RiskDisrupts || s.disrupts {
		pool.Count, pool.MaxCount, pool.NodeTaints = s.Pool.Count, s.Pool.MaxCount, s.Pool.NodeTaints
	}
	pool.Settings = s.Pool.Settings.Where(func(s settings.Setting) bool { return !harmlessProperty(s) })
	if s.replaced {
		pool.CopyOf = pool.Name // Leave to replace a pool is no leave to drop it.
	}
	in := goalInput(s.Kind, s.Cluster, pool)
	putIfSet(&in, "resends", s.resends)
	// Leave to go from 10 nodes to 2 is no leave to go from 30.
	if live := p.source(pool.Name); s.Risk == api.RiskDisrupts && live != nil && ptr.Deref(pool.Count, 0) > 0 &&
		aks.RemovesNodes(&s.Pool, live) {
		put(&in, "from", live.Count)
	}
	return digest(in)
}

// approve returns the approve annotation that covers the required steps, or "". Either it has the hash of the named
// steps, or it was given for a plan of which they are what is left.
// It lifts the window only if it covers every guarded step.
func (p *planner) approve(named, required, guarded []Step) (_ *Hold, approval string) {
	var goals []string
	for _, step := range named {
		goals = append(goals, p.goal(step))
	}
	var in hashInput
	put(&in, "Cluster", strings.ToLower(p.ID.String()))
	put(&in, "Serial", p.Record.Serial-p.Record.WithoutApproval)
	put(&in, "Goals", goals)
	putIfSet(&in, "parallel", p.Policy.ParallelUpgrades)
	hold := &Hold{Hash: digest(in)}

	earlier := p.Record.Approval
	for _, annotation := range p.Policy.Approvals {
		given := api.Approval{
			Value: strings.TrimSuffix(annotation, policy.NowSuffix), Steps: goals, Parallel: new(p.Policy.ParallelUpgrades),
		}
		if given.Value == earlier.Value && p.covers(earlier, required) {
			given = earlier
		} else if given.Value != hold.Hash {
			continue
		}
		if !p.accept(given, p.Signatures[annotation]) {
			continue
		}
		if approval = given.Value; annotation != given.Value && p.covers(given, guarded) {
			approval = annotation
			break // It overrides the window too, so no other gives more.
		}
	}
	if approval != "" {
		p.grantResends(required)
	}
	if p.Policy.OtherPerson { // Even if it is approved: a second approval, to waive the window, would replace the first.
		p.explainOtherPerson(hold)
	}
	return hold, approval
}

// covers reports whether an approval was given for the steps, and for how they are run.
func (p *planner) covers(approval api.Approval, steps []Step) bool {
	uncovered := func(s Step) bool {
		return (!s.resumed || s.resends != "") && !slices.Contains(approval.Steps, p.goal(s))
	}
	parallel := p.Policy.ParallelUpgrades
	return approval.Value != "" && ptr.Deref(approval.Parallel, parallel) == parallel &&
		!slices.ContainsFunc(steps, uncovered)
}

func (p *planner) grantResends(approved []Step) {
	for _, step := range approved {
		if step.resends != "" {
			record.Grant(&p.record, step.Pool.Name)
		}
	}
}

// accept records an approval, unless it must be another person's and is not known to be.
func (p *planner) accept(approval api.Approval, signed Signature) bool {
	r, by := &p.Record, p.Record.Authors.Approver
	// A harmless edit that comes later does not cancel it, whoever makes that.
	if !approval.Independent || signed.By != by.Name {
		by = api.Person{Name: signed.By, Verified: r.NamesVerified && signed.By != ""}
		approval.Independent = by.Verified && !r.Authors.Anonymous && !record.IsEditor(r, by.Name)
	}
	if p.Policy.OtherPerson && !approval.Independent {
		return false
	}
	record.Approve(&p.record, approval, by, signed.Reason)
	return true
}

func (p *planner) explainOtherPerson(hold *Hold) {
	const turnOn = "Turn on admissionPolicies.verifyNames in aksflow's chart"
	switch r := &p.Record; {
	case r.Authors.Anonymous && r.NamesVerified:
		hold.Unapprovable = "another person must approve this, but an edit came without its author's name. " +
			"Undo it, and make it again with an aksflow command. " +
			"kubectl and Rancher's form give a name only with admissionPolicies.verifyNames and Kubernetes' " +
			"MutatingAdmissionPolicy both on"
	case r.Authors.Anonymous:
		hold.Unapprovable = "another person must approve this, but Kubernetes has not vouched for the edit's author. " +
			turnOn + ", then undo the edit and make it again"
	case !r.NamesVerified:
		hold.Unapprovable = "another person must approve this, but Kubernetes does not vouch for names. " + turnOn +
			", then run aksflow retry " + p.Name
	}
	for _, editor := range p.Record.Authors.Editors {
		hold.NotBy = append(hold.NotBy, editor.Name)
	}
}

// The record keeps this much of each held step, since it shares 256 KiB with all other annotations.
const maxHeldChanges, maxHeldValue = 30, 200

// Summary returns the hold as the record keeps it.
func (h *Hold) Summary() *api.Hold {
	summary := &api.Hold{
		Held:          api.Held{Hash: h.Hash},
		NeedsApproval: h.Unapproved, Why: h.Why, NotBy: h.NotBy, Unapprovable: h.Unapprovable, Opens: h.OpensText,
		Frozen: h.Frozen, NeedsRetry: h.Halted,
	}
	for _, s := range h.Steps {
		step := api.HeldStep{Kind: string(s.Kind), Action: s.Action, Risk: s.Risk}
		for _, c := range s.Changes[:min(len(s.Changes), maxHeldChanges)] {
			step.Changes = append(step.Changes, api.Change{
				Field: c.Field, From: text.Clip(c.From, maxHeldValue), To: text.Clip(c.To, maxHeldValue),
			})
		}
		if more := len(s.Changes) - maxHeldChanges; more > 0 {
			step.Changes = append(step.Changes, api.Change{Field: "not shown", To: text.Count(more, "more change")})
		}
		summary.Steps = append(summary.Steps, step)
	}
	return summary
}

// ForApprover returns the summary if an approval could free the steps, and otherwise nil.
func (h *Hold) ForApprover() *api.Hold {
	if h == nil || !h.Unapproved && h.Opens.IsZero() {
		return nil
	}
	return h.Summary()
}
