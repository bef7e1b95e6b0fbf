package plan

import (
	"cmp"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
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
	record.Cluster, record.Created, record.Origin = "", false, nil
	record.ClusterUID, record.CreateSent, record.CreateMark = "", time.Time{}, ""
}

// IntendCreate claims a cluster before its create is sent, so that no crash leaks one.
func IntendCreate(record *api.Record, id ID, spec api.Spec, mark string, now time.Time) {
	record.Cluster, record.Created, record.Origin = id.String(), true, spec.DeepCopy()
	record.ClusterUID, record.CreateSent, record.CreateMark = "", now.UTC(), mark
}

// Confirm notes that the record's cluster exists, and which one it is.
func Confirm(record *api.Record, cluster *Cluster) {
	record.ClusterUID, record.CreateSent, record.CreateMark = cmp.Or(cluster.UID, record.ClusterUID), time.Time{}, ""
}

// Recognizes reports whether the cluster that has the record's name is the record's own.
func Recognizes(record *api.Record, cluster *Cluster) bool {
	switch {
	case record.ClusterUID != "" && cluster.UID != "":
		return record.ClusterUID == cluster.UID
	case record.CreateSent.IsZero():
		return true // The record has yet to learn the UID.
	case record.CreateMark != "":
		return record.CreateMark == cluster.CreateMark
	}
	return cluster.CreateMark == "" && resembles(record, cluster) // The create is from a release that set no mark.
}

// MayDelete is [Recognizes] for a deletion, which gets no later chance to learn the UID.
func MayDelete(record *api.Record, cluster *Cluster) bool {
	return Recognizes(record, cluster) && (record.ClusterUID != "" || resembles(record, cluster))
}

// resembles compares a setting that Azure never changes.
func resembles(record *api.Record, cluster *Cluster) bool {
	base := Baseline(record)
	return base == nil || base.DNSPrefix == "" || strings.EqualFold(base.DNSPrefix, cluster.DNSPrefix)
}

// identify drops from the record what is not about the observed cluster.
func (in *Input) identify() {
	record := &in.Record
	switch {
	case in.Observed == nil || Recognizes(record, in.Observed):
	case !record.CreateSent.IsZero(): // Somebody else got the name first.
		if CheckBinding(record, in.ID) != nil {
			in.Observed = nil // The spec names another cluster by now.
		}
		Unbind(record)
	case in.Policy.AcceptCluster == in.Observed.UID:
		// Nothing in it was ever listed or made by us. The settled spec stays, so that accepting is no edit.
		*record = api.Record{
			Version: record.Version, Config: record.Config, Cluster: record.Cluster, Attempt: record.Attempt, Inherited: record.Inherited,
			Settled: record.Settled, Origin: record.Origin, Serial: record.Serial + 1, Retried: in.Policy.Retry,
		}
	}
	if _, bound := Bound(record, ""); !bound {
		// What a rejected creation claimed says nothing about any cluster that exists.
		record.Owned, record.Pending, record.ConnectLogs, record.Subnet = api.Names{}, nil, false, ""
	}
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
	case p.Observed != nil && !Recognizes(&p.Record, p.Observed):
		return Blocked("cluster %s was deleted in Azure, and another cluster has its name now. aksflow does not change or delete that one. "+
			"To manage it all the same, %s", p.label, p.Policy.HowToSet(api.AnnotationAcceptCluster, p.Observed.UID))
	case p.Observed != nil:
		p.record.Cluster = p.ID.String()
		Confirm(&p.record, p.Observed)
	case p.spec.Imported || bound && !unconfirmed:
		return Blocked("cluster %s does not exist in Azure (%s), and aksflow will not create it. Check the names and the credential, or delete the config", p.label, p.ID)
	}
	return nil
}

// NameTaken is the failure to create a cluster whose name somebody else has.
func NameTaken(label string) error {
	return Blocked("cluster %s already exists in AKS. Choose another name, or set imported: true to import the existing one", label)
}
