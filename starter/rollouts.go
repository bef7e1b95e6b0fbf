package starter

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/client"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	kubeclient "sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/metrics"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/text"
	"github.com/aksflow/aksflow/workflows"
)

// rollouts keeps a workflow open for each Rollout that has not ended. It is no
// controller, since the manager would not start where the CRD is missing.
type rollouts struct {
	kube     kubeclient.WithWatch
	temporal client.Client
	// namespace is "" for all.
	namespace string
	recheck   time.Duration
}

func (k rollouts) Start(ctx context.Context) error {
	var said string
	for ctx.Err() == nil {
		round, end := context.WithTimeout(ctx, k.recheck)
		err := k.round(round)
		if err != nil && round.Err() == nil {
			if !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) && err.Error() != said {
				said = err.Error()
				log.FromContext(ctx).Error(err, "No rollout can start")
			}
			<-round.Done()
		}
		end()
	}
	return nil
}

// round starts what is open, and returns once a rollout has been added or has changed its phase.
func (k rollouts) round(ctx context.Context) error {
	var list v1alpha1.RolloutList
	if err := k.kube.List(ctx, &list, kubeclient.InNamespace(k.namespace)); err != nil {
		return err
	}
	phases := map[types.UID]v1alpha1.Phase{}
	var gauges []metrics.Rollout
	var errs []error
	for i := range list.Items {
		r := &list.Items[i]
		phases[r.UID], gauges = r.Status.Phase, append(gauges, metrics.Rollout{
			Namespace: r.Namespace, Name: r.Name, Phase: string(r.Status.Phase),
		})
		if !r.Status.Phase.Ended() && r.DeletionTimestamp == nil {
			errs = append(errs, k.start(ctx, r))
		}
	}
	metrics.SetRollouts(gauges)
	if err := errors.Join(errs...); err != nil {
		return err
	}
	changes, err := k.kube.Watch(ctx, &v1alpha1.RolloutList{}, &kubeclient.ListOptions{
		Namespace: k.namespace, Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion},
	})
	if err != nil {
		return err
	}
	defer changes.Stop()
	for event := range changes.ResultChan() {
		if r, ok := event.Object.(*v1alpha1.Rollout); ok &&
			(event.Type != watch.Modified || r.Status.Phase != phases[r.UID]) {
			return nil
		}
	}
	return errors.New("the watch of rollouts has ended early")
}

// start does nothing if the workflow is open. That of a deleted rollout of the same name ends by itself.
func (k rollouts) start(ctx context.Context, r *v1alpha1.Rollout) error {
	_, err := k.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: workflows.RolloutID(r.Namespace, r.Name), TaskQueue: run.TaskQueue,
		StaticSummary: "Rollout " + text.Markdown(r.Name),
		StaticDetails: "Its stages and members are in " + text.Markdown("aksflow rollout status "+r.Name) +
			". To end it, abort it: a run that is cancelled here starts again.",
	}, workflows.TypeRollOut, rollout.Ref{Namespace: r.Namespace, Name: r.Name, UID: r.UID})
	return err
}
