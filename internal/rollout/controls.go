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

// Controls is what people have asked of a rollout.
type Controls struct {
	Paused, Aborted   bool
	Approved, Skipped []string
	// Reason is for an approval that is being added.
	Reason string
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
	list := func(name string) []string {
		return strings.FieldsFunc(r.Annotations[name], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	}
	c := Controls{
		Aborted: r.Annotations[v1alpha1.AnnotationAbort] != "", Approved: list(v1alpha1.AnnotationApprove),
		Skipped: list(v1alpha1.AnnotationSkip),
		Retries: map[string]string{},
	}
	for _, entry := range list(v1alpha1.AnnotationRetry) {
		name, mark, _ := strings.Cut(entry, "@")
		c.Retries[name] = text.Clip(cmp.Or(mark, "1"), 40)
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

// Annotations returns those that say the same. Nil removes one.
func (c *Controls) Annotations() map[string]*string {
	var retries []string
	for _, name := range slices.Sorted(maps.Keys(c.Retries)) {
		retries = append(retries, name+"@"+c.Retries[name])
	}
	all := map[string]*string{}
	flag := map[bool][]string{true: {"true"}}
	for name, values := range map[string][]string{
		v1alpha1.AnnotationPaused: flag[c.Paused], v1alpha1.AnnotationAbort: flag[c.Aborted],
		v1alpha1.AnnotationApprove: c.Approved, v1alpha1.AnnotationSkip: c.Skipped, v1alpha1.AnnotationRetry: retries,
	} {
		if all[name] = nil; len(values) > 0 {
			all[name] = new(strings.Join(slices.Compact(slices.Sorted(slices.Values(values))), ","))
		}
	}
	return all
}

// MayEdit reports whether a member that has its turn may be edited now. While the rollout is halted, only a retry may.
func MayEdit(r *v1alpha1.Rollout, m *v1alpha1.Member) bool {
	c := ControlsOf(r)
	return m.State == v1alpha1.MemberStarting && r.DeletionTimestamp == nil && !c.Paused && !c.Aborted &&
		!slices.Contains(c.Skipped, m.Name) &&
		!r.Status.Phase.Ended() && (r.Status.Phase != v1alpha1.Halted || m.Failed)
}

// NeedsPerson reports whether the rollout is halted, with no retry under way and no control that it has yet to heed.
func NeedsPerson(r *v1alpha1.Rollout) bool {
	c, i := ControlsOf(r), Current(r)
	return r.Status.Phase == v1alpha1.Halted && !c.Aborted &&
		(i < 0 || !slices.ContainsFunc(r.Status.Stages[i].Members, func(m v1alpha1.Member) bool {
			return m.Failed && (m.State != v1alpha1.MemberFailed && m.Retry != "" || c.Retries[m.Name] != m.Retry ||
				slices.Contains(c.Skipped, m.Name))
		}))
}
