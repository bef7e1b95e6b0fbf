package fleet

import "github.com/aksflow/aksflow/internal/rollout/driver"

// Rollouts returns those that the person can reach.
func (f *Fleet) Rollouts() driver.Store { return driver.Store{Editor: f.Editor} }
