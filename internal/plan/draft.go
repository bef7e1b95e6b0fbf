package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
)

// draft has the steps that the edits call for, before they are ordered and held, and all that is wrong with the edits.
// Its record has what the edit claims, and is dropped if that is refused.
type draft struct {
	classification

	// power has the stops and starts that are due, and steps all the others.
	power, steps []*Step
	// problems get the whole edit refused.
	problems failures
	// obstacles keep part of the edit from being planned for now. The rest goes
	// ahead, and then the run is blocked.
	obstacles failures
	// onlyHarmless says that no step which rolls or removes nodes is safe without that part.
	onlyHarmless bool
	findings     []Finding
	report       api.Report

	at versions
	// systemPools names the pools that end in System mode.
	systemPools []string
	// standIns holds the name that this plan gives to each pool's temporary one.
	standIns map[string]string
	// pools has those that stay, and the copies that replace others.
	pools map[string]*poolDraft
}

func newDraft(known classification) *draft {
	d := &draft{classification: known, standIns: map[string]string{}, pools: map[string]*poolDraft{}}
	d.noteProperties()
	return d
}

func (d *draft) addSteps() {
	d.findings = d.findDrift()
	d.planPower()
	switch {
	case d.Mistake != "":
		d.refuse("%s", d.Mistake)
	case d.Observed == nil:
		d.planCreation()
	default:
		d.planUpdate()
	}
	if d.NeedsEndpoint {
		creation := keep(d.steps, func(s *Step) bool { return s.Kind == CreateCluster })
		d.add(finishing, &Step{Kind: SaveEndpoint, Action: "save its endpoint and CA certificate", Risk: api.RiskHarmless},
			creation...)
	}
	if d.clusterStopped() && !d.stoppedOnPurpose("") && len(d.steps)+len(d.obstacles) > 0 {
		d.steps, d.obstacles = nil, nil
		d.obstruct("cluster %s is stopped, and Azure takes no changes until it runs", d.label).
			advise("Start it with az aks start, or with aksflow start %s", d.Name)
	}
	d.report.Exposed = len(d.findings) > 0 && d.findings[0].exposes()
	d.report.Drift = slices.Concat(d.driftSentences(), d.report.Drift, d.obstacles.texts())
}

func (d *draft) planUpdate() {
	d.problems.checkForm(d.spec, d.label, d.givenValues())
	if len(d.problems) > 0 {
		return // What follows relies on unique names and versions that parse.
	}
	d.planFoundation()
	d.planClusterFields()
	d.planEngine(d.planProperties)
	d.planMaintenance()
	d.planClusterRepair()
	d.planControlPlane()
	d.planPools()
	d.planImages()
	d.planRenewals()
	d.planForce()
	d.reportLogs()
	d.reportRebuiltRecord()
	d.noteSubnetRights()
	if d.Observed.Stopped && !d.stoppedOnPurpose("") {
		d.drift("the cluster is stopped")
	}
	if d.Observed.NoLocalAccounts && d.spec.Imported {
		d.warn("local accounts are disabled, so Rancher cannot fetch an admin kubeconfig: register its agent by hand")
	}
}

// add drafts a step, and returns it. Needs that are nil do not count.
func (d *draft) add(in phase, step *Step, needs ...*Step) *Step {
	step.phase, step.owner = in, d.ownerOf(step.Pool.Name)
	if d.clusterStopped() && step.Kind != SaveEndpoint {
		needs = append(needs, startOf(""))
	}
	step.needs = keep(needs, func(need *Step) bool { return need != nil })
	d.steps = append(d.steps, step)
	return step
}

func (d *draft) refuse(format string, args ...any) *problem {
	return d.problems.add(failure.Refused(format, args...))
}

func (d *draft) obstruct(format string, args ...any) *problem {
	return d.obstacles.add(failure.Blocked(format, args...))
}

// failures collects all that is wrong, so that one edit can fix it all.
type failures []*failure.Failure

func (p *failures) add(f *failure.Failure) *problem {
	*p = append(*p, f)
	return (*problem)(f)
}

// problem is a failure that has been collected, and so is no error to handle.
type problem failure.Failure

func (p *problem) advise(format string, args ...any) { p.Remedy = fmt.Sprintf(format, args...) }

// texts returns the sentence of each failure once.
func (p failures) texts() (texts []string) {
	for _, f := range p {
		texts = appendNew(texts, f.Error())
	}
	return texts
}

// failure returns them as one. That has a remedy of its own only if there is no other failure to put right.
func (p failures) failure() *failure.Failure {
	if texts := p.texts(); len(texts) > 1 {
		return &failure.Failure{Outcome: p[0].Outcome, Reason: strings.Join(texts, "; ")}
	}
	return p[0]
}
