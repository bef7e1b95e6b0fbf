package steps

import (
	"context"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
)

// renew rotates the cluster's certificates, or resets its service principal.
func renew(ctx context.Context, j *Job) error {
	r := &renewal{Job: j, Renewal: j.Step.Kind.Renewal()}
	if !record.HasTask(&j.Config().Record, r.Task) {
		return nil // An earlier try has seen it end.
	}
	if err := j.write(ctx, r); err != nil {
		return err
	}
	return j.amend(ctx, func(rec *api.Record) {
		record.FinishTask(rec, r.Task)
		record.Verified(rec, "")
	})
}

// renewal changes no value in Azure, so only the record tells whether it was sent.
type renewal struct {
	*Job
	*plan.Renewal
	// tried says that this try has sent it, and so would have seen it run.
	tried bool
}

func (*renewal) target() target { return target{verb: put} }

// intended returns the write to the cluster, and whether that is this one and has not failed.
func (r *renewal) intended() (api.Pending, bool) {
	w, _ := record.PendingOn(&r.Config().Record, "")
	return w, w.Step == string(r.Kind) && w.Failure == "" && !w.Rejected
}

func (r *renewal) met(*azure.View) bool {
	w, intended := r.intended()
	return intended && record.Arrived(w)
}

func (r *renewal) recognize(ctx context.Context, cluster *aks.Cluster) error {
	if err := r.Job.recognize(ctx, cluster); err != nil {
		return err
	}
	if w, intended := r.intended(); intended && !record.Arrived(w) && cluster.State == r.State {
		return r.Amend(ctx, record.NoteArrival)
	}
	return nil
}

func (r *renewal) send(ctx context.Context, v *azure.View) (*azure.Operation, error) {
	if w, intended := r.intended(); intended && !record.Arrived(w) && !r.tried {
		return nil, failure.Superseded("an earlier request got no answer")
	}
	r.tried = true
	if r.Kind == plan.RotateCertificates {
		return r.Azure.RotateCertificates(ctx, r.ID)
	}
	return r.Azure.ResetServicePrincipal(ctx, r.ID, v)
}
