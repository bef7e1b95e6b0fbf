package driver

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/parallel"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/status"
)

// Question is what a person is shown before they make a request.
type Question struct {
	// Previews has what a retry would do in each of its members.
	Previews []*edit.Proposal
	// Shown identifies the request's subject and those steps.
	Shown string
}

// Ask returns the question for a request, or why it cannot be made.
func (s Store) Ask(ctx context.Context, r *v1alpha1.Rollout, request rollout.Request) (q Question, _ error) {
	if err := request.Annotate(r.DeepCopy(), time.Now()); err != nil {
		return q, err
	}
	if request.Action == rollout.Retry {
		for _, m := range request.Targets(r) {
			if err := s.checkLatest(ctx, r, m.Name); err != nil {
				return q, err
			}
		}
		q.Previews = parallel.Map(request.Targets(r), func(m v1alpha1.Member) *edit.Proposal {
			return s.previewRetry(ctx, r, &m)
		})
	}
	shown := []byte(request.Subject(r))
	for _, preview := range q.Previews {
		shown = fmt.Appendln(shown, preview.Shown())
	}
	q.Shown = fmt.Sprintf("%x", sha256.Sum256(shown))
	return q, nil
}

// previewRetry plans a member's next turn: its cluster is retried, and is edited too unless it has the edit.
func (s Store) previewRetry(ctx context.Context, r *v1alpha1.Rollout, which *v1alpha1.Member) *edit.Proposal {
	m, err := s.member(ctx, r, which.Name)
	if err != nil {
		names := status.Names{Name: which.Name, ClusterName: which.ClusterName}
		return &edit.Proposal{Preview: edit.Preview{Names: names, Error: err.Error()}}
	}
	if s.HasEdit(ctx, r, m) {
		return s.Propose(ctx, m.AKSClusterConfig, edit.Retry{})
	}
	metav1.SetMetaDataAnnotation(&m.ObjectMeta, api.AnnotationRetry, "preview")
	return s.ProposeFor(ctx, r, m.AKSClusterConfig)
}

// Submit makes a request of the rollout that its author saw. If that has changed in the meantime, the request goes
// ahead only if its subject has not.
func (s Store) Submit(
	ctx context.Context, seen *v1alpha1.Rollout, request rollout.Request, options ...client.PatchOption,
) error {
	if request.Action == rollout.Approve {
		request.Approval.By = s.Caller(ctx)
	}
	for r := seen; request.Subject(r) == request.Subject(seen); {
		annotated := r.DeepCopy()
		if err := request.Annotate(annotated, time.Now()); err != nil {
			return err
		}
		patch := client.MergeFromWithOptions(r, client.MergeFromWithOptimisticLock{})
		err := s.Kube.Patch(ctx, annotated, patch, options...)
		if !apierrors.IsConflict(err) {
			return err
		}
		r, err = s.Get(ctx, rollout.RefTo(seen))
		if err != nil {
			return err
		}
	}
	return edit.ErrChanged
}
