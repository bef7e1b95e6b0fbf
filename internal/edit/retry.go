package edit

import (
	"context"

	"github.com/aksflow/aksflow/api"
)

// Retry makes a run due. It is about the failures that stand when it is proposed.
type Retry struct{}

func (Retry) draft(_ context.Context, p *Proposal) error {
	p.after.onConfig[api.AnnotationRetry] = newRequest()
	p.urgent = true
	return nil
}

// Retry makes that request without a plan.
func (e *Editor) Retry(ctx context.Context, object *api.AKSClusterConfig) error {
	return e.Apply(ctx, e.draft(ctx, object, Retry{}))
}
