// Package fleet chooses clusters and watches them. It prints nothing.
package fleet

import (
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/history"
)

const (
	// AnswerTimeout is how long a person is kept waiting for something that they can do without.
	AnswerTimeout = 5 * time.Second
	// ListTimeout bounds a question to Kubernetes or Temporal that must be answered.
	ListTimeout = 30 * time.Second
)

// Fleet is the clusters that one person can reach.
type Fleet struct {
	*edit.Editor
	Temporal history.Temporal
}

// InParallel maps items to results, a few at a time.
func InParallel[In, Out any](items []In, do func(In) Out) []Out {
	results := make([]Out, len(items))
	var group errgroup.Group
	group.SetLimit(8)
	for i, item := range items {
		group.Go(func() error {
			results[i] = do(item)
			return nil
		})
	}
	_ = group.Wait() // Nothing above returns an error.
	return results
}
