package rollout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/text"
)

// A stage waits for an approval if its spec says so. It also does if it has a question: nothing was
// tried before it, or a member would get what no earlier stage runs. Only a later approval answers that.

// approvalsOf returns the entries of the annotation that are for one stage.
func (c Controls) approvalsOf(stage string) []string {
	return collect.Filter(c.Approved, func(entry string) bool {
		return entry == stage || strings.HasPrefix(entry, stage+"@")
	})
}

func (s stage) approved() bool {
	return s.Question == nil && (!s.spec.Approval || s.controls.approvalsOf(s.Name) != nil || s.deserted())
}

// answered reports whether the stage has been approved since its question, if it has one.
func (c Controls) answered(s *v1alpha1.StageStatus) bool {
	return s.Question == nil || slices.ContainsFunc(c.approvalsOf(s.Name), func(entry string) bool {
		return !slices.Contains(s.Question.Earlier, entry)
	})
}

// ask has the stage wait for an approval, unless it waits already or one was about all of that.
func (s stage) ask(why string, about ...string) {
	accepted := len(collect.Union(s.Accepted, about)) == len(s.Accepted)
	if s.Question == nil && !accepted {
		s.Question = &v1alpha1.StageQuestion{Why: why, About: about, Earlier: s.controls.approvalsOf(s.Name)}
	}
}

// closeQuestion takes an approval that has come since. It also drops a question about members that have been skipped.
func (s stage) closeQuestion() {
	switch {
	case s.Question == nil:
	case s.controls.answered(s.StageStatus):
		s.Accepted = collect.Union(s.Accepted, s.Question.About)
		s.Question, s.Approval = nil, nil
	case s.Began != nil && s.count(v1alpha1.MemberStarting) == 0:
		s.Question = nil
	}
}

// request says that the stage needs approval, and why if its spec does not tell.
func (s stage) request() string {
	if s.Question != nil {
		return fmt.Sprintf("Stage %s needs approval, because %s", s.Name, s.Question.Why)
	}
	return fmt.Sprintf("Stage %s needs approval", s.Name)
}

// awaitApproval has the rollout wait for nothing but the stage's approval.
func (s stage) awaitApproval() (v1alpha1.Phase, string) {
	s.rollout.Status.Asks = s.Name
	return v1alpha1.Waiting, fmt.Sprintf("%s. Run aksflow rollout approve %s", s.request(), s.rollout.Name)
}

// Unapproved returns the name of the first stage that lacks an approval, or "".
func Unapproved(r *v1alpha1.Rollout) string {
	for _, s := range r.Spec.Stages {
		if LacksApproval(r, &s) {
			return s.Name
		}
	}
	return ""
}

// LacksApproval reports whether the stage needs an approval that nobody has given yet.
func LacksApproval(r *v1alpha1.Rollout, s *v1alpha1.Stage) bool {
	c, status := ControlsOf(r), StageNamed(r, s.Name)
	return s.Approval && status.Began == nil && c.approvalsOf(s.Name) == nil || !c.answered(status)
}

// maxRuns is far more versions and images than one stage is likely to run.
const maxRuns = 50

// noteRuns adds what the members run whose edit has settled.
func (s stage) noteRuns(seen Observation) {
	for _, name := range s.edited() {
		s.Changed = s.Changed || s.rollout.Spec.Standard != nil && seen.Members[name].Altered
		for _, item := range seen.Members[name].Runs {
			if len(s.Runs) < maxRuns && !slices.Contains(s.Runs, item) {
				s.Runs = collect.Union(s.Runs, []string{item})
			}
		}
	}
}

// Tried returns the versions and images that the stages before a member's own run.
func Tried(r *v1alpha1.Rollout, member string) (tried []string) {
	for _, s := range r.Status.Stages {
		if slices.Contains(NamesOf(s.Members), member) {
			return tried
		}
		tried = collect.Union(tried, s.Runs)
	}
	return nil
}

// UntriedError lists what a member may not get before its stage is approved.
type UntriedError []string

func (e UntriedError) Error() string { return "no earlier stage runs " + text.List(e, 5) }

// Allowed returns the versions and images that a member may get without an approval, or nil for any.
// Where no earlier stage runs anything, the member's own is the first to try the change.
func Allowed(r *v1alpha1.Rollout, member string) []string {
	s, tried := CurrentStage(r), Tried(r, member)
	if len(tried) == 0 || !slices.Contains(NamesOf(s.Members), member) ||
		r.Spec.Stages[Current(r)].Untried == v1alpha1.UntriedAllow {
		return nil
	}
	return slices.Concat(tried, s.Accepted)
}

// CheckTried returns an [UntriedError] unless the member may get those versions and images.
func CheckTried(r *v1alpha1.Rollout, member string, gets []string) error {
	allowed := Allowed(r, member)
	if untried := without(gets, allowed); allowed != nil && untried != nil {
		return UntriedError(untried)
	}
	return nil
}

// AskAbout has the current stage wait for an approval of what is untried.
func AskAbout(r *v1alpha1.Rollout, untried UntriedError) {
	stageAt(r, Current(r)).ask(untried.Error(), untried...)
}

// Novelties has a sentence for each stage that runs what no earlier one does.
func Novelties(r *v1alpha1.Rollout) (sentences []string) {
	var tried []string
	for _, s := range r.Status.Stages {
		if untried := without(s.Runs, tried); len(tried) > 0 && untried != nil {
			sentences = append(sentences,
				fmt.Sprintf("Stage %s runs %s, which no earlier stage does", s.Name, text.List(untried, 5)))
		}
		tried = collect.Union(tried, s.Runs)
	}
	return sentences
}

func without(items, known []string) []string {
	return collect.Filter(items, func(item string) bool { return !collect.ContainsFold(known, item) })
}
