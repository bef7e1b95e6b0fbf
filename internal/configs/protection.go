package configs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

// Terraform, a Git tool or a stale form drops an annotation without anybody meaning to.
// So the record remembers protection until an annotation says delete or orphan.

// noteProtection reports whether it has changed the record.
func (c *Config) noteProtection() bool {
	r := &c.Record
	protected := r.Protected
	if c.Annotations[api.AnnotationDeletion]+r.Inherited[api.AnnotationDeletion] == "" {
		// A release that did not remember protection kept the annotations of its last plan.
		last := cmp.Or(r.Policies[api.AnnotationDeletion], r.Policies[plan.InheritedPrefix+api.AnnotationDeletion])
		protected = protected || strings.EqualFold(last, string(policy.DeletionProtect))
	} else if pol, mistake := c.PolicySources(nil).Policy(); slices.Contains([]policy.Source{
		policy.FromConfig, policy.FromRancher,
	}, pol.Source(api.AnnotationDeletion)) {
		protected = pol.Deletion == policy.DeletionProtect || protected && mistake != nil
	}
	changed := protected != r.Protected
	r.Protected = protected
	return changed
}
