package api

import "time"

// RecordVersion is the format of [Record]. A large record is stored compressed,
// as {"version": 2, "gzip": "<base64>"}, which releases that cannot unpack it refuse.
const RecordVersion = 1

// Record is everything that aksflow must remember about a cluster. It lives in
// an annotation because Rancher's stock CRD prunes unknown status fields, and
// names neither UID nor generation so that it survives a restore from backup.
//
// Its parts differ in how long they last. In JSON they are one flat object.
type Record struct {
	Version int `json:"version"`
	// Config is the namespace/name that the record was written for. A copy of the
	// config under another name must not inherit the right to delete the cluster.
	Config string `json:"config"`

	ClusterRecord
	UpdateRecord
	RunRecord
}

// ClusterRecord lasts as long as the config manages its cluster.
type ClusterRecord struct {
	// Cluster is the ARM resource ID, once the cluster was found or asked for.
	Cluster string `json:"cluster,omitempty"`
	// ClusterUID is Azure's resourceUID, which tells the cluster from a later one of the same name.
	ClusterUID string `json:"clusterUid,omitempty"`
	// Created says that the cluster is ours to delete.
	Created bool `json:"created,omitempty"`
	// CreateSent is when a create was sent that Azure is not yet known to have accepted.
	CreateSent time.Time `json:"createSent,omitzero"`
	// CreateMark is the tag value by which the cluster of that create is recognised.
	CreateMark string `json:"createMark,omitempty"`
	// CreatorUnknown says that Created is only a guess, since an earlier record was lost.
	CreatorUnknown bool `json:"creatorUnknown,omitempty"`
	// Protected says that an annotation has protected the cluster, and none has lifted that since.
	Protected bool `json:"protected,omitempty"`
	// First says that no other config had the cluster when this one was last compared with them.
	First bool `json:"first,omitempty"`

	// Serial counts settled specs, so that no approval fits a later plan.
	Serial int `json:"serial,omitempty"`
	// WithoutApproval counts those of them that no approval was about. They change no hash.
	WithoutApproval int `json:"withoutApproval,omitempty"`
	// Settled is the last spec that Azure met. It tells what an edit changed.
	Settled *Spec `json:"settled,omitempty"`
	// Settings is the last value of [AnnotationSettings] that Azure met.
	Settings string `json:"settings,omitempty"`
	// SettingsDigests identifies the settings that the last plan had for each pool, and for the cluster under "".
	SettingsDigests map[string]string `json:"settingsDigests,omitempty"`
	// Routing is the routing policy at that time. It is empty for the built-in one.
	Routing string `json:"routing,omitempty"`
	// Policies holds the policy annotations as a plan last accepted them, to undo a mistake in one. It is nil until then.
	Policies map[string]string `json:"policies,omitzero"`
	// Inherited holds the aksflow.io annotations last seen on Rancher's cluster,
	// which Rancher deletes before the config.
	Inherited map[string]string `json:"inherited,omitempty"`
	// Drift holds the values that Rancher's copies have replaced.
	Drift []Drift `json:"drift,omitempty"`
	// Edits holds the fields of the last edit, and those of earlier ones that Azure does not have yet.
	Edits []Edit `json:"edits,omitempty"`
	// BatchSeconds has, for each pool, how long its last roll took for each batch of nodes.
	BatchSeconds map[string]int64 `json:"batchSeconds,omitempty"`
	// LastWrite is a time by which aksflow's last write had ended.
	// Rancher's earlier readings of Azure may be out of date.
	LastWrite time.Time `json:"lastWrite,omitzero"`

	// Owned is what a spec has listed, and so what dropping it may remove.
	Owned Names `json:"owned,omitzero"`
	// Ours is the part of that which goes without an approval. If it is nil, that is all of it.
	Ours *Holdings `json:"ours,omitempty"`
	// Imported is what an imported cluster had from the start. It becomes ours once a person lists it.
	Imported *Holdings `json:"imported,omitempty"`

	// Retried is the value of the retry annotations when a spec last settled.
	Retried string `json:"retried,omitempty"`
	// LastHandled holds the last retry and abort that a plan acted on. If it is nil, those are Retried and none.
	LastHandled *Requests `json:"heeded,omitempty"`
	// Answered lists the IDs of the last requests that have been acted on.
	Answered []string `json:"answered,omitempty"`
	// AnsweredUnknown says that the requests which the next plan finds may be old ones.
	AnsweredUnknown bool `json:"answeredUnknown,omitempty"`
	// RolledBack lists the entries of the rollback annotation that have been used.
	RolledBack []string `json:"rolledBack,omitempty"`
	// FailedWithCluster names the failed pools that may have failed in an operation on the whole cluster. After a stop,
	// Azure may show the cluster itself as healthy, although the next write to it resumes that operation.
	FailedWithCluster []string `json:"failedWithCluster,omitempty"`
	// Imaging is the last request for the latest node images.
	Imaging Imaging `json:"imaging,omitzero"`
	// Notified is what people have been told of this update.
	Notified Notified `json:"told,omitzero"`

	// Watch is what the watch on Azure remembers.
	Watch Watched `json:"watch,omitzero"`
	// StoppedAtZero lists the pools whose count is 0 in the spec because they were stopped.
	StoppedAtZero []string `json:"stoppedAtZero,omitempty"`
	// Subnet is the name of the subnet that the spec last gave for new pools.
	Subnet string `json:"subnet,omitempty"`
	// Workspace is the resource ID of the monitoring workspace, if that is in another subscription.
	Workspace string `json:"workspace,omitempty"`
}

// UpdateRecord lasts from an edit until the spec has settled, which may take many runs.
type UpdateRecord struct {
	// Origin is the spec that created the cluster, until one settles.
	Origin *Spec `json:"origin,omitempty"`
	// Fields is nil until an update has been planned.
	Fields *Fields `json:"fields,omitempty"`
	// Shown is what Rancher showed when an unmanaged field was given a value.
	Shown *Names `json:"shown,omitempty"`
	// Confirmed lists the pools that are not ours, and that a person has knowingly dropped in this update.
	Confirmed []string `json:"confirmed,omitempty"`

	// Pending lists what was written and is not yet known to have succeeded.
	Pending []Pending `json:"pending,omitempty"`
	// Planned names the steps of the last plan before a failure. Any other was asked for since, perhaps as the cure.
	Planned []string `json:"planned,omitempty"`
	// Added lists the pools that this update has asked for. The settled spec does not describe them.
	Added []string `json:"added,omitempty"`
	// Written lists the pools that this update has written to.
	Written []string `json:"written,omitempty"`
	// Started lists the pools that this update has started, with "" for all of them.
	Started []string `json:"started,omitempty"`
	// Rotations lists the pools that this update replaces.
	Rotations []Rotation `json:"rotations,omitempty"`
	// Replacements lists the pools that give way to one of another name.
	Replacements []Replacement `json:"replacements,omitempty"`
	// PausedAutoscaling has what to turn on again, for each pool whose autoscaling this update has turned off.
	PausedAutoscaling map[string]Bounds `json:"pausedAutoscaling,omitempty"`
	// Repairs lists the pools, with "" for the cluster, that somebody else had broken, deleted or
	// rolled back when a retry came.
	Repairs []string `json:"repairs,omitempty"`
	// Tasks lists those that are not done.
	Tasks []Task `json:"tasks,omitempty"`
	// ConnectLogs says that this update has turned monitoring on or moved it, and so must make the logs arrive.
	ConnectLogs bool `json:"connectLogs,omitempty"`
	// Halted says why no step that rolls nodes or deletes may start before a retry.
	Halted Halt `json:"halted,omitempty"`

	// Rebuilt says that the record was removed or replaced by an older copy since a spec last settled.
	Rebuilt bool `json:"rebuilt,omitempty"`
	// Lost says that it was removed, so that nobody knows which differences are edits. Steps wait for an approval.
	Lost bool `json:"lost,omitempty"`

	// Approval is what a person has allowed for this update.
	Approval Approval `json:"approval,omitzero"`
	// Authors are those of this update.
	Authors Authors `json:"authors,omitzero"`
	// NamesVerified says that the API server checked names at the last plan.
	NamesVerified bool `json:"vouched,omitempty"`
	// SettledControls are the ControlDigests of the last run that settled, once another has begun.
	SettledControls map[string]string `json:"settledControls,omitempty"`
}

// RunRecord is what the last run left. The next run replaces it.
type RunRecord struct {
	// Attempt is the last run.
	Attempt Attempt `json:"attempt,omitzero"`
	// Hold is what the last plan kept back for an approval or a window.
	Hold *Hold `json:"hold,omitempty"`
	// Report is what the last plan, or the watch since, saw and left alone.
	Report Report `json:"report,omitzero"`
	// Seen is the cluster as it was last read: by a plan, by the watch, after a failure, or at a rollout's gate.
	Seen Seen `json:"seen,omitzero"`
	// Budgets names, for each pool that the last plan would drain, the disruption budgets that allowed no eviction.
	Budgets map[string][]string `json:"budgets,omitempty"`
}

// Requests holds the annotations that ask for something each time their value changes.
type Requests struct {
	Retry string `json:"retry,omitempty"`
	Abort string `json:"abort,omitempty"`
}

// Imaging is how far a request for the latest node images has come.
type Imaging struct {
	// Request is the value of the annotations.
	Request string `json:"request,omitempty"`
	// Open is true until a spec settles.
	// Meanwhile Done lists the pools that need nothing more, whatever image is released next.
	Open bool     `json:"open,omitempty"`
	Done []string `json:"done,omitempty"`
	// Only names the pools that the request is for. It is empty for all.
	Only []string `json:"only,omitempty"`
	// Owed names the pools that were stopped or had failed. They get the image once they can, even after the request.
	Owed []string `json:"owed,omitempty"`
	// Withdrawn names the pools that a rollback or an undo has taken out of the request.
	Withdrawn []string `json:"withdrawn,omitempty"`
	// Tried, if set, lists the images that earlier stages of a rollout run. Any other waits for an approval.
	Tried []string `json:"tried,omitempty"`
}

// Halt is what a person did to stop an update.
type Halt string

// The ways to halt an update.
const (
	HaltAborted    Halt = "aborted"
	HaltRolledBack Halt = "rolled back"
	HaltStopped    Halt = "stopped in Temporal"
)

// Seen is what people want to know of a cluster without asking Azure.
type Seen struct {
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// NodeVersions lists the versions that nodes run, the oldest first.
	NodeVersions []string `json:"nodeVersions,omitempty"`
	Stopped      bool     `json:"stopped,omitempty"`
	StoppedPools []string `json:"stoppedPools,omitempty"`
	// Failed says that the cluster's own last operation did not succeed, and FailedPools names such pools.
	Failed      bool     `json:"failed,omitempty"`
	FailedPools []string `json:"failedPools,omitempty"`
	// Gone says that Azure had the cluster once, and now has none of its name, or another.
	Gone  bool       `json:"gone,omitempty"`
	Pools []SeenPool `json:"pools,omitempty"`
	// Restricted says that only some addresses may reach the API server.
	Restricted bool `json:"restricted,omitempty"`
	// Opened says that it no longer is, although no spec has said anything of the ranges.
	Opened bool `json:"opened,omitempty"`
	// Region and LongTermSupport decide which versions it can get. An earlier release noted neither, nor Retiring.
	Region          string       `json:"region,omitempty"`
	LongTermSupport bool         `json:"longTermSupport,omitempty"`
	Retiring        []Retirement `json:"retiring,omitempty"`
}

// SeenPool is a node pool as Azure has it.
type SeenPool struct {
	Name   string `json:"name"`
	Mode   string `json:"mode,omitempty"`
	VMSize string `json:"vmSize,omitempty"`
	Count  int64  `json:"count"`
	// Autoscaling is nil if that is off.
	Autoscaling *Bounds `json:"autoscaling,omitempty"`
	Version     string  `json:"version,omitempty"`
	NodeImage   string  `json:"nodeImage,omitempty"`
}

// Names lists things by exact name.
type Names struct {
	Pools    map[string]PoolNames `json:"pools,omitempty"`
	Tags     []string             `json:"tags,omitempty"`
	IPRanges []string             `json:"ipRanges,omitempty"`
}

// Holdings lists the things whose loss does the most harm.
type Holdings struct {
	Pools    []string `json:"pools,omitempty"`
	IPRanges []string `json:"ipRanges,omitempty"`
}

// PoolNames lists a pool's label keys, and its taints as key:Effect.
type PoolNames struct {
	Labels []string `json:"labels,omitempty"`
	Taints []string `json:"taints,omitempty"`
}

// Rotation ties a pool to the temporary pool that stands in for it.
type Rotation struct {
	Pool      string `json:"pool"`
	Temporary string `json:"temporary"`
}

// Replacement ties a pool that the spec has dropped to the copy that takes its place.
type Replacement struct {
	Pool string `json:"pool"`
	With string `json:"with"`
	// SoakSeconds is how long both exist before the old pool is deleted. If it is nil, that waits for an approval.
	SoakSeconds *int64 `json:"soakSeconds,omitempty"`
	// Since is when the soak began.
	Since time.Time `json:"since,omitzero"`
	// Mode is the one that the old pool had before it was set aside.
	Mode string `json:"mode,omitempty"`
}

// Bounds are the limits of a pool that autoscales.
type Bounds struct {
	Min int64 `json:"min"`
	Max int64 `json:"max"`
}

// Approval keeps an accepted approval valid while its steps finish and drop out of the plan.
type Approval struct {
	// Value is the approve annotation that was accepted.
	Value string `json:"value,omitempty"`
	// Steps are the goals of the steps that it covers.
	Steps []string `json:"steps,omitempty"`
	// Independent says that the approver was known to be none of the editors.
	Independent bool `json:"independent,omitempty"`
	// Parallel says whether pools were to be upgraded side by side. Earlier releases did not note that.
	Parallel *bool `json:"parallel,omitempty"`
}

// Notified keeps automatic tries from repeating a notification.
type Notified struct {
	// Failure identifies the config and the outcome of the last failure, and Hash the last steps that needed approval.
	Failure string `json:"failure,omitempty"`
	Hash    string `json:"hash,omitempty"`
	// Writes names the failed writes that they know of.
	Writes []string `json:"writes,omitempty"`
	// DeletionHeld says that they know that the deletion waits.
	DeletionHeld bool `json:"deletionHeld,omitempty"`
	// Worked says that a run of this update has run a step.
	Worked bool `json:"worked,omitempty"`
	// News is the kind of event with which the last run ended.
	News string `json:"news,omitempty"`
}

// Report is what differs from the spec without being aksflow's to change.
type Report struct {
	ForeignPools []string `json:"foreignPools,omitempty"`
	ForeignTags  []string `json:"foreignTags,omitempty"`
	// Drift has one sentence for each difference or fault that is left as it is.
	Drift []string `json:"drift,omitempty"`
	// Exposed says that the first of those is an API server that was opened to every address.
	Exposed bool `json:"exposed,omitempty"`
	// Notes has one sentence for each thing that a person must do and aksflow cannot.
	Notes []string `json:"notes,omitempty"`
}
