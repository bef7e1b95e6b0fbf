package cli

import "github.com/aksflow/aksflow/internal/fleet"

// reason is the value of --reason.
type reason string

func (r *reason) String() string { return string(*r) }
func (r *reason) Type() string   { return "string" }

func (r *reason) Set(value string) error {
	value, err := fleet.ReadReason("--reason", value)
	*r = reason(value)
	return err
}
