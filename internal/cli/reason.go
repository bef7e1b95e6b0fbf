package cli

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aksflow/aksflow/internal/fleet"
)

// reason is the value of --reason.
type reason string

func (r *reason) String() string { return string(*r) }
func (r *reason) Type() string   { return "string" }

func (r *reason) Set(value string) error {
	if *r = reason(strings.TrimSpace(value)); utf8.RuneCountInString(string(*r)) > fleet.MaxReason {
		return fmt.Errorf("--reason is over %d characters", fleet.MaxReason)
	}
	return nil
}
