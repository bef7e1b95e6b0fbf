//go:build bench

package bench

import (
	"sync"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// stopwatch times a config's last edit, as a watch sees it.
type stopwatch struct {
	mu                    sync.Mutex
	generation            int64
	edited, left, settled time.Time
}

func watch(c *rig.Cluster) *stopwatch {
	s := &stopwatch{generation: c.Config().Generation}
	c.Observe(func(config *api.AKSClusterConfig) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch active := config.Status.Phase == api.PhaseActive; {
		case config.Generation > s.generation:
			s.generation, s.edited, s.left, s.settled = config.Generation, time.Now(), time.Time{}, time.Time{}
		case !active && s.left.IsZero():
			s.left = time.Now()
		case active && !s.left.IsZero() && s.settled.IsZero():
			s.settled = time.Now()
		}
	})
	return s
}

func (s *stopwatch) read() (edited, left, settled time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.edited, s.left, s.settled
}
