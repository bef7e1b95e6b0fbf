// Package policy reads the annotations that say how and when a cluster may change. [Annotations] describes them all.
package policy

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/settings"
)

// Routing says what httpApplicationRouting drives.
type Routing string

// The routing policies.
const (
	RoutingAddOn Routing = "add-on"
	RoutingApp   Routing = "app-routing"
	RoutingOff   Routing = "off"
)

// Deletion says what deleting a config does to the cluster that it created.
type Deletion string

// The deletion policies.
const (
	DeletionDelete  Deletion = "delete"
	DeletionProtect Deletion = "protect"
	DeletionOrphan  Deletion = "orphan"
)

// Trust says which of the annotations on Rancher's cluster count.
type Trust string

// The levels of trust.
const (
	TrustPolicies  Trust = "policies"
	TrustApprovals Trust = "approvals"
	TrustNone      Trust = "none"
)

// The values of the approval policy that ask for one.
const (
	required    = "required"
	otherPerson = "other-person"
)

// Policy is the policies and controls in force for one cluster.
type Policy struct {
	Routing          Routing
	Deletion         Deletion
	Rotate           bool
	FixesDrift       bool
	ParallelUpgrades bool
	PoolOrder        PoolOrder
	NeedsApproval    bool
	// OtherPerson says that no editor may give that approval.
	OtherPerson bool
	Strict      bool
	// Window is nil if steps may start at any time.
	Window *Window
	// freezes are in order, and none touches the next.
	freezes []span
	// NoChecks turns off the checks before the first write.
	NoChecks bool

	Trust Trust

	Paused      bool
	PauseReason string
	// Approvals holds the approve annotations that count, the config's first.
	Approvals []string
	// Retry, Abort and NodeImage hold those annotations of the config and of Rancher's cluster: see [Renewed].
	Retry, Abort, NodeImage string
	Power                   Powers
	// Settings is what the settings annotation sets.
	Settings settings.Document
	// Requests holds the entries of the request annotations.
	Requests []api.Request
	// Rollbacks holds the entries of the rollback annotations.
	Rollbacks []Rollback
	// AcceptCluster is the resourceUID of a replacement that a person has accepted.
	AcceptCluster string

	// InForce says where each policy comes from, and a pause and the power if they are set.
	InForce []Choice
	// Ignored has a sentence for each annotation on Rancher's cluster that does not count.
	Ignored []string
	// ownedByRancher says that the config has a cluster in Rancher.
	ownedByRancher bool
	// followsRancher says that the config has a cluster in Rancher whose annotations count.
	followsRancher bool
}

// Holds reports whether approvals, windows and earlier failures keep back a step of that risk.
func (p *Policy) Holds(risk api.Risk) bool {
	return risk != api.RiskHarmless && (risk != api.RiskDisrupts || p.Strict)
}

// InRancher reports whether the config has a cluster in Rancher.
func (p *Policy) InRancher() bool { return p.ownedByRancher }

// TakesApprovalsInRancher reports whether an approval on Rancher's cluster counts. Where no policy
// asks for one, it only guards against a mistake, which the cluster's owner may overrule.
func (p *Policy) TakesApprovalsInRancher() bool {
	return p.followsRancher && (p.Trust == TrustApprovals || !p.NeedsApproval)
}

// Source returns where the policy, the pause or the power of that name comes from, or "".
func (p *Policy) Source(annotation string) Source { return p.choice(annotation).Source }

func (p *Policy) choice(annotation string) Choice {
	return ptr.Deref(collect.Find(p.InForce, func(c Choice) bool { return c.Annotation == annotation }), Choice{})
}

// HowToSet tells a person how to give an annotation a value, on the object where that takes effect.
func (p *Policy) HowToSet(annotation, value string) string {
	if p.followsRancher && p.Source(annotation) != FromConfig {
		return HowToSetInRancher(annotation, value)
	}
	return fmt.Sprintf("set the annotation %s to %s on the config", annotation, value)
}

// HowToSetInRancher tells a person how to give an annotation a value in Rancher's form.
func HowToSetInRancher(annotation, value string) string {
	return fmt.Sprintf("set the annotation %s to %s on the cluster in Rancher, under Labels & Annotations",
		annotation, value)
}
