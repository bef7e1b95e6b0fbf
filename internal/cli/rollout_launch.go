package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/text"
)

// launch shows what a rollout would do, asks, and creates it.
type launch struct {
	format      format
	yes, dryRun bool
	// fromFile says that the rollout was not typed, so confirming it approves no deletion.
	fromFile bool
	// undone is the rollout that this one takes back, or nil. It is aborted once the person has agreed.
	undone *v1alpha1.Rollout
}

func (l *launch) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&l.yes, "yes", "y", false, "go ahead without asking, unless a member would be refused")
	cmd.Flags().BoolVar(&l.dryRun, "dry-run", false, "only show what would happen; with -o, print the Rollout")
	l.format.addFlag(cmd)
}

func (l *launch) run(s *rolloutSession, r *v1alpha1.Rollout) error {
	ctx := s.cmd.Context()
	r.SetGroupVersionKind(v1alpha1.RolloutKind)
	if l.format != forPeople {
		s.printer = newPrinter(s.cmd.ErrOrStderr())
	}
	if err := s.rollouts.Create(ctx, r, client.DryRunAll); err != nil {
		return err
	}
	shown := l.toStart(r)
	if r.Spec.Releases() {
		metav1.SetMetaDataAnnotation(&shown.ObjectMeta, api.AnnotationEditedBy, s.rollouts.Caller(ctx))
	}
	if err := l.agree(s, r, shown); errors.Is(err, rollout.ErrNothingHeld) {
		if stuck, unread := s.warnOfUnreleased(shown); stuck || unread != nil {
			return cmp.Or[error](unread, &exit{exitFailed, "nothing was started, since " + err.Error()})
		}
		s.line("No rollout is needed, since %s.", err)
		return nil
	} else if err != nil || l.dryRun {
		return err
	}
	if l.undone != nil {
		if err := s.abortFor(r, l.undone); err != nil {
			return err
		}
	}
	if now := r.DeepCopy(); !l.yes {
		if _, err := s.assign(now); err != nil {
			return err
		}
		if !rollout.SameMembers(&shown.Status, &now.Status) {
			s.line("The members have changed since they were shown. These are the members now.")
			return l.run(s, r)
		}
	}
	if r.Spec.Releases() {
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, rollout.AnnotationShown, rollout.DigestOfPlans(shown))
	}
	err := s.rollouts.Create(ctx, l.toStart(r))
	if err == nil {
		s.line("Rollout %s has been created. Follow it with aksflow rollout status %s --watch", r.Name, r.Name)
	}
	return err
}

// agree previews a copy of the rollout, which gets its members, and returns nil if it may start.
func (l *launch) agree(s *rolloutSession, r, shown *v1alpha1.Rollout) error {
	members, err := s.previewRollout(shown)
	refused := len(collect.Filter(members, wouldFail))
	if err == nil && l.format != forPeople {
		err = encode(s.cmd.OutOrStdout(), l.format, r)
	}
	switch {
	case err != nil:
		return err
	case !l.dryRun && !l.yes:
		return confirm(s.cmd, "Start rollout "+r.Name+"?", "nothing was started", "--yes or --dry-run")
	case refused > 0 && r.Spec.Standard == nil: // A Standard's rollout skips them.
		return &exit{exitFailed, "nothing was started, since " + text.Count(refused, "cluster") +
			" would fail. Fix or deselect them, or run this without --yes and confirm"}
	}
	return nil
}

func (l *launch) toStart(r *v1alpha1.Rollout) *v1alpha1.Rollout {
	if l.fromFile || r.Spec.Change == nil || len(r.Spec.Change.RemovePools) == 0 {
		return r.DeepCopy()
	}
	return edit.Attended(r)
}
