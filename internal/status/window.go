package status

import (
	"time"

	"github.com/aksflow/aksflow/internal/policy"
)

// Window is a maintenance window as people are shown it: by when it really opens, whatever its author meant.
type Window struct {
	// Openings are the next three, beginning with one that is open now.
	Openings []policy.Opening `json:"openings"`
	Warning  string           `json:"warning,omitempty"`
}

// WindowOf returns nil if steps may start at any time.
func WindowOf(pol policy.Policy) *Window {
	if pol.Window == nil {
		return nil
	}
	return &Window{Openings: pol.Openings(time.Now(), 3), Warning: pol.WindowWarning()}
}
