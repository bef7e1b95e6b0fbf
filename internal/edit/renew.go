package edit

import (
	"cmp"
	"context"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/record"
)

// Renew asks for new certificates, or for the credential's present secret in the cluster's service principal.
type Renew struct{ Task api.Task }

func (r Renew) draft(ctx context.Context, p *Proposal) error {
	if err := p.checkEditable(ctx); err != nil {
		return err
	}
	live, az, err := p.editor.ReadCluster(ctx, p.config)
	switch {
	case live == nil:
		return cmp.Or[error](err, failure.Refused("the cluster does not exist in Azure"))
	case record.HasTask(&p.config.Record, r.Task):
		p.Needless = "that has been asked for already"
	case r.Task == api.TaskResetServicePrincipal:
		err = az.CheckServicePrincipal(live)
	}
	p.live, p.request.Task = live, r.Task
	return err
}
