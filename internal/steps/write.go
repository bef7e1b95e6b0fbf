package steps

import (
	"context"
	"time"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
)

// errNotOurs means that somebody else's cluster has the name. The next plan says what to do about it.
var errNotOurs = failure.Superseded("another cluster has the name")

// A write is one request to Azure. [Job.write] does the reading and waiting around it.
type write interface {
	target() target
	// met reports whether Azure has the values that the write is for.
	met(*azure.View) bool
	// send returns no operation if the write is already complete.
	send(context.Context, *azure.View) (*azure.Operation, error)

	// A write that embeds [Job] has the usual form of the rest.

	// recognize is shown every reading of the cluster, and fails if that is somebody else's.
	recognize(context.Context, *aks.Cluster) error
	// prepare creates what send refers to.
	prepare(context.Context) error
	// noteIntent changes the record just before the request leaves.
	noteIntent(*configs.Config)
}

// target says what a write does, and to which resource.
type target struct {
	verb verb
	// pool is "" for the cluster itself.
	pool string
	// other is another pool that send needs as it is now.
	other string
}

type verb int

const (
	// put sends a whole resource, which also resumes its failed operation.
	put verb = iota
	// tag changes only tags, which Azure does whatever state the cluster is in.
	tag
	// create makes the cluster.
	create
	remove
)

// deletesCluster is the one write that Azure takes while the cluster is busy.
func (t target) deletesCluster() bool { return t.verb == remove && t.pool == "" }

// needsCluster is false for the writes at whose start or end there is none.
func (t target) needsCluster() bool { return t.verb != create && !t.deletesCluster() }

// ignoresFailure reports whether the write neither cures nor minds a failed state.
// A creation that failed unseen is left for the next plan to repair.
func (t target) ignoresFailure() bool { return t.verb == tag || t.verb == create }

// poolChanged ends a step whose pool is not as it was planned for. The next plan says what to do about it.
func poolChanged(pool, how string) error {
	return failure.Superseded(aks.ResourceName(pool) + " " + how)
}

func (j *Job) recognize(_ context.Context, cluster *aks.Cluster) error {
	if !plan.Recognizes(&j.Config().Record, cluster) {
		return errNotOurs
	}
	return nil
}

func (*Job) prepare(context.Context) error { return nil }

func (j *Job) noteIntent(c *configs.Config) {
	record.Intend(&c.Record, j.Step.Write(c.Spec, &c.Record, time.Now()))
}
