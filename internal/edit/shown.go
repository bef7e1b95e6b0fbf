package edit

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/record"
)

// ErrChanged means that a change would no longer do what its author was shown.
var ErrChanged = errors.New("what would follow has changed since it was shown. Look at it again")

// facts has a digest of each thing that a person agrees to: a step, a note or a failure. A change goes ahead if it
// has no fact that was not shown, so a step that has finished meanwhile does not stand in its way.
type facts []string

// planned is the fact that the steps were known.
const planned = "planned"

func (f *facts) add(texts ...string) {
	for _, text := range texts {
		sum := sha256.Sum256([]byte(text))
		*f = append(*f, hex.EncodeToString(sum[:8]))
	}
}

// Shown identifies what the proposal shows, for [Editor.Confirm]. It is not a format: only this process reads it.
func (p *Proposal) Shown() string { return strings.Join(slices.Concat(p.facts, p.stepFacts), " ") }

func stepFactsOf(v *Preview) facts {
	if v.Error != "" {
		return nil
	}
	all := facts{planned}
	for _, s := range v.Steps {
		all.add(fmt.Sprintf("%s %q %s %s %q", s.Kind, s.Action, s.Risk, s.State, s.Changes))
	}
	return all
}

// failuresOf identifies what a retry would release.
func failuresOf(r *api.Record) (failures facts) {
	if r.Halted != "" {
		failures.add(string(r.Halted))
	}
	for _, w := range r.Pending {
		if w.State == api.WriteFailed || w.State == api.WriteAborted || w.State != "" && record.Exhausted(w) {
			failures.add(w.Pool + "\n" + w.Operation + "\n" + w.Failure)
		}
	}
	return failures
}
