// Package plan turns a spec, its record and the observed cluster into ordered steps. It reads no clock,
// depends on no map order, and does no I/O but what its caller's [Reader] does.
//
// [MakeReading] shows the stages, and each stage's files begin with its name:
//
//   - survey brings the record up to date with Azure.
//   - classify tells the edits from drift and from Rancher's copies.
//   - draft makes a step for each edit, or refuses it.
//   - order puts the steps into stages.
//   - hold takes out those that may not start yet, and says why.
//   - check holds back those that a quota, a lock or a missing right would stop.
//   - claim notes in the record what the plan makes ours.
package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/policy"
)

// Input is all that a plan depends on.
type Input struct {
	// Name is the config's name.
	Name   string
	Spec   api.Spec
	Record api.Record
	Policy policy.Policy
	// Signatures has an entry for each of the policy's approvals.
	Signatures map[string]Signature
	// Provenance is nil if the spec is not Rancher's. Every change is then a person's.
	Provenance *api.Provenance
	// ID is the cluster that the spec and its credential name.
	ID aks.ID
	// Observed is nil if Azure has no such cluster.
	Observed *aks.Cluster
	// Readings are all else that [Make] knows of Azure.
	Readings
	// Mistake is what is wrong with the annotations. It refuses everything but an abort.
	Mistake string
	// NeedsEndpoint says that Rancher still lacks the Secret with the cluster's address.
	NeedsEndpoint bool
	Now           time.Time

	// deleting says that the config is being deleted, by when its cluster in Rancher is gone.
	deleting bool
	// looking says that nothing is planned: see [Look].
	looking bool
}

// Plan is what to do, in order.
type Plan struct {
	// Stages may start now. The steps of one stage run side by side.
	Stages [][]Step `json:"stages,omitempty"`
	// Hold is what may not start yet, or nil.
	Hold *Hold `json:"hold,omitempty"`
	// WindowEnd is when steps that are not harmless may no longer start; zero for never.
	WindowEnd time.Time  `json:"windowEnd,omitzero"`
	Report    api.Report `json:"report,omitzero"`
	// Size and Checks are about all steps, held or not.
	Size   api.Size    `json:"-"`
	Checks []api.Check `json:"-"`
	// Needs is for a preview of several clusters that share their quotas.
	Needs []QuotaNeed `json:"-"`
	// Findings is the drift, field by field. It is known even if the edit is refused.
	Findings []Finding `json:"-"`
}

// Steps returns the steps that may start now, in order.
func (p *Plan) Steps() []Step { return slices.Concat(p.Stages...) }

// Held returns the steps that may not start yet, in order.
func (p *Plan) Held() []Step {
	if p.Hold == nil {
		return nil
	}
	return p.Hold.Steps
}

// Empty reports whether every edit has landed.
func (p *Plan) Empty() bool { return len(p.Stages) == 0 && p.Hold == nil }

// Make is [MakeReading] with only what the input knows of Azure.
func Make(in Input) (Plan, api.Record, error) { return MakeReading(in, in.Readings) }

// MakeReading plans the creation, import or update of a cluster. It also returns the
// record to store before the first step runs. Its error is a [failure.Failure] that
// names every problem of the edit; the record then has only what was learnt
// about the cluster, and no claim of the edit's.
func MakeReading(in Input, azure Reader) (Plan, api.Record, error) {
	known := classify(survey(in, azure))

	d := newDraft(known)
	if err := d.bind(); err != nil {
		return Plan{}, known.Record, err
	}
	if aborts := d.aborts(); aborts != nil {
		return Plan{Stages: [][]Step{aborts}, Report: known.Record.Report}, d.Record, nil
	}
	d.addSteps()
	if len(d.problems) > 0 {
		return refuse(known, d)
	}

	ordered := order(d)
	d.forgetFinishedWrites(ordered)
	allowed := hold(&d.classification, ordered)
	plan := check(&d.situation, ordered, allowed, d.report)
	plan.Findings = d.findings
	if plan.Empty() && len(d.obstacles) > 0 {
		return Plan{Findings: d.findings}, known.Record, d.obstacles.failure()
	}
	d.claim(&plan)
	return plan, d.Record, nil
}

// refuse ends the planning of an edit that has problems. Those must not keep a schedule from its
// work, so a stop or a start that is due goes first, and the next plan reports them.
func refuse(known classification, d *draft) (Plan, api.Record, error) {
	powered := known
	plan := hold(&powered, stages{d.power}).plan()
	if len(plan.Stages) == 0 {
		return Plan{Findings: d.findings}, known.Record, d.problems.failure()
	}
	plan.Hold, plan.Report, plan.Findings = nil, known.Record.Report, d.findings
	return plan, powered.Record, nil
}

// Label names a cluster in errors. Tests and alerts match on this form.
func Label(name string, spec api.Spec) string {
	return fmt.Sprintf("[%s (id: %s)]", spec.ClusterName, name)
}
