package plan

import (
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
)

// CreateDoubt is how long after an unanswered create a 404 proves nothing.
const CreateDoubt = 2 * time.Minute

// Bound returns the cluster that a record belongs to, if it has one yet. A
// record taken over from aks-operator learns its subscription from the credential.
func Bound(record *api.Record, subscription string) (ID, bool) {
	if record.Cluster != "" {
		return ParseID(record.Cluster)
	}
	if base := Baseline(record); base != nil {
		return ID{Subscription: subscription, Group: base.ResourceGroup, Name: base.ClusterName}, true
	}
	return ID{}, false
}

// CheckBinding refuses a spec or credential that names another cluster than the record's.
func CheckBinding(record *api.Record, id ID) error {
	bound, ok := Bound(record, id.Subscription)
	if !ok || strings.EqualFold(bound.String(), id.String()) {
		return nil
	}
	if !strings.EqualFold(bound.Subscription, id.Subscription) {
		// Blocked, so that correcting the Secret is enough.
		return Blocked("the credential is for subscription %s, but this config manages %s. Use a credential for that subscription", id.Subscription, bound)
	}
	return Refused("clusterName and resourceGroup cannot be changed: this config manages %s, and the spec names %s", bound, id)
}

// Unbind forgets a cluster that was asked for and never came to be.
func Unbind(record *api.Record) {
	record.Cluster, record.Created, record.CreateSent, record.Origin = "", false, time.Time{}, nil
}

// bind decides whether the observed cluster, or its absence, is ours to act on.
func (p *planner) bind() error {
	unconfirmed := !p.Record.CreateSent.IsZero()
	if unconfirmed && p.Observed == nil && !p.spec.Imported && p.Now.Sub(p.Record.CreateSent) > CreateDoubt {
		Unbind(&p.record)
		return nil
	}
	if err := CheckBinding(&p.Record, p.ID); err != nil {
		return err
	}
	_, bound := Bound(&p.Record, p.ID.Subscription)
	switch {
	case p.Observed != nil && !bound && !p.spec.Imported:
		return NameTaken(p.label)
	case p.Observed != nil:
		p.record.Cluster, p.record.CreateSent = p.ID.String(), time.Time{}
	case p.spec.Imported || bound && !unconfirmed:
		return Blocked("cluster %s does not exist in Azure (%s), and aksflow will not create it. Check the names and the credential, or delete the config", p.label, p.ID)
	}
	return nil
}

// NameTaken is the failure to create a cluster whose name somebody else has.
func NameTaken(label string) error {
	return Blocked("cluster %s already exists in AKS. Choose another name, or set imported: true to import the existing one", label)
}

// Deletion plans what deleting a config does in Azure. It needs no credential
// unless there is a cluster to delete.
func Deletion(name string, spec api.Spec, record *api.Record, pol policy.Policy) (Plan, error) {
	if !record.Created || spec.Imported || pol.Deletion == policy.DeletionOrphan {
		return Plan{}, nil
	}
	if pol.Deletion == policy.DeletionProtect {
		return Plan{}, Refused("cluster %s is protected from deletion. Set the annotation %s to %s to delete it, or to %s to leave it running",
			Label(name, spec), api.AnnotationDeletion, policy.DeletionDelete, policy.DeletionOrphan)
	}
	steps := []Step{{Kind: RemoveCluster, Action: "be deleted", Risk: api.RiskDeletes}}
	if pol.Paused {
		return Plan{Hold: &Hold{Steps: steps, Paused: true}}, nil
	}
	return Plan{Stages: [][]Step{steps}}, nil
}
