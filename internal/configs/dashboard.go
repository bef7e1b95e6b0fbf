package configs

import (
	"strings"
	"unicode/utf8"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/text"
)

const (
	// maxCause and maxRemedy keep a failure to a few lines of Rancher's banner.
	maxCause  = 380
	maxRemedy = 160
)

// StatusFailure returns the last run's failure as the status has it. Rancher shows
// that text to people who may have only its form, so there it is short and has no
// kubectl command. The record keeps it whole.
func (c *Config) StatusFailure() string {
	a := c.LastAttempt()
	if a.Failure == "" || rancher.Owner(c.AKSClusterConfig) == nil || c.Deleting() {
		return a.Failure
	}
	failure, _, undoable := strings.Cut(a.Failure, api.UndoLead)
	short := shorten(strings.TrimSuffix(failure, "."))
	var hints []string
	if pol := c.Policy(); a.Outcome != api.OutcomeBlocked && strings.Contains(failure, "retry") {
		hints = append(hints, "To retry from the form, "+pol.HowToSet(api.AnnotationRetry, "a new value"))
	}
	switch {
	case undoable:
		hints = append(hints, "aksflow status "+c.Name+" shows how to undo the edit")
	case len(short) < len(failure)-1:
		hints = append(hints, "aksflow status "+c.Name+" shows all of this")
	}
	return strings.Join(append([]string{short}, hints...), ". ")
}

// shorten keeps the start, which names the step and the cause, and the last sentence, which says what to do.
func shorten(failure string) string {
	if utf8.RuneCountInString(failure) <= maxCause+maxRemedy {
		return failure
	}
	short := text.Clip(failure, maxCause)
	if last := strings.LastIndex(failure, ". "); last > 0 && len(failure)-last <= maxRemedy {
		short += failure[last+1:]
	}
	return short
}
