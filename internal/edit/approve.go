package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/status"
)

// maxReason is in characters. A reason is shown in tables and in Rancher's banner.
const maxReason = 200

// ReadReason returns the reason that a person has typed into the named field.
func ReadReason(field, typed string) (string, error) {
	reason := strings.TrimSpace(typed)
	if utf8.RuneCountInString(reason) > maxReason {
		return "", fmt.Errorf("%s is over %d characters", field, maxReason)
	}
	return reason, nil
}

// Held is the steps that may not start yet, and the window that is in force, if any.
type Held struct {
	*api.Hold
	Window *status.Window
	// Notes are the plan's warnings.
	Notes []string
	// Obstacle is a failure or a stop that holds them, whatever is approved.
	Obstacle string
}

// Held returns the steps that are held, or nil. The last run has noted those that an approval frees. For anything
// else it plans afresh, and as if there were no pause, which would hide what needs approval.
func (e *Editor) Held(ctx context.Context, object *api.AKSClusterConfig) (*Held, error) {
	config, err := e.awaitSpec(ctx, object)
	if err != nil && !errors.Is(err, errNotPassedOn) {
		return nil, err
	}
	if hold := config.Describe().Held; hold != nil {
		return &Held{Hold: hold, Window: status.WindowOf(config.Policy()), Notes: config.Record.Report.Notes}, nil
	}
	wasPaused := config.Policy().Paused
	metav1.SetMetaDataAnnotation(&config.ObjectMeta, api.AnnotationPaused, "false")
	if !config.Current() && config.Policy().OtherPerson && !wasPaused {
		return nil, notPlannedYet(object) // Only a run finds out who has edited it.
	}
	result, err := e.plan(ctx, config)
	switch {
	case apierrors.IsForbidden(err) && wasPaused:
		return nil, fmt.Errorf("%s is paused, so aksflow has not noted which steps need approval. "+
			"Run aksflow resume %s first: those steps will still wait", status.TitleOf(object), object.Name)
	case apierrors.IsForbidden(err) && config.Describe().Undecided:
		return nil, notPlannedYet(object)
	case apierrors.IsForbidden(err), err == nil && result.Hold == nil:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("planning %s: %w", status.TitleOf(object), err)
	}
	return &Held{
		Hold: result.Summary(), Window: status.WindowOf(config.Policy()), Notes: result.Report.Notes,
		Obstacle: cmp.Or(result.Hold.Failure, result.Hold.Stopped),
	}, nil
}

func notPlannedYet(object *api.AKSClusterConfig) error {
	return fmt.Errorf(
		"aksflow has not planned the last change to %s yet. Try again when aksflow status %s shows the held steps",
		status.TitleOf(object), object.Name)
}

// Approval is a person's leave for the held steps with one hash.
type Approval struct {
	Hash string
	// Now says that they do not wait for the maintenance window.
	Now bool
	// Steps has the numbers of the held steps that may start, from one. It is empty for all.
	Steps  []int
	Reason string
}

// Check says why the approval could not start the steps that it chooses.
func (a Approval) Check(hold *api.Hold) error {
	_, err := a.annotation(hold)
	return err
}

// annotation returns the value that gives the approval. It keeps the steps that are approved by themselves already.
func (a Approval) annotation(hold *api.Hold) (string, error) {
	switch whole := len(a.Steps) == 0 && hold.Approved == ""; {
	case whole && a.Now:
		return a.Hash + policy.NowSuffix, nil
	case whole:
		return a.Hash, nil
	}
	for _, n := range a.Steps {
		if n < 1 || n > len(hold.Steps) {
			return "", fmt.Errorf("there is no step %d among the %d held", n, len(hold.Steps))
		} else if hold.Steps[n-1].ID == "" {
			return "", fmt.Errorf("step %d needs no approval of its own, since it only waits for another", n)
		}
	}
	approved := policy.StepApprovals(collect.Merge(nil, policy.StepsOf(hold.Approved)))
	for i, step := range hold.Steps {
		if step.ID == "" || len(a.Steps) > 0 && !slices.Contains(a.Steps, i+1) {
			continue
		}
		if need := slices.IndexFunc(hold.Steps, func(other api.HeldStep) bool {
			return slices.Contains(step.Needs, other.ID) && !approved.Has(other.ID)
		}); need >= 0 {
			return "", fmt.Errorf("step %d cannot start before step %d, so approve that one too", i+1, need+1)
		}
		approved[step.ID] = approved[step.ID] || a.Now
	}
	return approved.String(), nil
}

// CheckApprover says why the person's approval would not count, or why Kubernetes would refuse it. It writes nothing.
func (e *Editor) CheckApprover(ctx context.Context, config *api.AKSClusterConfig, hold *api.Hold) error {
	if hold.Unapprovable != "" {
		return fmt.Errorf("%s: %s", status.TitleOf(config), hold.Unapprovable)
	} else if caller := e.Caller(ctx); slices.Contains(hold.NotBy, caller) {
		return fmt.Errorf("%s: you (%s) made an edit of this update, so another person must approve it",
			status.TitleOf(config), caller)
	}
	return e.annotate(ctx, config.DeepCopy(), e.approving(ctx, config, hold.Hash, ""), client.DryRunAll)
}

// ErrNothingHeld means that there is nothing to approve.
var ErrNothingHeld = errors.New("no steps wait for approval any more")

// Approve lets the held steps start, if they are still those with the hash.
// An approval of other steps would do nothing but replace a colleague's.
func (e *Editor) Approve(ctx context.Context, config *api.AKSClusterConfig, a Approval) error {
	held, err := e.Held(ctx, config)
	switch {
	case err != nil:
		return err
	case held == nil:
		return withTitle(status.NamesOf(config), ErrNothingHeld)
	case held.Hash != a.Hash:
		return fmt.Errorf("%s: the held steps have changed since they were shown. Look at them again",
			status.TitleOf(config))
	}
	value, err := a.annotation(held.Hold)
	if err != nil {
		return withTitle(status.NamesOf(config), err)
	}
	if err := e.CheckApprover(ctx, config, held.Hold); err != nil {
		return err
	}
	return e.annotate(ctx, config, e.approving(ctx, config, value, a.Reason))
}

func (e *Editor) approving(ctx context.Context, config *api.AKSClusterConfig, value, reason string) patch {
	return approvalBy(e.Caller(ctx), config, value, reason)
}

func approvalBy(approver string, config *api.AKSClusterConfig, value, reason string) patch {
	if value == config.Annotations[api.AnnotationApprove] {
		value += " @" + newRequest() // Somebody's approval has not counted, and only a new value starts a run.
	}
	// Nil removes what an earlier approver has left.
	return patch{
		api.AnnotationApprove: &value, api.AnnotationApprovedBy: orNil(approver),
		api.AnnotationReason: orNil(reason),
	}
}
