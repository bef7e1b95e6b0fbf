package plan

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/settings"
)

// Signature is the name and the reason that stand beside an approval.
type Signature struct{ By, Reason string }

// goal identifies what a step achieves, whatever state it starts from, so that
// an approval outlasts the steps before it.
func (h *holder) goal(s *Step) string {
	pool := aks.PoolEdit{NodePool: rotatedFields.Pick(s.Pool.NodePool)}
	pool.Name, pool.OrchestratorVersion = s.Pool.Name, s.Pool.OrchestratorVersion
	if want := h.listed(h.originalOf(pool.Name)); s.Kind == UpgradePool && want != nil {
		pool.OrchestratorVersion = want.OrchestratorVersion // Its stops on the way depend on where it starts.
	}
	if s.Risk == api.RiskDisrupts || s.disrupts {
		pool.Count, pool.MaxCount, pool.NodeTaints = s.Pool.Count, s.Pool.MaxCount, s.Pool.NodeTaints
	}
	pool.Settings = s.Pool.Settings.Where(func(s settings.Setting) bool { return !harmlessProperty(s) })
	if s.replaced {
		pool.CopyOf = pool.Name // Leave to replace a pool is no leave to drop it.
	}
	in := append(goalInput(s.Kind, s.Cluster, pool), ifSet("resends", s.resends), ifSet("forced", s.forced),
		ifSet("soaking", s.soak.running())) // Leave to replace a pool is no leave to skip its soak.
	// Leave to go from 10 nodes to 2 is no leave to go from 30.
	if live := h.source(pool.Name); s.Risk == api.RiskDisrupts && live != nil && ptr.Deref(pool.Count, 0) > 0 &&
		aks.RemovesNodes(&s.Pool, live) {
		in = append(in, entry("from", live.Count))
	}
	return digest(in)
}

// approve returns the approve annotation that covers the required steps, or "". Either it has the hash of the named
// steps, or it was given for a plan of which they are what is left.
// It lifts the window only if it covers every guarded step.
func (h *holder) approve(named, required, guarded []*Step) (approval string) {
	goals := collect.Map(named, h.goal)
	h.why.Hash = h.hashOf(goals...)
	for _, annotation := range h.Policy.Approvals {
		if policy.StepsOf(annotation) != nil {
			continue
		}
		given := api.Approval{
			Value: strings.TrimSuffix(annotation, policy.NowSuffix), Steps: goals, Parallel: new(h.Policy.ParallelUpgrades),
		}
		if given.Value == h.earlier.Value && h.covers(h.earlier, required) {
			given = h.earlier
		} else if given.Value != h.why.Hash {
			continue
		}
		if !h.accept(given, h.Signatures[annotation]) {
			continue
		}
		approval = given.Value
		if annotation != given.Value && h.covers(given, guarded) {
			approval = annotation
			break // It overrides the window too, so no other gives more.
		}
	}
	for _, step := range required {
		if approval != "" && step.resends != "" {
			record.Grant(&h.Record, step.Pool.Name)
		}
	}
	if h.Policy.OtherPerson { // Even if it is approved: a second approval, to waive the window, would replace the first.
		h.explainOtherPerson()
	}
	return approval
}

// hashOf binds goals to this update of this cluster.
func (h *holder) hashOf(goals ...string) string {
	return digest(hashInput{
		entry("Cluster", strings.ToLower(h.ID.String())),
		entry("Serial", h.Record.Serial-h.Record.WithoutApproval),
		entry("Goals", goals),
		ifSet("parallel", h.Policy.ParallelUpgrades),
	})
}

// covers reports whether an approval was given for the steps, and for how they are run.
func (h *holder) covers(approval api.Approval, steps []*Step) bool {
	uncovered := func(s *Step) bool {
		return !s.finishesAllowedWrite() && !slices.Contains(approval.Steps, h.goal(s))
	}
	parallel := h.Policy.ParallelUpgrades
	return approval.Value != "" && ptr.Deref(approval.Parallel, parallel) == parallel &&
		!slices.ContainsFunc(steps, uncovered)
}

// accept records an approval, unless it must be another person's and is not known to be.
func (h *holder) accept(approval api.Approval, signed Signature) bool {
	r, by := &h.Record, h.approver
	// A harmless edit that comes later does not cancel it, whoever makes that.
	if !approval.Independent || signed.By != by.Name {
		by = api.Person{Name: signed.By, Verified: r.NamesVerified && signed.By != ""}
		approval.Independent = by.Verified && !r.Authors.Anonymous && !record.IsEditor(r, by.Name)
	}
	if h.Policy.OtherPerson && !approval.Independent {
		return false
	}
	r.Approval = approval
	r.Authors.Approver, r.Authors.Reason = by, signed.Reason
	return true
}

func (h *holder) explainOtherPerson() {
	const turnOn = "Turn on admissionPolicies.verifyNames in aksflow's chart"
	switch r := &h.Record; {
	case r.Authors.Anonymous && r.NamesVerified:
		h.why.Unapprovable = "another person must approve this, but an edit came without its author's name. " +
			"Undo it, and make it again with an aksflow command. " +
			"kubectl and Rancher's form give a name only with admissionPolicies.verifyNames and Kubernetes' " +
			"MutatingAdmissionPolicy both on"
	case r.Authors.Anonymous:
		h.why.Unapprovable = "another person must approve this, but Kubernetes has not vouched for the edit's author. " +
			turnOn + ", then undo the edit and make it again"
	case !r.NamesVerified:
		h.why.Unapprovable = "another person must approve this, but Kubernetes does not vouch for names. " + turnOn +
			", then run aksflow retry " + h.Name
	}
	for _, editor := range h.Record.Authors.Editors {
		h.why.NotBy = append(h.why.NotBy, editor.Name)
	}
}

// finishesAllowedWrite reports whether the step does no more than what was allowed when its write was first sent.
func (s *Step) finishesAllowedWrite() bool { return s.resumed && s.resends == "" && !s.forced }
