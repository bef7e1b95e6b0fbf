package api

import (
	"cmp"
	"slices"
)

// Departure is what the objects around a deleted config say of its deletion.
type Departure struct {
	// Spared says why nobody can have meant to delete the cluster, or is empty.
	Spared string
	// Doubts has each reason for which a person must say whether they did.
	Doubts []string
}

// Doubt returns a departure with one doubt.
func Doubt(why string) Departure { return Departure{Doubts: []string{why}} }

// And returns what two objects say together.
func (d Departure) And(other Departure) Departure {
	return Departure{Spared: cmp.Or(d.Spared, other.Spared), Doubts: slices.Concat(d.Doubts, other.Doubts)}
}
