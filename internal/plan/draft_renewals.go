package plan

import (
	"fmt"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/record"
)

// Renewal is a task that has a call of its own. It leaves no value in Azure, so only the record tells that it is done.
type Renewal struct {
	Task api.Task
	Kind Kind
	// State is the cluster's while it runs.
	State aks.State

	action, effect, inRancher string
}

var renewals = []Renewal{{
	Task: api.TaskRotateCertificates, Kind: RotateCertificates, State: aks.RotatingCertificates,
	action: "rotate its certificates",
	effect: "rotating the certificates rebuilds every node, and may take the cluster down for 30 minutes. " +
		"Every kubeconfig and service account token stops working",
	inRancher: "Rancher loses its access, since it keeps its own copy of the CA and a token. aksflow renews the CA " +
		"Secret. Rancher reads that again only if you clear status.apiEndpoint and status.serviceAccountTokenSecret " +
		"of its cluster",
}, {
	Task: api.TaskResetServicePrincipal, Kind: ResetServicePrincipal, State: aks.RefreshingServicePrincipal,
	action:    "give its service principal the credential's secret",
	effect:    "resetting the service principal gives every pool the latest node image",
	inRancher: "Rancher keeps its access, which does not rest on that secret. Its agent restarts with its node",
}}

// Renewal returns the one that such a step carries out, or nil.
func (k Kind) Renewal() *Renewal {
	return collect.Find(renewals, func(r Renewal) bool { return r.Kind == k })
}

// renewing returns the task of aksflow's last write to the cluster, unless that is done, withdrawn or none.
func (sit *situation) renewing() *Renewal {
	if r := Kind(sit.unfinished("").Step).Renewal(); r != nil && record.HasTask(&sit.Record, r.Task) {
		return r
	}
	return nil
}

// followRenewal notes what has become of a renewal that no step saw end.
func (sit *situation) followRenewal() {
	renewal, w := sit.renewing(), sit.unfinished("")
	switch state := sit.Observed.StateOf(""); {
	case renewal == nil, sit.Observed == nil, w.Failure != "", w.Rejected:
	case state == renewal.State:
		record.NoteArrival(&sit.Record)
	case state == aks.Succeeded && record.Arrived(w):
		record.FinishTask(&sit.Record, renewal.Task)
		record.Verified(&sit.Record, "")
	case state == aks.Succeeded, state.Broken() && !record.Arrived(w):
		w.Failure = fmt.Sprintf("aksflow asked Azure to %s and got no answer, so it cannot tell whether that was done. "+
			"Look in the cluster's activity log. Then retry to send it again, or run aksflow undo %s",
			renewal.action, sit.Name)
		w.Retry = sit.Policy.Retry
		record.Fail(&sit.Record, w, api.OutcomeRefused)
	}
}

func (d *draft) planRenewals() {
	var steps []*Step
	for _, r := range renewals {
		if !record.HasTask(&d.Record, r.Task) {
			continue
		}
		in := onCluster
		if begun := d.renewing(); begun != nil && begun.Kind == r.Kind {
			in = awaiting // Another write to the cluster would take its place in the record.
		}
		step := d.inheritRisk(&Step{Kind: r.Kind, Action: r.action, Risk: api.RiskRolls}, d.Observed.State)
		step.Risk = api.RiskRolls
		steps = append(steps, d.add(in, step))
		d.warn(r.effect)
		if d.Policy.InRancher() {
			d.warn(r.inRancher)
		}
	}
	if record.HasTask(&d.Record, api.TaskRotateCertificates) || record.HasTask(&d.Record, api.TaskRenewEndpoint) {
		d.NeedsEndpoint = false
		d.add(onCluster, &Step{Kind: SaveEndpoint, Action: "save its new CA certificate", Risk: api.RiskHarmless},
			keep(steps, func(s *Step) bool { return s.Kind == RotateCertificates })...)
	}
}
