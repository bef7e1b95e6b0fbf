package rollout

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aksflow/aksflow/api/v1alpha1"
)

// StageToApprove returns the index of the named stage or, without a name, of the next that needs approval.
// If there is none, orCurrent takes the current stage.
func (c *Controls) StageToApprove(r *v1alpha1.Rollout, name string, orCurrent bool) (int, error) {
	i := slices.IndexFunc(r.Spec.Stages, func(s v1alpha1.Stage) bool {
		return s.Name == name || name == "" && s.Approval && !slices.Contains(c.Approved, s.Name)
	})
	switch {
	case i >= 0:
		return i, nil
	case name != "":
		return 0, fmt.Errorf("rollout %s has no stage %q", r.Name, name)
	case orCurrent:
		return max(Current(r), 0), nil
	}
	return 0, fmt.Errorf("no stage of rollout %s waits for approval", r.Name)
}

// Retry asks for the named members to be tried again under a new mark, or without names for all that have failed.
func (c *Controls) Retry(r *v1alpha1.Rollout, names []string, now time.Time) error {
	var stuck, failed []string
	if i := Current(r); i >= 0 {
		for _, m := range r.Status.Stages[i].Members {
			if m.Failed {
				failed = append(failed, m.Name)
			} else if m.State == v1alpha1.MemberAwaited {
				stuck = append(stuck, m.Name)
			}
		}
	}
	if len(names) == 0 {
		if names = failed; len(names) == 0 {
			return fmt.Errorf("no member of the current stage of rollout %s has failed", r.Name)
		}
	}
	for _, name := range names {
		if !slices.Contains(failed, name) && !slices.Contains(stuck, name) {
			return fmt.Errorf("%s has neither failed nor is it awaited, so there is nothing to try again", name)
		}
		c.Retries[name] = now.UTC().Format(time.RFC3339Nano)
	}
	return nil
}

// Resume ends a pause, unless a mistake in the annotations is its cause.
func (c *Controls) Resume() error {
	if c.Paused = false; c.Mistake != "" {
		return errors.New("the rollout cannot go on, because " + c.Mistake)
	}
	return nil
}
