package driver

import (
	"sync"
	"sync/atomic"

	"github.com/aksflow/aksflow/api/v1alpha1"
)

// sharedRead lets the edits that are made side by side share their last look at
// the rollout, which has the name of every member and so is costly to read.
type sharedRead struct {
	read func() (*v1alpha1.Rollout, error)
	// begun counts the reads.
	begun atomic.Int64

	mu      sync.Mutex
	rollout *v1alpha1.Rollout
	err     error
}

// get returns the result of a read that began after the call did. It must not be changed.
func (s *sharedRead) get() (*v1alpha1.Rollout, error) {
	before := s.begun.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.begun.Load() == before {
		s.begun.Add(1)
		s.rollout, s.err = s.read()
	}
	return s.rollout, s.err
}
