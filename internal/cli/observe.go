package cli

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
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/survey"
)

const observeInterval = 2 * time.Second

// observer plans every config as it changes, and logs the plan. It keeps records
// in memory, so that it still sees what an edit dropped.
type observer struct {
	surveyor  *survey.Surveyor
	namespace string
	seen      map[types.UID]observed
}

type observed struct {
	fingerprint string
	phase       api.Phase
	// record is from when the config was last active, if it ever was.
	record *api.Record
}

func (p *process) observe(ctx context.Context) error {
	surveyor, err := p.connect()
	if err != nil {
		return err
	}
	group, ctx := p.newGroup(ctx)
	if configs.Await(ctx, surveyor.Kube, p.namespace) == nil {
		log.FromContext(ctx).Info("Observing: nothing is written to Azure or Kubernetes")
		o := &observer{surveyor: surveyor, namespace: p.namespace}
		wait.UntilWithContext(ctx, o.look, observeInterval)
	}
	return group.Wait()
}

func (o *observer) look(ctx context.Context) {
	var list api.AKSClusterConfigList
	if err := o.surveyor.Kube.List(ctx, &list, client.InNamespace(o.namespace)); err != nil {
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
	logger := log.FromContext(ctx).WithValues("namespace", object.Namespace, "config", object.Name, "cluster", object.Spec.ClusterName)
	now := observed{fingerprint: plan.Fingerprint(object, nil), phase: object.Status.Phase, record: last.record}
	var result survey.Result
	c, err := configs.Open(object)
	if err == nil {
		c.Record = *cmp.Or(last.record, &c.Record)
		err = o.surveyor.Inherit(ctx, c)
	}
	if err == nil {
		result, err = planPatiently(ctx, o.surveyor, c)
	}
	if failure := plan.AsFailure(err); failure != nil {
		logger.Info("Would fail", "outcome", failure.Outcome, "reason", failure.Text)
		return now
	} else if err != nil {
		logger.Error(err, "Could not plan")
		return last
	}

	for i, step := range slices.Concat(result.Steps(), result.Held()) {
		logger.Info("Would "+step.Action, "step", i+1, "risk", step.Risk, "changes", step.Changes, "held", i >= len(result.Steps()))
	}
	if result.Empty() {
		logger.Info("Would change nothing", "foreignPools", result.Report.ForeignPools, "drift", result.Report.Drift)
		plan.Settle(&result.Record, c.Spec, result.Record.Retried)
		now.record = &result.Record
	} else if last.record == nil && object.Status.Phase == api.PhaseActive {
		now.record = &c.Record
	}
	return now
}
