// Package policy reads the annotations that say how and when a cluster may change.
package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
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

// NowSuffix follows the hash in an approval that overrides the window.
const NowSuffix = ":now"

// The values of the approval policy that ask for one.
const (
	required    = "required"
	otherPerson = "other-person"
)

// ApprovalOf returns an approve annotation without the mark that only makes it a new one.
func ApprovalOf(annotation string) string {
	approval, _, _ := strings.Cut(annotation, "@")
	return strings.TrimSpace(approval)
}

// Edits lists the annotations that, like the spec, choose what is done in Azure. Whoever changes
// one is an editor of the update. The chart's admission policies have the same list.
var Edits = []string{
	api.AnnotationSettings, api.AnnotationRollback, api.AnnotationNodeImage, api.AnnotationPower, api.AnnotationRotation,
	api.AnnotationRouting,
	api.AnnotationRequest,
}

// Policy is the policies and controls in force for one cluster.
type Policy struct {
	Routing          Routing
	Deletion         Deletion
	Rotate           bool
	ParallelUpgrades bool
	NeedsApproval    bool
	// OtherPerson says that no editor may give that approval.
	OtherPerson bool
	Strict      bool
	// Window is nil if steps may start at any time.
	Window  *Window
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
	// followsRancher says that the config has a cluster in Rancher whose annotations count.
	followsRancher bool
}

// Holds reports whether approvals, windows and earlier failures keep back a step of that risk.
func (p *Policy) Holds(risk api.Risk) bool {
	return risk != api.RiskHarmless && (risk != api.RiskDisrupts || p.Strict)
}

// Setting describes one policy, for flags and the manual.
type Setting struct {
	Annotation string
	// Values lists what is accepted, the built-in default first.
	Values []string
	Help   string
	set    func(*Policy, string)
}

// Settings lists every policy.
var Settings = []Setting{
	{
		api.AnnotationRouting,
		[]string{string(RoutingAddOn), string(RoutingApp), string(RoutingOff)},
		"what httpApplicationRouting: true turns on: Azure's retired add-on or its successor; off turns the successor off",
		func(p *Policy, v string) { p.Routing = Routing(v) },
	},
	{
		api.AnnotationRotation,
		[]string{"refuse", "allow"},
		"whether a pool may be replaced to change its VM size, disk, zones or max pods",
		func(p *Policy, v string) { p.Rotate = v == "allow" },
	},
	{
		api.AnnotationPoolUpgrades,
		[]string{"serial", "parallel"},
		"whether pools are upgraded one at a time or side by side",
		func(p *Policy, v string) { p.ParallelUpgrades = v == "parallel" },
	},
	{
		api.AnnotationApproval,
		[]string{"none", required, otherPerson},
		"whether steps that roll nodes or delete wait for aksflow approve, and whether an editor may approve",
		func(p *Policy, v string) { p.NeedsApproval, p.OtherPerson = v != "none", v == otherPerson },
	},
	{
		api.AnnotationWindow,
		[]string{always, daysForm, cronForm},
		"when steps that roll nodes or delete may start, such as " + daysExample,
		nil, // Not a choice of words: see apply.
	},
	{
		api.AnnotationFreeze,
		[]string{NoFreeze, freezeForm},
		"dates on which no step that a window would hold may start, such as " + freezeExample,
		nil,
	},
	{
		api.AnnotationPreflight,
		[]string{"on", "off"},
		"whether quota, VM sizes, subnet addresses, locks and permissions are checked before the first write",
		func(p *Policy, v string) { p.NoChecks = v == "off" },
	},
	{
		api.AnnotationSafeguards,
		[]string{"standard", "strict"},
		"whether approvals and windows also hold steps that disrupt, such as scaling a pool down",
		func(p *Policy, v string) { p.Strict = v == "strict" },
	},
	{
		api.AnnotationDeletion,
		[]string{string(DeletionDelete), string(DeletionProtect), string(DeletionOrphan)},
		"whether deleting the config deletes a cluster that it created, is refused, or leaves the cluster running",
		func(p *Policy, v string) { p.Deletion = Deletion(v) },
	},
	{
		api.AnnotationTrustRancher,
		[]string{string(TrustPolicies), string(TrustApprovals), string(TrustNone)},
		"which annotations on Rancher's cluster count: all but approvals, approvals too, or none",
		func(p *Policy, v string) { p.Trust = Trust(v) },
	},
}

// Defaults holds process-wide values by annotation name.
type Defaults map[string]string

// Controls returns the annotations that people address to aksflow.
func Controls(annotations map[string]string) map[string]string {
	controls := map[string]string{}
	for name, value := range annotations {
		if strings.HasPrefix(strings.ToLower(name), api.AnnotationPrefix) && name != api.AnnotationRecord {
			controls[name] = value
		}
	}
	return controls
}

func (p *Policy) apply(name, value string) (err error) {
	switch name {
	case api.AnnotationRetry:
		p.Retry = value
	case api.AnnotationAbort:
		p.Abort = value
	case api.AnnotationNodeImage:
		p.NodeImage = value
	case api.AnnotationSettings:
		p.Settings, err = settings.Parse(value)
	case api.AnnotationPower:
		p.Power, err = parsePowers(value)
	case api.AnnotationFreeze:
		p.freezes, err = parseFreeze(value)
	case api.AnnotationRollback:
		var entries []Rollback
		entries, err = parseRollbacks(value)
		p.Rollbacks = append(p.Rollbacks, entries...)
	case api.AnnotationRequest:
		var entries []api.Request
		entries, err = ParseRequests(value)
		p.Requests = append(p.Requests, entries...)
	case api.AnnotationPauseReason:
		p.PauseReason = value
	case api.AnnotationApprove:
		p.Approvals = append(p.Approvals, ApprovalOf(value))
	case api.AnnotationAcceptCluster:
		p.AcceptCluster = value
	case api.AnnotationPaused:
		value, err = choose(value, []string{"true", "false"})
		p.Paused = value == "true"
	case api.AnnotationWindow:
		p.Window, err = parseWindow(value)
	default:
		i := slices.IndexFunc(Settings, func(s Setting) bool { return s.Annotation == name })
		if i < 0 {
			return fmt.Errorf("unknown name; the names are %s", strings.Join(Names(), ", "))
		}
		value, err = choose(value, Settings[i].Values)
		Settings[i].set(p, value)
	}
	return err
}

func choose(value string, choices []string) (string, error) {
	if lower := strings.ToLower(value); slices.Contains(choices, lower) {
		return lower, nil
	}
	return "", fmt.Errorf("%q is not one of %s", value, strings.Join(choices, ", "))
}

// Names lists every annotation that people may set.
func Names() []string {
	all := []string{
		api.AnnotationRetry, api.AnnotationPaused, api.AnnotationPauseReason, api.AnnotationApprove,
		api.AnnotationAbort, api.AnnotationRollback, api.AnnotationNodeImage, api.AnnotationPower, api.AnnotationSettings,
		api.AnnotationAcceptCluster,
		api.AnnotationRequest,
	}
	for _, s := range Settings {
		all = append(all, s.Annotation)
	}
	return all
}

// IsRequest reports whether an annotation asks for something once, and so has no earlier value worth going back to.
func IsRequest(name string) bool {
	return slices.Contains([]string{
		api.AnnotationRetry, api.AnnotationAbort, api.AnnotationNodeImage, api.AnnotationApprove, api.AnnotationPauseReason,
		api.AnnotationRequest,
	}, name)
}

// Mistakes returns the names of the annotations that cannot be read.
func Mistakes(annotations map[string]string) []string {
	var wrong []string
	for name, value := range Controls(annotations) {
		if new(Policy).apply(name, strings.TrimSpace(value)) != nil {
			wrong = append(wrong, name)
		}
	}
	slices.Sort(wrong)
	return wrong
}
