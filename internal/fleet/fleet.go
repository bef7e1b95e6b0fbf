// Package fleet chooses clusters and watches them. It prints nothing.
package fleet

import (
	"time"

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
