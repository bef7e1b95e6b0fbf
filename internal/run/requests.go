package run

import (
	"slices"
	"time"

	"github.com/aksflow/aksflow/internal/policy"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
)

// abortsAnew reports whether an abort has been asked for since the last run began.
func abortsAnew(c *configs.Config) bool {
	return renewed(c, api.AnnotationAbort) && record.Aborts(&c.Record, c.Policy().Abort)
}

// retriedSince reports whether somebody has written a new retry in that second or later.
func retriedSince(c *configs.Config, t time.Time) bool {
	return renewed(c, api.AnnotationRetry) && !c.LastWritten(api.AnnotationRetry).Before(t.Truncate(time.Second))
}

// EditedByAnnotation reports whether an annotation that asks something of Azure, such as the settings,
// has got a new value since the last run began.
func EditedByAnnotation(c *configs.Config) bool {
	return c.Record.Attempt.SpecDigest != "" && slices.ContainsFunc(policy.Edits, func(name string) bool {
		return policy.Lookup(name).Kind != policy.KindPolicy && renewed(c, name)
	})
}

// renewed reports whether an annotation has got a new value since the last run began.
func renewed(c *configs.Config, annotation string) bool {
	_, now := plan.Digests(c.AKSClusterConfig, c.Record.Inherited)
	changed := func(name string) bool { return now[name] != "" && now[name] != c.Record.Attempt.ControlDigests[name] }
	return changed(annotation) || changed(plan.InheritedPrefix+annotation)
}
