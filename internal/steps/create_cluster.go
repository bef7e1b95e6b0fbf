package steps

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
)

// createCluster keeps the record's claim to a new cluster exact. The claim is made before
// the request, so that no crash leaks a cluster. It is withdrawn if Azure rejects the
// request, so that no deletion hits somebody else's.
func createCluster(ctx context.Context, j *Job) error {
	err := j.write(ctx, &clusterCreation{Job: j, sent: j.Config().Record.Created})
	if errors.Is(err, errNotOurs) {
		return cmp.Or[error](j.amend(ctx, record.Unbind), plan.NameTaken(plan.Label(j.Config().Name, j.Config().Spec)))
	} else if err != nil {
		return j.advise(err)
	}
	return j.connectLogs(ctx)
}

type clusterCreation struct {
	*Job
	// sent says that a create may have reached Azure.
	sent bool
	// answered says that Azure has accepted one, and the record does not say so yet.
	answered bool
}

func (*clusterCreation) target() target { return target{verb: create} }

func (*clusterCreation) met(v *azure.View) bool { return v.Cluster != nil }

func (c *clusterCreation) recognize(ctx context.Context, cluster *aks.Cluster) (err error) {
	r := &c.Config().Record
	if ours := c.answered || r.Created && plan.Recognizes(r, cluster); !ours {
		return errNotOurs
	}
	if !r.CreateSent.IsZero() {
		err = c.Amend(ctx, func(r *api.Record) { record.Confirm(r, cluster.UID) })
	}
	c.answered = c.answered && err != nil
	return err
}

func (c *clusterCreation) prepare(ctx context.Context) error {
	if err := c.Azure.EnsureGroup(ctx, c.ID.Group, c.Step.Create.ResourceLocation); err != nil {
		return err
	}
	return c.ensureWorkspace(ctx)
}

// createMark is the value by which a config's cluster is recognised if its create gets no answer.
func createMark(config *configs.Config) string {
	return cmp.Or(config.Record.CreateMark, string(config.UID))
}

func (c *clusterCreation) noteIntent(config *configs.Config) {
	record.IntendCreate(&config.Record, c.ID.String(), config.Spec, createMark(config), time.Now())
	c.Job.noteIntent(config)
}

func (c *clusterCreation) send(ctx context.Context, _ *azure.View) (*azure.Operation, error) {
	want := aks.NewCluster{Spec: c.Step.Create, Edit: &c.Step.Cluster, PoolSettings: c.Step.FirstPools}
	op, err := c.Azure.CreateCluster(ctx, c.ID, want, createMark(c.Config()))
	c.sent, c.answered = !rejects(err, c.sent), err == nil
	if c.sent {
		return op, err
	}
	return nil, cmp.Or(c.amend(ctx, record.Unbind), err)
}

// rejects reports whether err proves that no create of ours was accepted. After
// an unanswered try, "exists" or "busy" may be about that very try.
func rejects(err error, sent bool) bool {
	e, ok := errors.AsType[*azure.Error](err)
	return ok && e.Rejected() && e.Status != http.StatusRequestTimeout && (!sent || e.Status == http.StatusBadRequest)
}
