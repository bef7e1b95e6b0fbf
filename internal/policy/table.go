package policy

import (
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/settings"
)

// Annotations has a row for each annotation that people address to aksflow. Parsing, the
// worker's flags, the reference and the chart's lists all come from here: run make generate after a change.
var Annotations = []Annotation{
	{
		Name: api.AnnotationRetry, Kind: KindRequest,
		Trigger: "a retry",
		Help:    "any new value starts a run",
		set:     func(p *Policy, v string) { p.Retry += v },
		inherit: addRequest,
	},
	{
		Name: api.AnnotationPaused, Kind: KindControl,
		Values: []string{"true", "false"},
		Help:   "whether every step is held",
		set:    func(p *Policy, v string) { p.Paused = v == "true" },
	},
	{
		Name: api.AnnotationPauseReason, Kind: KindRequest,
		Help: "why the cluster is paused",
		set:  func(p *Policy, v string) { p.PauseReason = v },
	},
	{
		Name: api.AnnotationApprove, Kind: KindRequest,
		Help: "the hash of the held steps that may start. With " + NowSuffix + " after it, they wait for no window " +
			"or freeze. " + stepsPrefix + "ID,ID approves only those steps. Text after @ makes it a new approval",
		set:     func(p *Policy, v string) { p.Approvals = append(p.Approvals, ApprovalOf(v)) },
		inherit: addApproval,
	},
	{
		Name: api.AnnotationAbort, Kind: KindRequest,
		Trigger: "an abort",
		Help:    "any new value has Azure abort the operations that aksflow started",
		set:     func(p *Policy, v string) { p.Abort += v },
		inherit: addRequest,
	},
	{
		Name: api.AnnotationRollback, Kind: KindControl, IsEdit: true,
		Trigger: "a rollback",
		Help: "POOL=VERSION, separated by commas. Each entry lets the spec lower that pool to that version once. " +
			"POOL=VERSION/IMAGE takes only its node image back. " +
			"Text after @ makes it a new entry",
		parse:   (*Policy).addRollbacks,
		inherit: addEntries,
	},
	{
		Name: api.AnnotationNodeImage, Kind: KindRequest, IsEdit: true,
		Trigger: "a request for the latest node images",
		Help: "any new value brings every pool to the latest node image. One that begins with " + poolsPrefix +
			"NAME,NAME and a space is for those pools. If it ends with" + triedMark +
			"IMAGE,IMAGE, any other image waits for an approval",
		set:     func(p *Policy, v string) { p.NodeImage += v },
		inherit: addRequest,
	},
	{
		Name: api.AnnotationPower, Kind: KindControl, IsEdit: true,
		Trigger: "a stop or a start",
		Help:    "running, stopped, or the hours to run, for the cluster or, after POOL=, for a pool",
		parse:   (*Policy).setPower,
	},
	{
		Name: api.AnnotationSettings, Kind: KindControl, IsEdit: true,
		Trigger: "changed settings",
		Help:    "any AKS property that the spec has no field for, as YAML or JSON",
		parse: func(p *Policy, v string) (err error) {
			p.Settings, err = settings.Parse(v)
			return err
		},
		inherit: mergeSettings,
	},
	{
		Name: api.AnnotationAcceptCluster, Kind: KindControl,
		Help: "the resourceUID of a cluster that has the config's name in Azure, and that it is to manage from now on",
		set:  func(p *Policy, v string) { p.AcceptCluster = v },
	},
	{
		Name: api.AnnotationRequest, Kind: KindRequest, IsEdit: true,
		Trigger: "a command or the drift policy",
		Help:    "the fields that a command or a rollout has asked for by name; only those write it",
		parse:   (*Policy).addFieldRequests,
		inherit: addEntries,
	},
	{
		Name: api.AnnotationRouting, Kind: KindPolicy, IsEdit: true,
		Values: []string{string(RoutingAddOn), string(RoutingApp), string(RoutingOff)},
		Help: "what httpApplicationRouting: true turns on: Azure's retired add-on or its successor; " +
			"off turns the successor off",
		set: func(p *Policy, v string) { p.Routing = Routing(v) },
	},
	{
		Name: api.AnnotationRotation, Kind: KindPolicy, IsEdit: true,
		Values: []string{"refuse", "allow"},
		Help:   "whether a pool may be replaced to change its VM size, disk, zones or max pods",
		set:    func(p *Policy, v string) { p.Rotate = v == "allow" },
	},
	{
		Name: api.AnnotationDrift, Kind: KindPolicy, IsEdit: true,
		Values: []string{"report", "fix"},
		Help:   "whether a field that was changed in Azure is only reported, or put back",
		set:    func(p *Policy, v string) { p.FixesDrift = v == "fix" },
	},
	{
		Name: api.AnnotationPoolUpgrades, Kind: KindPolicy,
		Values: []string{"serial", "parallel"},
		Help:   "whether pools are upgraded one at a time or side by side",
		set:    func(p *Policy, v string) { p.ParallelUpgrades = v == "parallel" },
	},
	{
		Name: api.AnnotationPoolOrder, Kind: KindPolicy,
		Values:  []string{otherPools, "POOL,*,POOL"},
		Pattern: `^[*A-Za-z0-9, ]+$`,
		Help:    "the order in which pools are rolled, with * for all that are not named",
		parse:   (*Policy).setPoolOrder,
	},
	{
		Name: api.AnnotationApproval, Kind: KindSafeguard,
		Values:  []string{"none", required, otherPerson},
		Ranking: []string{"none", required, otherPerson},
		Help:    "whether steps that roll nodes or delete wait for aksflow approve, and whether an editor may approve",
		set: func(p *Policy, v string) {
			p.NeedsApproval = v != "none"
			p.OtherPerson = v == otherPerson
		},
		override: keepOtherPerson,
		inherit:  inheritOtherPerson,
	},
	{
		Name: api.AnnotationWindow, Kind: KindSafeguard,
		Values:  []string{always, daysForm, cronForm},
		Pattern: `^(always|.*[0-9].* [A-Za-z]\S*)$`,
		Help:    "when steps that roll nodes or delete may start, such as " + daysExample,
		parse: func(p *Policy, v string) (err error) {
			p.Window, err = parseWindow(v)
			return err
		},
		inherit: narrowWindow,
		loosens: widensWindow,
	},
	{
		Name: api.AnnotationFreeze, Kind: KindSafeguard,
		Values:   []string{NoFreeze, freezeForm},
		Pattern:  `^(none|[-*0-9][\s\S]*\s[A-Za-z]\S*\s*)$`,
		Help:     "dates on which no step that a window would hold may start, such as " + freezeExample,
		parse:    (*Policy).addFreezes,
		override: keepFreezes,
		inherit:  inheritFreezes,
		loosens:  liftsFreeze,
	},
	{
		Name: api.AnnotationPreflight, Kind: KindSafeguard,
		Values:  []string{"on", "off"},
		Ranking: []string{"off", "on"},
		Help:    "whether quota, VM sizes, subnet addresses, locks and permissions are checked before the first write",
		set:     func(p *Policy, v string) { p.NoChecks = v == "off" },
	},
	{
		Name: api.AnnotationSafeguards, Kind: KindSafeguard,
		Values:  []string{"standard", "strict"},
		Ranking: []string{"standard", "strict"},
		Help:    "whether approvals and windows also hold steps that disrupt, such as scaling a pool down",
		set:     func(p *Policy, v string) { p.Strict = v == "strict" },
	},
	{
		Name: api.AnnotationDeletion, Kind: KindSafeguard,
		Values:  []string{string(DeletionDelete), string(DeletionProtect), string(DeletionOrphan)},
		Ranking: []string{string(DeletionDelete), string(DeletionOrphan), string(DeletionProtect)},
		Help:    "whether deleting the config deletes a cluster that it created, is refused, or leaves the cluster running",
		set:     func(p *Policy, v string) { p.Deletion = Deletion(v) },
	},
	{
		Name: api.AnnotationTrustRancher, Kind: KindSafeguard, NotOnRancher: true,
		Values: []string{string(TrustPolicies), string(TrustApprovals), string(TrustNone)},
		Help:   "which annotations on Rancher's cluster count: all but approvals, approvals too, or none",
		set:    func(p *Policy, v string) { p.Trust = Trust(v) },
		loosens: func(p, before *Policy, _ time.Time) bool {
			return p.Trust == TrustApprovals && before.Trust != TrustApprovals
		},
	},
}
