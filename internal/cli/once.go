package cli

import "errors"

// once is the value of a flag that other commands let one repeat. Keeping the last would drop the others unseen.
type once struct{ value *string }

func (o once) String() string { return *o.value }
func (o once) Type() string   { return "string" }

func (o once) Set(value string) error {
	if *o.value != "" {
		return errors.New("this command takes it only once")
	}
	*o.value = value
	return nil
}
