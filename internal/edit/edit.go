// Package edit is the one way to change a cluster's spec or annotations, for a person or a rollout.
//
// A [Change] says what is asked, and holds nothing of a cluster. [Editor.Propose] makes it in memory and plans it.
// [Editor.Apply] and [Editor.Confirm] make it to what is there by then, provided that nothing follows which was not
// shown. The package prints nothing.
package edit

import (
	"sync/atomic"
	"time"

	"github.com/aksflow/aksflow/internal/inputs"
)

// AzureTimeout bounds what Azure is asked about one cluster or credential.
const AzureTimeout = time.Minute

// Editor previews and makes changes with one account's rights.
type Editor struct {
	*inputs.Reader

	caller atomic.Pointer[string]
}

// New returns an editor. It makes no request.
func New(reader *inputs.Reader) *Editor { return &Editor{Reader: reader} }
