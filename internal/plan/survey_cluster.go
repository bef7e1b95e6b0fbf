package plan

import (
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/record"
)

// CreateDoubt is how long after an unanswered create a 404 proves nothing.
const CreateDoubt = 2 * time.Minute

// Bound returns the cluster that a record belongs to, if it has one yet. A
// record taken over from aks-operator learns its subscription from the credential.
func Bound(r *api.Record, subscription string) (aks.ID, bool) {
	if r.Cluster != "" {
		return aks.ParseID(r.Cluster)
	}
	if base := record.Baseline(r); base != nil {
		return aks.ID{Subscription: subscription, Group: base.ResourceGroup, Name: base.ClusterName}, true
	}
	return aks.ID{}, false
}

func isBound(r *api.Record) bool {
	_, bound := Bound(r, "")
	return bound
}

// CheckBinding refuses a spec or credential that names another cluster than the record's.
func CheckBinding(r *api.Record, id aks.ID) error {
	bound, ok := Bound(r, id.Subscription)
	if !ok || strings.EqualFold(bound.String(), id.String()) {
		return nil
	}
	if !strings.EqualFold(bound.Subscription, id.Subscription) {
		// Blocked, so that correcting the Secret is enough.
		return failure.Blocked("the credential is for subscription %s, but this config manages %s", id.Subscription, bound).
			Advise("Use a credential for that subscription")
	}
	return failure.Refused(
		"clusterName and resourceGroup cannot be changed: this config manages %s, and the spec names %s", bound, id)
}

// Recognizes reports whether the cluster that has the record's name is the record's own.
func Recognizes(r *api.Record, cluster *aks.Cluster) bool {
	switch {
	case r.ClusterUID != "" && cluster.UID != "":
		return r.ClusterUID == cluster.UID
	case r.CreateSent.IsZero():
		return true // The record has yet to learn the UID.
	case r.CreateMark != "":
		return r.CreateMark == cluster.CreateMark
	}
	return cluster.CreateMark == "" && resembles(r, cluster) // The create is from a release that set no mark.
}

// See returns what to keep of a reading, which is nil if Azure has no such cluster.
// It keeps nothing of a cluster that is somebody else's.
func See(r *api.Record, spec api.Spec, live *aks.Cluster) api.Seen {
	if live != nil && (isBound(r) || spec.Imported) && Recognizes(r, live) {
		seen := live.Seen()
		seen.Opened = !seen.Restricted && (r.Seen.Restricted || r.Seen.Opened) && spec.AuthorizedIPRanges == nil
		return seen
	}
	return api.Seen{Gone: r.Seen.Gone || r.Seen.KubernetesVersion != ""}
}

// MayDelete is [Recognizes] for a deletion, which gets no later chance to learn the UID.
func MayDelete(r *api.Record, cluster *aks.Cluster) bool {
	return Recognizes(r, cluster) && (r.ClusterUID != "" || resembles(r, cluster))
}

// resembles compares a setting that Azure never changes.
func resembles(r *api.Record, cluster *aks.Cluster) bool {
	base := record.Baseline(r)
	return base == nil || base.DNSPrefix == "" || strings.EqualFold(base.DNSPrefix, cluster.DNSPrefix)
}

// identify drops from the record what is not about the observed cluster.
func (sit *situation) identify() {
	r := &sit.Record
	switch {
	case sit.Observed == nil:
	case !isBound(r) && !sit.Spec.Imported && sit.Observed.UID != "" && sit.Policy.AcceptCluster == sit.Observed.UID:
		// The spec is taken as it is, since it may be that of an earlier config of this very cluster.
		r.Origin, r.Settings, r.Routing = sit.Spec.DeepCopy(), sit.Policy.Settings.String(), string(sit.Policy.Routing)
		record.Accept(r, sit.ID.String(), sit.Policy.Retry)
	case Recognizes(r, sit.Observed):
	case !r.CreateSent.IsZero(): // Somebody else got the name first.
		if CheckBinding(r, sit.ID) != nil {
			sit.Observed = nil // The spec names another cluster by now.
		}
		record.Unbind(r)
	case sit.Policy.AcceptCluster == sit.Observed.UID:
		record.Accept(r, "", sit.Policy.Retry)
	}
	if !isBound(r) {
		record.DropClaims(r)
	}
}

// bind decides whether the observed cluster, or its absence, is ours to act on.
func (sit *situation) bind() error {
	unconfirmed := !sit.Record.CreateSent.IsZero()
	if unconfirmed && sit.Observed == nil && !sit.spec.Imported && sit.Now.Sub(sit.Record.CreateSent) > CreateDoubt {
		record.Unbind(&sit.Record)
		return nil
	}
	if err := CheckBinding(&sit.Record, sit.ID); err != nil {
		return err
	}
	switch bound := isBound(&sit.Record); {
	case sit.Observed != nil && !bound && !sit.spec.Imported:
		taken := NameTaken(sit.label)
		if uid := sit.Observed.UID; uid != "" {
			taken.Remedy += ". To manage it with this config all the same, " +
				sit.Policy.HowToSet(api.AnnotationAcceptCluster, uid)
		}
		return taken
	case sit.Observed != nil && !Recognizes(&sit.Record, sit.Observed):
		return failure.Blocked("cluster %s was deleted in Azure, and another cluster has its name now. "+
			"aksflow does not change or delete that one", sit.label).
			Advise("To manage it all the same, %s", sit.Policy.HowToSet(api.AnnotationAcceptCluster, sit.Observed.UID))
	case sit.Observed != nil:
		sit.Record.Cluster = sit.ID.String()
		record.Confirm(&sit.Record, sit.Observed.UID)
	case sit.spec.Imported || bound && !unconfirmed:
		return failure.Blocked("cluster %s does not exist in Azure (%s), and aksflow will not create it",
			sit.label, sit.ID).
			Advise("Check the names and the credential, or delete the config")
	}
	return nil
}

// NameTaken is the failure to create a cluster whose name somebody else has.
func NameTaken(label string) *failure.Failure {
	return failure.Blocked("cluster %s already exists in AKS", label).
		Advise("Choose another name, or set imported: true to import the existing one")
}
