package starter

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"go.temporal.io/sdk/client"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	kubeclient "sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/metrics"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
	"github.com/aksflow/aksflow/workflows"
)

// The changes of a rollout's members are gathered for one wake. That takes longer the more of them it has to read.
const (
	gatherChanges   = 50 * time.Millisecond
	gatherPerMember = 5 * time.Millisecond
)

// rollouts keeps a workflow open for each Rollout that has not ended, and wakes it when it has something to decide.
// The two are apart, so that a workflow which keeps failing starts again at each recheck, and not at each wake.
type rollouts struct {
	manager    manager.Manager
	temporal   client.Client
	attributes *attributes
	// namespace is "" for all.
	namespace string
	recheck   time.Duration
}

// Start adds the controllers once Rollouts can be listed. Until then their cache would keep the manager from starting.
func (k rollouts) Start(ctx context.Context) error {
	var reported string
	err := wait.PollUntilContextCancel(ctx, k.recheck, true, func(ctx context.Context) (bool, error) {
		err := k.manager.GetAPIReader().
			List(ctx, &v1alpha1.RolloutList{}, kubeclient.InNamespace(k.namespace), kubeclient.Limit(1))
		if err != nil && !meta.IsNoMatchError(err) && ctx.Err() == nil && err.Error() != reported {
			reported = err.Error()
			log.FromContext(ctx).Error(err, "No rollout can start")
		}
		return err == nil, nil
	})
	if err != nil {
		return nil // Shut down while waiting.
	}
	newPhase := whenRollout(func(was, is *v1alpha1.Rollout) bool { return was.Status.Phase != is.Status.Phase })
	newRequestOrSoak := whenRollout(func(was, is *v1alpha1.Rollout) bool {
		return !maps.Equal(was.Annotations, is.Annotations) || was.Generation != is.Generation ||
			!rollout.SoakEnd(was).Equal(rollout.SoakEnd(is))
	})
	return errors.Join(
		builder.ControllerManagedBy(k.manager).Named("rollouts").WithOptions(controllerOptions(1)).
			For(&v1alpha1.Rollout{}, newPhase).
			Complete(reconcile.Func(k.keepOpen)),
		builder.ControllerManagedBy(k.manager).Named("rollout-wakes").WithOptions(controllerOptions(4)).
			For(&v1alpha1.Rollout{}, newRequestOrSoak).
			Watches(&v1alpha1.Rollout{}, handler.EnqueueRequestsFromMapFunc(k.waitingToStart), newPhase).
			Watches(&api.AKSClusterConfig{}, handler.Funcs{
				UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
					k.afterMemberChange(ctx, q, e.ObjectOld, e.ObjectNew)
				},
				DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { k.afterMemberChange(ctx, q, e.Object) },
			}).
			Complete(reconcile.Func(k.wake)),
	)
}

// whenRollout passes a Rollout's creation and deletion, and those of its updates that changed reports.
func whenRollout(changed func(was, is *v1alpha1.Rollout) bool) builder.Predicates {
	return builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return changed(e.ObjectOld.(*v1alpha1.Rollout), e.ObjectNew.(*v1alpha1.Rollout))
	}})
}

// cached returns the rollouts of a namespace, or of all. They must not be changed.
func (k rollouts) cached(ctx context.Context, namespace string) []v1alpha1.Rollout {
	var list v1alpha1.RolloutList
	// This fails only while shutting down.
	_ = k.manager.GetCache().List(ctx, &list, kubeclient.InNamespace(namespace), kubeclient.UnsafeDisableDeepCopy)
	return list.Items
}

// keepOpen starts nothing if the workflow is open. That of a deleted rollout of the same name ends by itself.
func (k rollouts) keepOpen(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	metrics.SetRollouts(k.cached(ctx, k.namespace))
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	r := &v1alpha1.Rollout{}
	err := k.manager.GetCache().Get(ctx, req.NamespacedName, r)
	if err != nil || rollout.Over(r) || r.DeletionTimestamp != nil {
		return reconcile.Result{}, kubeclient.IgnoreNotFound(err)
	}
	err = k.attributes.start(k.options(ctx, r), func(options client.StartWorkflowOptions) error {
		_, err := k.temporal.ExecuteWorkflow(ctx, options, workflows.TypeRollOut, rollout.RefTo(r))
		return err
	})
	return settle(reconcile.Result{RequeueAfter: k.recheck}, err)
}

func (k rollouts) options(ctx context.Context, r *v1alpha1.Rollout) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID: workflows.RolloutID(r.Namespace, r.Name), TaskQueue: run.TaskQueue,
		TypedSearchAttributes: k.attributes.ofRollout(ctx, r),
		StaticSummary:         "Rollout " + text.Markdown(r.Name),
		StaticDetails: "Its members are in " + text.Markdown("aksflow rollout status "+r.Name) +
			". To end it, abort it: a run that is cancelled here starts again.",
	}
}

// wake also comes back at the end of a soak, which may be sooner than the workflow's shortest timer.
// An open rollout whose workflow is not open needs no wake, since a new one begins with a decision.
func (k rollouts) wake(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	r := &v1alpha1.Rollout{}
	_ = k.manager.GetCache().Get(ctx, req.NamespacedName, r) // One that is deleted is woken too, to end.
	if r.Status.Phase.Ended() && rollout.Followed(r) == nil {
		return reconcile.Result{}, nil
	} else if r.Status.Phase.Ended() { // Its workflow may have closed, and a member that it left behind may have changed.
		return reconcile.Result{}, k.attributes.start(k.options(ctx, r), func(options client.StartWorkflowOptions) error {
			_, err := k.temporal.SignalWithStartWorkflow(ctx, options.ID, workflows.SignalWake, nil,
				options, workflows.TypeRollOut, rollout.RefTo(r))
			return err
		})
	}
	soakLeft := max(time.Until(rollout.SoakEnd(r)), 0)
	err := k.temporal.SignalWorkflow(ctx, workflows.RolloutID(req.Namespace, req.Name), "", workflows.SignalWake, nil)
	if err != nil && !isNotFound(err) {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: soakLeft}, nil
}

// waitingToStart returns the rollouts that may have waited for another to give up its members.
func (k rollouts) waitingToStart(ctx context.Context, other kubeclient.Object) (requests []reconcile.Request) {
	for _, r := range k.cached(ctx, other.GetNamespace()) {
		if r.Status.Started == nil && r.UID != other.GetUID() {
			requests = append(requests, reconcile.Request{NamespacedName: kubeclient.ObjectKeyFromObject(&r)})
		}
	}
	return requests
}

// afterMemberChange wakes a config's rollout, unless each of those versions only shows the progress of a run.
func (k rollouts) afterMemberChange(ctx context.Context, q queue, versions ...kubeclient.Object) {
	atRest := func(config kubeclient.Object) bool {
		now := configs.StatusOf(config.(*api.AKSClusterConfig))
		return now.Deleting || now.State != api.OutcomeRunning && now.State != status.Queued
	}
	for _, r := range k.cached(ctx, versions[0].GetNamespace()) {
		followed := rollout.Followed(&r)
		if !r.Status.Phase.Ended() {
			followed = append(followed, rollout.Names(rollout.CurrentStage(&r))...)
		}
		if slices.Contains(followed, versions[0].GetName()) && slices.ContainsFunc(versions, atRest) {
			watched, _ := rollout.Watched(&r, false)
			delay := gatherChanges + time.Duration(len(watched))*gatherPerMember
			q.AddAfter(reconcile.Request{NamespacedName: kubeclient.ObjectKeyFromObject(&r)}, delay)
		}
	}
}
