package api

// Held is the steps that wait for an approval or a maintenance window.
//
// +kubebuilder:object:generate=true
type Held struct {
	// The value for the annotation aksflow.io/approve that lets these steps start.
	Hash string `json:"hash"`
	// The steps, in order.
	Steps []HeldStep `json:"steps"`
}

// HeldStep is one step, as people are shown it.
//
// +kubebuilder:object:generate=true
type HeldStep struct {
	// What approves this step alone, as steps=ID in the annotation aksflow.io/approve.
	// A step that only waits for another has none.
	ID string `json:"id,omitempty"`
	// The IDs of the held steps that must run before it.
	Needs []string `json:"needs,omitempty"`
	// The kind of step, such as UpgradePool.
	Kind string `json:"kind"`
	// What it does, in words.
	Action string `json:"action"`
	// The worst that it does to running workloads.
	Risk Risk `json:"risk"`
	// The old and new values. Long ones are cut.
	Changes []Change `json:"changes,omitempty"`
}

// Change is a field's old and new value. An empty value is an absent one.
type Change struct {
	// The field's name.
	Field string `json:"field"`
	// What Azure has.
	From string `json:"from,omitempty"`
	// What the step writes.
	To string `json:"to,omitempty"`
}

// Hold is all that an approver must know, so that approving needs neither Azure nor Temporal.
type Hold struct {
	Held
	NeedsApproval bool `json:"needsApproval,omitempty"`
	// Approved is the annotation that approves single steps, if one counts.
	Approved string `json:"approved,omitempty"`
	// Size and Checks are those of the whole plan.
	Size   Size    `json:"size,omitzero"`
	Checks []Check `json:"checks,omitempty"`
	// Why has a sentence for each reason, other than the policy, that a person must approve.
	Why []string `json:"why,omitempty"`
	// NotBy names the editors, if the approval must be another person's.
	NotBy []string `json:"notBy,omitempty"`
	// Unapprovable says why nobody can approve, and what to do about it.
	Unapprovable string `json:"unapprovable,omitempty"`
	// Opens says when the window opens or the freeze ends, if the steps wait for that.
	Opens  string `json:"opens,omitempty"`
	Frozen bool   `json:"frozen,omitempty"`
	// NeedsRetry says that a failure or an abort holds them too.
	NeedsRetry bool `json:"needsRetry,omitempty"`
}

func (c Change) String() string {
	switch {
	case c.From == "":
		return c.Field + ": " + c.To
	case c.To == "":
		return c.Field + ": " + c.From + " → none"
	}
	return c.Field + ": " + c.From + " → " + c.To
}
