package run

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/text"
)

// Trigger says for people why a run is due.
func Trigger(c *configs.Config, due Due) string {
	if due == DueChanged {
		return whatChanged(c)
	}
	return string(due)
}

// whatChanged says how a config differs from the one that its last run worked on.
// It quotes nothing of the user's, since the web UI reads it as Markdown.
func whatChanged(c *configs.Config) string {
	last := &c.Record.Attempt
	spec, controls := plan.Digests(c.AKSClusterConfig, c.Record.Inherited)
	switch first := last.Fingerprint == ""; {
	case c.Deleting():
		return "the config was deleted"
	case last.Fingerprint == record.Restored:
		return "the record was restored"
	case first && record.Baseline(&c.Record) == nil:
		return "the config is new"
	case first && !c.Edited():
		return "taking over"
	case last.SpecDigest == spec:
		return controlChanges(c, last.ControlDigests, controls)
	case last.SpecDigest == "" && last.Outcome == api.OutcomeSettled && !c.Edited():
		return "an annotation changed" // The attempt is from a release that kept no digests.
	}
	if renewed(c, api.AnnotationRollback) {
		return "a rollback"
	}
	if plan.OnlyCopied(&c.Record, c.Spec) {
		return "Rancher copied a change from Azure"
	}
	return "the config was edited"
}

func controlChanges(c *configs.Config, before, now map[string]string) string {
	pol := c.Policy()
	var changes []string
	for _, digests := range []map[string]string{before, now} {
		for name := range digests {
			if before[name] != now[name] {
				changes = append(changes, controlChange(strings.TrimPrefix(name, plan.InheritedPrefix), pol))
			}
		}
	}
	slices.Sort(changes)
	return cmp.Or(text.List(slices.Compact(changes), len(changes)), string(DueChanged))
}

func controlChange(name string, now policy.Policy) string {
	switch a := policy.Lookup(name); {
	case a != nil && a.Trigger != "":
		return a.Trigger
	case name == api.AnnotationPauseReason:
		return controlChange(api.AnnotationPaused, now)
	case name == api.AnnotationPaused && now.Paused:
		return "a pause"
	case name == api.AnnotationPaused:
		return "the end of a pause"
	case name != api.AnnotationApprove:
		return "a changed policy"
	case strings.Join(now.Approvals, "") == "":
		return "a withdrawn approval"
	case slices.ContainsFunc(now.Approvals, func(a string) bool { return strings.HasSuffix(a, policy.NowSuffix) }):
		return "an approval that overrides the window"
	}
	return "an approval"
}
