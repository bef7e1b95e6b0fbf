package cli

import "github.com/aksflow/aksflow/internal/edit"

// reason is the value of --reason.
type reason string

func (r *reason) String() string { return string(*r) }
func (r *reason) Type() string   { return "string" }

func (r *reason) Set(value string) error {
	value, err := edit.ReadReason("--reason", value)
	*r = reason(value)
	return err
}
