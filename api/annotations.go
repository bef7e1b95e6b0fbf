package api

// Finalizer is the one that aks-operator uses, so that either program can
// finish a deletion that the other saw begin.
const Finalizer = "wrangler.cattle.io/aks-controller-remove"

// AnnotationPrefix starts the name of every annotation that aksflow reads.
const AnnotationPrefix = "aksflow.io/"

// AnnotationRecord holds the [Record]. Only aksflow writes it.
const AnnotationRecord = AnnotationPrefix + "record"

// The annotations that people address to aksflow. The table in internal/policy says what each means.
const (
	AnnotationRetry         = AnnotationPrefix + "retry"
	AnnotationPaused        = AnnotationPrefix + "paused"
	AnnotationPauseReason   = AnnotationPrefix + "pause-reason"
	AnnotationApprove       = AnnotationPrefix + "approve"
	AnnotationAbort         = AnnotationPrefix + "abort"
	AnnotationRollback      = AnnotationPrefix + "rollback"
	AnnotationNodeImage     = AnnotationPrefix + "node-image"
	AnnotationPower         = AnnotationPrefix + "power"
	AnnotationSettings      = AnnotationPrefix + "settings"
	AnnotationAcceptCluster = AnnotationPrefix + "accept-cluster"
	AnnotationRequest       = AnnotationPrefix + "request"
	AnnotationRouting       = AnnotationPrefix + "routing"
	AnnotationRotation      = AnnotationPrefix + "rotation"
	AnnotationPoolUpgrades  = AnnotationPrefix + "pool-upgrades"
	AnnotationDrift         = AnnotationPrefix + "drift"
	AnnotationPoolOrder     = AnnotationPrefix + "pool-order"
	AnnotationApproval      = AnnotationPrefix + "approval"
	AnnotationWindow        = AnnotationPrefix + "window"
	AnnotationFreeze        = AnnotationPrefix + "freeze"
	AnnotationPreflight     = AnnotationPrefix + "preflight"
	AnnotationSafeguards    = AnnotationPrefix + "safeguards"
	AnnotationDeletion      = AnnotationPrefix + "deletion"
	AnnotationTrustRancher  = AnnotationPrefix + "trust-rancher"
)
