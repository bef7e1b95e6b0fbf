package api

// Finalizer is the one that aks-operator uses, so that either program can
// finish a deletion that the other saw begin.
const Finalizer = "wrangler.cattle.io/aks-controller-remove"

// AnnotationPrefix starts the name of every annotation that aksflow reads.
const AnnotationPrefix = "aksflow.io/"

// AnnotationRecord holds the [Record]. Only aksflow writes it.
const AnnotationRecord = AnnotationPrefix + "record"

// Controls: annotations that act on one update.
const (
	// AnnotationRetry starts a run whenever its value changes.
	AnnotationRetry = AnnotationPrefix + "retry"
	// AnnotationPaused holds every step while it is "true".
	AnnotationPaused = AnnotationPrefix + "paused"
	// AnnotationPauseReason says why the cluster is paused.
	AnnotationPauseReason = AnnotationPrefix + "pause-reason"
	// AnnotationAbort has Azure abort the operations that aksflow started, whenever its value changes.
	AnnotationAbort = AnnotationPrefix + "abort"
	// AnnotationRollback lists POOL=VERSION, separated by commas. Each entry lets the spec
	// lower that pool to that version once. Text after an @ makes an entry a new one.
	AnnotationRollback = AnnotationPrefix + "rollback"
	// AnnotationNodeImage brings every pool to the latest node image, whenever its value changes.
	// A value that begins with pools=A,B and a space is for those pools alone.
	AnnotationNodeImage = AnnotationPrefix + "node-image"
	// AnnotationPower is "running", "stopped", or when to run, in the form of a window. The same
	// after "POOL=" is for that pool. Entries are separated by semicolons. Unset is unmanaged.
	AnnotationPower = AnnotationPrefix + "power"
	// AnnotationSettings holds any property of the cluster, its pools and its maintenance
	// configurations that the spec has no field for, as YAML or JSON under Azure's own names.
	AnnotationSettings = AnnotationPrefix + "settings"
	// AnnotationApprove names the hash of the held steps that may start. With
	// the suffix ":now" they do not wait for the maintenance window or the end of a freeze.
	// Text after an @ makes the approval a new one.
	AnnotationApprove = AnnotationPrefix + "approve"
	// AnnotationRequest holds a JSON list of [Request]. Commands and rollouts write it.
	AnnotationRequest = AnnotationPrefix + "request"
	// AnnotationAcceptCluster names the resourceUID of a cluster in Azure that has the config's
	// name and is not its own. The config then manages it, and never deletes it.
	AnnotationAcceptCluster = AnnotationPrefix + "accept-cluster"
)

// Policies: annotations that override a process-wide default for one cluster.
const (
	// AnnotationRouting is "add-on", "app-routing" or "off".
	AnnotationRouting = AnnotationPrefix + "routing"
	// AnnotationRotation is "refuse" or "allow".
	AnnotationRotation = AnnotationPrefix + "rotation"
	// AnnotationPoolUpgrades is "serial" or "parallel".
	AnnotationPoolUpgrades = AnnotationPrefix + "pool-upgrades"
	// AnnotationApproval is "none", "required" or "other-person".
	AnnotationApproval = AnnotationPrefix + "approval"
	// AnnotationWindow is "always", "<days> <from>-<to> <time zone>" or "<cron> for <length> in <time zone>".
	AnnotationWindow = AnnotationPrefix + "window"
	// AnnotationFreeze is "none", or dates on which no window is open: "2026-12-20..2027-01-03 in Europe/Berlin".
	AnnotationFreeze = AnnotationPrefix + "freeze"
	// AnnotationPreflight is "on" or "off".
	// It says whether quota, sizes, addresses, locks and permissions are checked before the first write.
	AnnotationPreflight = AnnotationPrefix + "preflight"
	// AnnotationSafeguards is "standard" or "strict", under which approvals and windows also hold [RiskDisrupts].
	AnnotationSafeguards = AnnotationPrefix + "safeguards"
	// AnnotationDeletion is "delete", "protect" or "orphan".
	AnnotationDeletion = AnnotationPrefix + "deletion"
	// AnnotationTrustRancher is "policies", "approvals" or "none". It says which of
	// the annotations on Rancher's cluster count, and is itself ignored there.
	AnnotationTrustRancher = AnnotationPrefix + "trust-rancher"
)
