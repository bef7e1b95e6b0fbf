package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
)

// Action is what a person can ask of a rollout.
type Action string

// The actions.
const (
	Approve Action = "approve"
	Retry   Action = "retry"
	Skip    Action = "skip"
	Pause   Action = "pause"
	Resume  Action = "resume"
	Abort   Action = "abort"
)

// Possible reports whether the rollout still takes such requests.
// One that has completed takes those about its failed members.
func (a Action) Possible(r *v1alpha1.Rollout) bool {
	if r.Status.Phase == v1alpha1.Completed {
		return (a == Retry || a == Skip) && r.Status.Failed > 0
	}
	return r.Status.Phase != v1alpha1.Aborted && !ControlsOf(r).Aborted
}

// Request is one person's action, by command or on the page.
type Request struct {
	Action Action
	// Members are those to skip or retry. A retry without any is for all that have failed.
	Members []string
	// Stage is the one to approve, and Approval who does so and why.
	Stage    string
	Approval v1alpha1.StageApproval
}

// Targets returns the members that a retry or a skip is for, among those that are awaited, updating or failed.
func (q Request) Targets(r *v1alpha1.Rollout) []v1alpha1.Member {
	if q.Action == Retry && len(q.Members) == 0 {
		return AllFailures(r)
	}
	named := func(m v1alpha1.Member) bool { return slices.Contains(q.Members, m.Name) }
	return collect.Filter(Unfinished(r), named)
}

// Subject identifies what the request would act on. Once that has changed, its author has not seen it.
func (q Request) Subject(r *v1alpha1.Rollout) string {
	if s := CurrentStage(r); q.Action == Resume { // No member starts during one pause.
		return fmt.Sprint(s.Name, " ", len(s.Pending))
	}
	if q.Action == Approve {
		return q.Why(r)
	}
	return fmt.Sprintf("%+v", q.Targets(r))
}

// Why returns the question that an approval would answer, or "".
func (q Request) Why(r *v1alpha1.Rollout) string {
	if s := StageNamed(r, q.Stage); !ControlsOf(r).answered(s) {
		return s.Question.Why
	}
	return ""
}

// Annotate writes the request on the rollout, or says why it cannot be made.
func (q Request) Annotate(r *v1alpha1.Rollout, now time.Time) error {
	c := ControlsOf(r)
	if !q.Action.Possible(r) {
		return fmt.Errorf("rollout %s has ended", r.Name)
	}
	switch q.Action {
	case Approve:
		return q.approve(r, c)
	case Retry:
		return q.retry(r, c.Retries, now)
	case Skip:
		annotate(r, v1alpha1.AnnotationSkip, append(c.Skipped, q.Members...)...)
	case Pause:
		annotate(r, v1alpha1.AnnotationPaused, "true")
	case Abort:
		annotate(r, v1alpha1.AnnotationAbort, "true")
	case Resume:
		if c.Mistake != "" {
			return errors.New("the rollout cannot go on, because " + c.Mistake)
		}
		annotate(r, v1alpha1.AnnotationPaused)
	}
	return nil
}

func (q Request) approve(r *v1alpha1.Rollout, c Controls) error {
	i := slices.IndexFunc(r.Spec.Stages, func(s v1alpha1.Stage) bool { return s.Name == q.Stage })
	switch {
	case q.Stage == "":
		return fmt.Errorf("no stage of rollout %s waits for approval", r.Name)
	case i < 0:
		return fmt.Errorf("rollout %s has no stage %q", r.Name, q.Stage)
	case c.approvalsOf(q.Stage) != nil && q.Why(r) == "": // It stays its first approver's.
		return nil
	}
	entry, earlier := q.Stage, cmp.Or(StageNamed(r, q.Stage).Question, &v1alpha1.StageQuestion{}).Earlier
	for n := 2; slices.Contains(earlier, entry); n++ {
		entry = fmt.Sprint(q.Stage, "@", n)
	}
	annotate(r, v1alpha1.AnnotationApprove, append(c.Approved, entry)...)
	for _, suffix := range []string{"", signatureSuffix(i)} {
		annotate(r, api.AnnotationApprovedBy+suffix, q.Approval.By)
		annotate(r, api.AnnotationReason+suffix, q.Approval.Reason)
	}
	return nil
}

func (q Request) retry(r *v1alpha1.Rollout, marks map[string]string, now time.Time) error {
	stuck := NamesOf(slices.DeleteFunc(q.Targets(r), func(m v1alpha1.Member) bool {
		return !m.Failed && m.State != v1alpha1.MemberAwaited
	}))
	for _, name := range q.Members {
		if !slices.Contains(stuck, name) {
			return fmt.Errorf("%s has neither failed nor is it awaited, so there is nothing to try again", name)
		}
	}
	if stuck == nil {
		return fmt.Errorf("no member of rollout %s has failed", r.Name)
	}
	for _, name := range stuck {
		marks[name] = now.UTC().Format(time.RFC3339Nano)
	}
	all := collect.Map(collect.Keys(marks), func(name string) string { return name + "@" + marks[name] })
	annotate(r, v1alpha1.AnnotationRetry, all...)
	return nil
}

// annotate sets an annotation to a list, or removes it if that is empty.
func annotate(r *v1alpha1.Rollout, name string, list ...string) {
	delete(r.Annotations, name)
	if value := strings.Join(collect.Union(list), ","); value != "" {
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, name, value)
	}
}
