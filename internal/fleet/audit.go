package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/history"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/standard"
	"github.com/aksflow/aksflow/internal/status"
)

// Audit is what has become of each cluster of a rollout.
type Audit struct {
	Namespace string        `json:"namespace"`
	Name      string        `json:"name"`
	State     rollout.State `json:"state"`
	Message   string        `json:"message"`
	// Author has created the rollout or its Standard, for that Reason.
	Author  string          `json:"author,omitempty"`
	Reason  string          `json:"reason,omitempty"`
	Started time.Time       `json:"started,omitzero"`
	Ended   time.Time       `json:"ended,omitzero"`
	Members []AuditedMember `json:"members"`
	// Note says why the runs could not be read.
	Note string `json:"note,omitempty"`
}

// AuditedMember is one cluster.
type AuditedMember struct {
	status.Names
	Stage string `json:"stage,omitempty"`
	// State is also exempt, for a cluster that a Standard has kept out. Why is for any but done.
	State   string    `json:"state"`
	Why     string    `json:"why,omitempty"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	Editors []string  `json:"editors,omitempty"`
	// StageApproval is that of its stage, and Approvals are those of its own steps.
	StageApproval *v1alpha1.StageApproval  `json:"stageApproval,omitempty"`
	Approvals     []v1alpha1.StageApproval `json:"approvals,omitempty"`
	Changes       []AuditedChange          `json:"changes,omitempty"`
	// Failures has also those that a retry has cured.
	Failures []string `json:"failures,omitempty"`
}

// AuditedChange is one value.
type AuditedChange struct {
	// Resource is the cluster, or one of its pools.
	Resource string `json:"resource,omitempty"`
	Field    string `json:"field"`
	Before   string `json:"before"`
	After    string `json:"after"`
	// Confirmed says that Azure was read with both. Otherwise After is only what was asked for.
	Confirmed bool `json:"confirmed"`

	sent bool
}

// Audit joins a rollout with its members' runs. Where Temporal has none, the values are those that the config keeps.
func (f *Fleet) Audit(ctx context.Context, r *v1alpha1.Rollout) (*Audit, error) {
	a := &Audit{
		Namespace: r.Namespace, Name: r.Name, State: rollout.StateOfRollout(r), Message: rollout.Message(r),
		Author: strings.ReplaceAll(cmp.Or(r.Status.Approver, r.Annotations[api.AnnotationEditedBy]), "\n", ", "),
		Reason: r.Annotations[edit.AnnotationReason], Members: membersOf(r),
		Started: cmp.Or(r.Status.Started, &metav1.Time{}).UTC(), Ended: cmp.Or(r.Status.Ended, &metav1.Time{}).UTC(),
	}
	live := map[string]*api.AKSClusterConfig{}
	if err := f.eachConfig(ctx, r.Namespace, func(c *api.AKSClusterConfig) { live[c.Name] = c }); err != nil &&
		!IsDenied(err) {
		return nil, err
	}
	runs, err := f.runsOf(ctx, r, a.Members)
	if err != nil {
		a.Note = "The runs could not be read, so no value is confirmed, and approvals and cured failures are missing: " +
			err.Error()
	}
	for i := range a.Members {
		m := &a.Members[i]
		for _, run := range slices.Backward(runs[m.Name]) {
			m.add(run)
		}
		if config := live[m.Name]; config != nil && rollout.HasMember(r, config) {
			m.complete(r, config)
		}
		if !slices.Contains([]string{done, partial, failed}, m.State) {
			m.Ended = time.Time{}
		}
	}
	return a, ctx.Err()
}

const done, partial, failed = "done", "partial", "failed"

func membersOf(r *v1alpha1.Rollout) []AuditedMember {
	all := []AuditedMember{}
	for _, s := range r.Status.Stages {
		add := func(m v1alpha1.Member, state string) {
			names := status.Names{Namespace: r.Namespace, Name: m.Name, ClusterName: m.ClusterName}
			all = append(all, AuditedMember{
				Names: names, Stage: s.Name, State: state, Why: m.Reason,
				StageApproval: s.Approval,
			})
		}
		for _, m := range slices.Concat(s.Members, rollout.Partial(&s)) {
			add(m, rollout.StateOf(&m))
		}
		for _, m := range rollout.Skipped(&s) {
			add(m, "skipped")
		}
		for _, name := range s.Done {
			add(v1alpha1.Member{Name: name}, done)
		}
		for _, name := range s.Pending {
			add(v1alpha1.Member{Name: name}, "not begun")
		}
	}
	for _, e := range cmp.Or(r.Spec.Standard, &v1alpha1.Origin{}).Exemptions {
		names := status.Names{Namespace: r.Namespace, ClusterName: e.Cluster}
		all = append(all, AuditedMember{Names: names, State: "exempt", Why: standard.DescribeExemption(e)})
	}
	return all
}

// runsOf returns each member's runs for the rollout, the newest first.
func (f *Fleet) runsOf(ctx context.Context, r *v1alpha1.Rollout, members []AuditedMember) (map[string][]*history.Run,
	error,
) {
	temporal, err := f.Temporal.Dial(ctx)
	if err != nil {
		return nil, err
	}
	defer temporal.Close()
	names := sets.New(collect.Map(members, func(m AuditedMember) string { return m.Name })...)
	all, err := temporal.Search(ctx, func(n status.Names) bool { return n.Namespace == r.Namespace && names.Has(n.Name) },
		history.Period{Since: r.CreationTimestamp.Time})
	runs := map[string][]*history.Run{}
	for _, run := range all {
		if run.Rollout == r.Name {
			runs[run.Cluster.Name] = append(runs[run.Cluster.Name], run)
		}
	}
	return runs, err
}

// add takes the runs in their order.
func (m *AuditedMember) add(run *history.Run) {
	m.ClusterName = cmp.Or(m.ClusterName, run.Cluster.ClusterName)
	m.Started, m.Ended = cmp.Or(m.Started, run.Started), run.Ended
	m.Editors = collect.Union(m.Editors, collect.Map(run.Editors, status.Describe))
	approval := v1alpha1.StageApproval{By: status.Describe(run.Approver), Reason: run.Reason}
	if approval != (v1alpha1.StageApproval{}) && !slices.Contains(m.Approvals, approval) {
		m.Approvals = append(m.Approvals, approval)
	}
	if run.Outcome.Failed() {
		m.Failures = append(m.Failures, run.Ended.UTC().Format(time.RFC3339)+": "+run.MessageWithoutUndo)
	}
	for _, step := range run.Steps {
		m.addStep(&step)
	}
}

// addStep keeps each field's first value and its last. A step is done only once Azure was read with its values.
func (m *AuditedMember) addStep(step *status.Step) {
	resource := step.Resource()
	for _, c := range step.Changes {
		same := func(other AuditedChange) bool { return other.Resource == resource && other.Field == c.Field }
		switch known := collect.Find(m.Changes, same); {
		case plan.IsRepair(c), known != nil && known.sent && step.Started.IsZero(): // A later hop hides no earlier one.
			continue
		case known == nil:
			m.Changes = append(m.Changes, AuditedChange{Resource: resource, Field: c.Field, Before: c.From})
		}
		change := collect.Find(m.Changes, same)
		change.After, change.Confirmed, change.sent = c.To, step.State == status.StepDone, !step.Started.IsZero()
	}
	// Sending a failed write again has no values of its own, since Azure shows them from the first try on.
	for i := range m.Changes {
		if m.Changes[i].Resource == resource && m.Changes[i].sent && step.State == status.StepDone &&
			slices.ContainsFunc(step.Changes, plan.IsRepair) {
			m.Changes[i].Confirmed = true
		}
	}
}

// complete adds what the config knows, where no run has told it.
func (m *AuditedMember) complete(r *v1alpha1.Rollout, config *api.AKSClusterConfig) {
	at, changes, policies := edit.MadeBy(r, config)
	m.ClusterName = cmp.Or(m.ClusterName, config.Spec.ClusterName)
	if !m.Started.IsZero() { // No step has the policies, since Azure knows nothing of them.
		changes = policies
	}
	for _, c := range changes {
		m.Changes = append(m.Changes, AuditedChange{Field: c.Field, Before: c.From, After: c.To})
	}
	m.Started = cmp.Or(m.Started, at)
}
