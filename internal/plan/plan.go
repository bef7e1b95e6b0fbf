// Package plan turns a spec, its record and the observed cluster into ordered
// steps. It is pure: it does no I/O, reads no clock and depends on no map order.
package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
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
	// The next seven cost further requests, so they are read only if [Needs] asks. Logs is nil if unknown.
	Region aks.Region
	Logs   *aks.Logs
	// Earlier holds the versions that Azure remembers of each pool.
	Earlier map[string][]aks.EarlierVersion
	// Maintenance holds the properties of the cluster's maintenance configurations.
	Maintenance map[string]json.RawMessage
	// LatestImages holds the latest node image for each pool.
	LatestImages map[string]string
	Facts        aks.Facts
	// Budgets names the disruption budgets that allow no eviction on each pool.
	Budgets map[string][]string
	// Mistake is what is wrong with the annotations. It refuses everything but an abort.
	Mistake string
	// NeedsEndpoint says that Rancher still lacks the Secret with the cluster's address.
	NeedsEndpoint bool
	Now           time.Time

	// rolledBackBefore lists the entries of the rollback annotation that an earlier update has used.
	rolledBackBefore []string
	// deleting says that the config is being deleted, by when its cluster in Rancher is gone.
	deleting bool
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

// Make plans the creation, import or update of a cluster. It also returns the
// record to store before the first step runs. Its error is a [Failure] that
// names every problem of the edit; the record then has only what was learnt
// about the cluster, and no claim of the edit's.
func Make(in Input) (Plan, api.Record, error) {
	p := newPlanner(in)
	plan, err := p.make()
	if plan.Findings = p.found; err != nil {
		return plan, p.Record, err
	}
	return plan, p.record, nil
}

// Need says which optional parts of an [Input] a plan depends on.
type Need struct {
	Region, Logs, Maintenance bool
	// Earlier names the pools that are to be rolled back.
	Earlier []string
	// Images names the pools that may need the latest node image, and Drains those that steps would drain.
	Images, Drains []string
	Facts          aks.FactNeed
}

// Needs returns what is worth reading from Azure before planning.
func Needs(in Input) Need {
	p := newPlanner(in)
	_, _ = p.make() // A failure may be for lack of what is needed.
	return p.need
}

func (p *planner) make() (Plan, error) {
	if err := p.bind(); err != nil {
		return Plan{}, err
	}
	if aborts := p.aborts(); aborts != nil {
		return Plan{Stages: [][]Step{aborts}, Report: p.Record.Report}, nil
	}
	p.found = p.findings()
	power := p.planPower()
	switch {
	case p.Mistake != "":
		p.refuse("%s", p.Mistake)
	case p.Observed == nil:
		p.planCreation()
	default:
		p.planUpdate()
	}
	if len(p.problems) > 0 {
		// A refused edit must not keep a schedule from its work. The next plan reports it.
		p.stages, p.record = nil, p.Record
		if plan := p.hold(power); len(plan.Stages) > 0 {
			return Plan{Stages: plan.Stages, WindowEnd: plan.WindowEnd, Report: p.Record.Report}, nil
		}
		return Plan{}, failure.Refused("%s", strings.Join(p.problems, "; "))
	}
	if p.NeedsEndpoint {
		p.add(Step{Kind: SaveEndpoint, Action: "save its endpoint and CA certificate", Risk: api.RiskHarmless})
	}
	if p.Observed != nil && p.Observed.Stopped && len(p.stages)+len(p.obstacles) > 0 {
		if !p.sleepsOnPurpose("") {
			return Plan{}, failure.Blocked("cluster %s is stopped, and Azure takes no changes until it runs. "+
				"Start it with az aks start, or with aksflow start %s", p.label, p.Name)
		}
		p.putToSleep()
	}
	if p.onlyHarmless {
		p.stages, _ = split(p.stages, p.free)
	}
	p.noteFields()
	p.forgetFinishedWrites(power)
	plan := p.hold(power)
	p.check(&plan)
	p.warnOfBudgets(&plan)
	if plan.Empty() && len(p.obstacles) > 0 {
		return Plan{}, failure.Blocked("%s", strings.Join(p.obstacles, "; "))
	}
	p.reportDrift(p.found)
	p.report.Drift = append(p.report.Drift, p.obstacles...)
	p.report.Notes = append(p.report.Notes, p.Policy.Ignored...)
	if window := p.Policy.Window; window != nil && window.Warning != "" {
		p.report.Notes = append(p.report.Notes, window.Warning)
	}
	plan.Report = p.report
	p.releaseEdited(&plan)
	if p.claim(&plan); plan.Empty() {
		p.handleAll()
	}
	return plan, nil
}

// handleAll notes that nothing is left of the update, not even an edit that has no effect.
func (p *planner) handleAll() {
	r := &p.record
	r.Settings, r.Routing = p.Policy.Settings.String(), string(p.Policy.Routing)
	record.ForgetDrift(r, func(d api.Drift) bool { return p.asks(d.Field) })
}

// planner holds one plan while it is being made.
type planner struct {
	Input
	classification
	// spec is the normalised spec, and base the one that the update started from.
	spec, base api.Spec
	found      []Finding
	// needs are those of the steps that were checked last.
	needs []QuotaNeed

	// label names the cluster in the form that aks-operator's errors have.
	label string
	// owned is what dropping from the spec removes.
	owned api.Names
	// standIns holds the name that this plan gives to each pool's temporary one.
	standIns map[string]string

	stages   [][]Step
	problems []string
	// obstacles keep part of the edit from being planned for now. The rest goes
	// ahead, and then the run is blocked.
	obstacles []string
	// onlyHarmless says that no step which rolls or removes nodes is safe without that part.
	onlyHarmless bool
	need         Need
	report       api.Report
	record       api.Record
}

func newPlanner(in Input) *planner {
	in.rolledBackBefore = in.Record.RolledBack
	in.identify()
	in.learn()
	in.updateWriteStates()
	p := &planner{Input: in, spec: aks.Normalize(in.Spec), label: Label(in.Name, in.Spec), standIns: map[string]string{}}
	p.base = p.spec // An import has no earlier spec.
	if base := record.Baseline(&in.Record); base != nil {
		p.base = aks.Normalize(*base)
	}
	p.owned = ownedNames(&in.Record, p.spec)
	p.classify()
	p.forgetResumedAutoscaling()
	p.record = p.Record
	p.noteProperties()
	return p
}

// Label names a cluster in errors. Tests and alerts match on this form.
func Label(name string, spec api.Spec) string {
	return fmt.Sprintf("[%s (id: %s)]", spec.ClusterName, name)
}

func (p *planner) planUpdate() {
	p.problems = append(p.problems, checkForm(p.spec, p.label, p.givenValues())...)
	if len(p.problems) > 0 {
		return // What follows relies on unique names and versions that parse.
	}
	p.checkFixedFields()
	p.planSettings()
	p.planProperties()
	p.planMaintenance()
	p.planClusterRepair()
	controlPlane := p.planControlPlane()
	p.planPools(controlPlane)
	p.governFirst()
	p.reportLogs()
	p.reportRebuiltRecord()
	p.noteSubnetRights()
	if p.Observed.Stopped && !p.sleepsOnPurpose("") {
		p.drift("the cluster is stopped")
	}
	if p.Observed.NoLocalAccounts && p.spec.Imported {
		p.drift("local accounts are disabled, so Rancher cannot fetch an admin kubeconfig: register its agent by hand")
	}
}

// add appends a stage, unless it has no steps.
func (p *planner) add(steps ...Step) {
	if len(steps) > 0 {
		p.stages = append(p.stages, steps)
	}
}

func (p *planner) refuse(format string, args ...any) {
	if problem := fmt.Sprintf(format, args...); !slices.Contains(p.problems, problem) {
		p.problems = append(p.problems, problem)
	}
}

func (p *planner) obstruct(format string, args ...any) {
	p.obstacles = append(p.obstacles, fmt.Sprintf(format, args...))
}

func (p *planner) region() *aks.Region {
	p.need.Region = true
	return &p.Region
}

func (p *planner) drift(format string, args ...any) {
	p.report.Drift = append(p.report.Drift, fmt.Sprintf(format, args...))
}
