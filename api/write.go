package api

// Risk is the worst that a step does to running workloads.
type Risk string

// The risks. Approvals and maintenance windows hold steps that roll nodes or
// delete and, under strict safeguards, those that disrupt.
const (
	RiskHarmless Risk = "harmless"
	// RiskDisrupts evicts pods, removes nodes or exposes the cluster, and replaces no node.
	RiskDisrupts Risk = "disrupts"
	RiskRolls    Risk = "rolls nodes"
	RiskDeletes  Risk = "deletes"
	// RiskOneWay is a setting from which Azure has no way back. It is held like a deletion.
	RiskOneWay Risk = "cannot be undone"
)

// Pending is a write that has not been seen to succeed.
type Pending struct {
	// Pool is empty for the cluster itself.
	Pool string `json:"pool,omitempty"`
	// Risk is that of the write, and so of sending it again.
	Risk Risk `json:"risk"`
	// New marks a pool that has never come up, and so has no workloads to lose.
	New bool `json:"new,omitempty"`

	// Step is the kind of step that wrote, and Version what it upgrades to.
	Step    string `json:"step,omitempty"`
	Version string `json:"version,omitempty"`
	// From is the version that the resource had when the write was sent.
	From string `json:"from,omitempty"`
	// Edit is a digest of what the spec said about the resource then. A change to that is an edit of the resource.
	Edit string `json:"edit,omitempty"`
	// Operation is Azure's ID for the write, once it is known to have been accepted.
	Operation string `json:"operation,omitempty"`
	// Arrived says that Azure was seen at work on it, although its answer was lost.
	Arrived bool `json:"arrived,omitempty"`
	// Rejected says that Azure turned the request away, so whatever runs on the resource is somebody else's.
	Rejected bool `json:"rejected,omitempty"`

	// State is empty while the write is thought to be running.
	State WriteState `json:"fate,omitempty"`
	// Failure says why the write failed, and Fields what it was to change, with commas between.
	Failure string `json:"failure,omitempty"`
	Fields  string `json:"fields,omitempty"`
	// Retry is the value of the retry annotations when the failure was noted. Only a later retry is about it.
	Retry string `json:"retry,omitempty"`

	// Sends counts the requests that Azure has accepted, and Granted those of them before a person
	// last asked for the write.
	Sends   int `json:"sends,omitempty"`
	Granted int `json:"granted,omitempty"`
	// Opened lists the fields that are open only for this write, until Azure accepts it.
	Opened []Field `json:"opened,omitempty"`
	// Rolls says how far it has come in each pool whose nodes it replaces or removes.
	Rolls []Roll `json:"rolls,omitempty"`
}

// WriteState is what has become of a write.
type WriteState string

// The states of a write.
const (
	// WriteFailed waits for a retry or an edit of the resource, unless the write is harmless.
	WriteFailed WriteState = "failed"
	// WriteRetryable may be sent again.
	WriteRetryable WriteState = "again"
	// WriteAborting is to be aborted in Azure, and WriteAborted has been.
	WriteAborting WriteState = "aborting"
	WriteAborted  WriteState = "aborted"
)
