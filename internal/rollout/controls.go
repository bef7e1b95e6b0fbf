package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/text"
)

// These are in characters.
const (
	maxMark      = 40
	maxSignature = 200
)

// Controls is what people have asked of a rollout.
type Controls struct {
	Paused, Aborted   bool
	Approved, Skipped []string
	// Retries has the mark of each member's last retry.
	Retries map[string]string
	// Mistake says what could not be read. It pauses the rollout, since it may have been meant to.
	Mistake string
}

var controlNames = []string{
	v1alpha1.AnnotationPaused, v1alpha1.AnnotationAbort, v1alpha1.AnnotationApprove,
	v1alpha1.AnnotationRetry, v1alpha1.AnnotationSkip,
}

// ControlsOf reads a rollout's annotations.
func ControlsOf(r *v1alpha1.Rollout) Controls {
	c := Controls{
		Aborted:  r.Annotations[v1alpha1.AnnotationAbort] != "",
		Approved: entries(r, v1alpha1.AnnotationApprove),
		Skipped:  entries(r, v1alpha1.AnnotationSkip),
		Retries:  map[string]string{},
	}
	for _, entry := range entries(r, v1alpha1.AnnotationRetry) {
		name, mark, _ := strings.Cut(entry, "@")
		c.Retries[name] = text.Clip(cmp.Or(mark, "1"), maxMark)
	}
	paused, err := strconv.ParseBool(cmp.Or(strings.TrimSpace(r.Annotations[v1alpha1.AnnotationPaused]), "false"))
	if err != nil {
		c.Mistake = "the annotation " + v1alpha1.AnnotationPaused + " must be true or false"
	}
	for _, name := range slices.Sorted(maps.Keys(r.Annotations)) {
		if strings.HasPrefix(strings.ToLower(name), api.AnnotationPrefix) && !slices.Contains(controlNames, name) {
			c.Mistake = fmt.Sprintf("the annotation %s is not one of %s", name, strings.Join(controlNames, ", "))
		}
	}
	c.Paused = paused || c.Mistake != ""
	return c
}

func entries(r *v1alpha1.Rollout, annotation string) []string {
	return strings.FieldsFunc(r.Annotations[annotation], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// asksRetry reports whether the member has a retry that is yet to be handled.
func (c Controls) asksRetry(m *v1alpha1.Member) bool {
	return c.Retries[m.Name] != "" && c.Retries[m.Name] != m.Retry
}

// NeedsPerson reports whether the rollout is halted, with no retry under way and no control that it has yet to heed.
func NeedsPerson(r *v1alpha1.Rollout) bool {
	c := ControlsOf(r)
	attended := func(m v1alpha1.Member) bool {
		return m.State != v1alpha1.MemberFailed && m.Retry != "" || c.asksRetry(&m) || slices.Contains(c.Skipped, m.Name)
	}
	return r.Status.Phase == v1alpha1.Halted && !c.Aborted && !slices.ContainsFunc(Failures(CurrentStage(r)), attended)
}

// signatureSuffix turns the annotations for an approver's name and reason into those of one stage. It has the
// stage's number, since its name may be too long for an annotation's.
func signatureSuffix(stage int) string { return "." + strconv.Itoa(stage+1) }

// noteApprovals keeps who stands behind each new approval. One that was written by hand has only the annotations
// that all stages share, and they name the last approver of any stage. So they count only if no other is new.
func noteApprovals(r *v1alpha1.Rollout) {
	var fresh []stage
	for i := Current(r); i < len(r.Status.Stages); i++ {
		if s := stageAt(r, i); (s.spec.Approval || s.Accepted != nil) && s.approved() && s.Approval == nil {
			fresh = append(fresh, s)
		}
	}
	for _, s := range fresh {
		suffix := signatureSuffix(s.index)
		if _, signed := r.Annotations[api.AnnotationApprovedBy+suffix]; !signed && len(fresh) == 1 {
			suffix = ""
		}
		s.Approval = &v1alpha1.StageApproval{
			By:     text.Clip(r.Annotations[api.AnnotationApprovedBy+suffix], maxSignature),
			Reason: text.Clip(r.Annotations[api.AnnotationReason+suffix], maxSignature),
		}
	}
}
