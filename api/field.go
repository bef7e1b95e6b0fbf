package api

import "time"

// Field is a path into the spec or the settings, such as nodePools.work.count, tags.owner or settings.sku.tier.
// A field's value is kept as JSON text, and "" stands for none.
type Field string

// Fields is how far each field of an update has come. The settled spec speaks for every field that is not in it.
type Fields struct {
	// Serial is the record's when the update began. With another, an earlier release has settled it since.
	Serial int `json:"serial,omitempty"`
	// Handled holds the values that have settled by themselves, or that Rancher has copied from Azure.
	Handled map[Field]string `json:"handled,omitempty"`
	// Open lists the fields that were written or asked for.
	// Each is an edit until Azure has it, whatever the spec says by then.
	Open []Field `json:"open,omitempty"`
	// Unknown says that the next plan must take every difference for an edit.
	Unknown bool `json:"unknown,omitempty"`
}

// Drift is the value that a field had before Rancher copied Azure's over it.
type Drift struct {
	Field   Field  `json:"field"`
	Earlier string `json:"earlier"`
	// Pool is one that the copy has taken out of the spec.
	Pool *NodePool `json:"pool,omitempty"`
}

// Edit is what an edit did to one field, as far as an undo must know.
type Edit struct {
	Field Field `json:"field"`
	// Earlier is the value that takes it back. If that equals Value, the edit was itself an undo.
	Earlier string `json:"earlier,omitempty"`
	Value   string `json:"value,omitempty"`
	// Pool is one that the edit has dropped, and With the pool that has replaced it, if any.
	Pool *NodePool `json:"pool,omitempty"`
	With string    `json:"with,omitempty"`
	// Lost lists the settings that cannot go back once Azure has them.
	Lost []string `json:"lost,omitempty"`
	// Older says that another edit has come since. The entry then lasts only until Azure has the value.
	Older bool `json:"older,omitempty"`
}

// Request is one entry of [AnnotationRequest]. It counts once, and for each field only if the spec has the given value.
type Request struct {
	ID string `json:"id"`
	// Apply asks for these values although the spec had them already.
	Apply map[Field]string `json:"apply,omitempty"`
	// Accept says that these values, which came from Azure, are wanted.
	Accept map[Field]string `json:"accept,omitempty"`
	// Delete names pools that aksflow did not add, and whose deletion a person has seen and confirmed.
	Delete []string `json:"delete,omitempty"`
	// Task asks for work that no field stands for. WithdrawTasks calls off all such work that has not begun.
	Task          Task `json:"task,omitempty"`
	WithdrawTasks bool `json:"withdrawTasks,omitempty"`
	// Replace says that the pool which the edit adds is to take the place of the one that it drops.
	Replace []Replacement `json:"replace,omitempty"`
	// Undone lists the fields that the edit only takes back, so that a second undo does not bring them again.
	Undone []Field `json:"undone,omitempty"`
}

// Empty reports whether it asks for nothing.
func (r *Request) Empty() bool {
	return len(r.Apply)+len(r.Accept)+len(r.Delete)+len(r.Undone) == 0 && r.Task == "" && !r.WithdrawTasks
}

// Task is work that no field of a spec stands for.
type Task string

// The tasks. People ask for the first three, which bring the others with them.
const (
	TaskForce                 Task = "force"
	TaskRotateCertificates    Task = "rotate-certificates"
	TaskResetServicePrincipal Task = "reset-service-principal"
	TaskEndForce              Task = "end-force"
	TaskRenewEndpoint         Task = "renew-endpoint"
)

// Provenance is what Rancher's cluster tells of where its spec came from.
type Provenance struct {
	// Saved is the spec in Rancher's cluster, which the config gets a moment later.
	Saved Spec
	// Upstream is Rancher's last reading of Azure, and Applied the spec that it takes as applied. Each may be nil.
	Upstream, Applied *Spec
	// Refreshed is when the refresher last ran, in whole seconds. It is zero if that refresh failed.
	Refreshed time.Time
	// Edited lists the top-level fields and the tags that another field manager than Rancher's own has set.
	Edited []Field
	// FromForm lists the top-level fields that were last changed through Rancher's API, as its form does.
	FromForm []Field
}
