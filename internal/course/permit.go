package course

import (
	"maps"
	"slices"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
)

// Adopt takes over what a plan has learnt, and permits its steps and no others.
func Adopt(c *configs.Config, p *plan.Plan, learnt api.Record) error {
	var digests []string
	for _, step := range p.Steps() {
		digests = append(digests, step.Digest())
	}
	record.Learn(&c.Record, learnt)
	record.Permit(&c.Record, digests, p.WindowEnd)
	record.NoteHold(&c.Record, p.Hold.ForApprover())
	return c.CheckRoom()
}

// CheckCurrent fails once a newer edit, a pause, a deletion or a new default has made the open run's work wrong.
func CheckCurrent(c *configs.Config) error {
	if !c.Current() {
		return failure.Superseded("the config has changed")
	}
	if c.Published != nil && !maps.Equal(c.Published.Policies, c.Record.Attempt.Defaults) {
		return failure.Superseded("the default policies have changed")
	}
	return nil
}

// CheckStep fails unless the open run may let a step write to Azure now.
func CheckStep(c *configs.Config, step *plan.Step, now time.Time) error {
	if err := CheckCurrent(c); err != nil {
		return err
	}
	attempt := &c.Record.Attempt
	if !slices.Contains(attempt.Steps, step.Digest()) {
		return failure.Superseded("the step is not in the config's current plan")
	}
	if pol := c.Policy(); !attempt.WindowEnd.IsZero() && now.After(attempt.WindowEnd) && step.HeldBy(&pol) {
		return failure.Superseded("the maintenance window has closed")
	}
	return nil
}
