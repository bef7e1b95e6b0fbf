package operator

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/watch"
)

const observeInterval = 2 * time.Second

// observer plans every config as it changes, and logs the plan. It keeps records
// in memory, so that it still sees what an edit dropped.
type observer struct {
	reader    *inputs.Reader
	namespace string
	seen      map[types.UID]observed
}

type observed struct {
	fingerprint string
	phase       api.Phase
	// record is from when the config was last active, if it ever was.
	record *api.Record
}

// Observe logs what the operator would do, until ctx ends. It writes nothing, and needs no Temporal.
func Observe(ctx context.Context, o Options) error {
	group, ctx := o.newGroup(ctx)
	if configs.Await(ctx, o.Inputs.Kube, o.Namespace) == nil {
		log.FromContext(ctx).Info("Observing: nothing is written to Azure or Kubernetes")
		group.Go(func() error {
			(&watch.Watch{Editor: edit.New(o.Inputs), Period: o.WatchPeriod, OnlyLogs: true}).Run(ctx)
			return nil
		})
		wait.UntilWithContext(ctx, (&observer{reader: o.Inputs, namespace: o.Namespace}).look, observeInterval)
	}
	return group.Wait()
}

func (o *observer) look(ctx context.Context) {
	var list api.AKSClusterConfigList
	if err := o.reader.Kube.List(ctx, &list, client.InNamespace(o.namespace)); err != nil {
		log.FromContext(ctx).Error(configs.Explain(err), "Could not list configs")
		return
	}
	seen := map[types.UID]observed{}
	for i := range list.Items {
		object := &list.Items[i]
		last := o.seen[object.UID]
		if last.fingerprint != plan.Fingerprint(object, nil) || last.phase != object.Status.Phase {
			last = o.report(ctx, object, last)
		}
		seen[object.UID] = last
	}
	o.seen = seen
}

// report logs one config's plan. After a transient error it returns last, to be asked again.
func (o *observer) report(ctx context.Context, object *api.AKSClusterConfig, last observed) observed {
	logger := log.FromContext(ctx).WithValues("namespace", object.Namespace, "config", object.Name, "cluster",
		object.Spec.ClusterName)
	now := observed{fingerprint: plan.Fingerprint(object, nil), phase: object.Status.Phase, record: last.record}
	var result inputs.Result
	c, err := configs.Open(object)
	if err == nil {
		c.Record = *cmp.Or(last.record, &c.Record)
		err = o.reader.Inherit(ctx, c)
	}
	if err == nil {
		result, err = o.reader.PlanPatiently(ctx, c)
	}
	if failed := failure.Of(err); failed != nil {
		logger.Info("Would fail", "outcome", failed.Outcome, "reason", failed.Error())
		return now
	} else if err != nil {
		logger.Error(err, "Could not plan")
		return last
	}

	for i, step := range slices.Concat(result.Steps(), result.Held()) {
		logger.Info("Would "+step.Action, "step", i+1, "risk", step.Risk, "changes", step.Changes, "held",
			i >= len(result.Steps()))
	}
	if result.Empty() {
		logger.Info("Would change nothing", "foreignPools", result.Report.ForeignPools, "drift", result.Report.Drift)
		record.Settle(&result.Record, c.Spec, plan.Listed(c.Spec), result.Record.Retried)
		now.record = &result.Record
	} else if last.record == nil && object.Status.Phase == api.PhaseActive {
		now.record = &c.Record
	}
	return now
}
