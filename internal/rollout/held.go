package rollout

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/text"
)

// AnnotationShown is on a rollout of held steps, and has the [DigestOfPlans] that its author was shown.
const AnnotationShown = "rollout.aksflow.io/shown"

// ErrNothingHeld means that a rollout of held steps would have no member.
var ErrNothingHeld = failure.Refused("no cluster that its stages select holds steps for an approval")

// UndecidedError names the clusters of which it is not known yet what they hold.
type UndecidedError []string

func (e UndecidedError) Error() string {
	return "aksflow has yet to plan the last edit of " + text.List(e, 5)
}

// holding returns the clusters that wait for an approval. A pipeline starts the rollout a moment after its apply, so
// one that has yet to be planned must not be taken for one that holds nothing.
func holding(clusters []Cluster) ([]Cluster, error) {
	if undecided := collect.Filter(clusters, func(c Cluster) bool { return c.Undecided }); len(undecided) > 0 {
		return nil, UndecidedError(clusterNames(undecided))
	}
	return collect.Filter(clusters, func(c Cluster) bool { return c.Held != "" }), nil
}

// notePlans fixes what the rollout may approve, and in whose name.
func notePlans(r *v1alpha1.Rollout, hashes []string) error {
	if hashes == nil {
		return ErrNothingHeld
	}
	r.Status.HeldPlans = strings.Join(collect.Union(hashes), " ")
	if shown := r.Annotations[AnnotationShown]; shown != "" && shown != DigestOfPlans(r) {
		return failure.Refused(
			"the held steps have changed since they were shown to its author. Delete it, and start another")
	}
	if author := r.Annotations[api.AnnotationEditedBy]; !strings.Contains(author, "\n") {
		r.Status.Approver = author
	}
	return nil
}

// DigestOfPlans identifies all that the members hold.
func DigestOfPlans(r *v1alpha1.Rollout) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(r.Status.HeldPlans)))
}

// MayApprove reports whether a member held those steps at the start. A hash is that of one update of one cluster.
func MayApprove(r *v1alpha1.Rollout, hash string) bool {
	return slices.Contains(strings.Fields(r.Status.HeldPlans), hash)
}
