package configs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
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
	record.Protect(r, protected)
	return changed
}

// Banner returns the message for Rancher's dashboard. Once the cluster is deleted there, only an administrator
// could approve, so a protection that was left out is shown while its owner can still decide.
func (c *Config) Banner() string {
	if r := &c.Record; r.Attempt.Message != "" || !r.Protected || !c.Settled() {
		return r.Attempt.Message
	}
	pol := c.Policy()
	if pol.Deletion != policy.DeletionDelete || !plan.Deletes(c.Spec, &c.Record, pol) {
		return ""
	}
	return fmt.Sprintf("Cluster [%s] was protected, and a save has left that annotation out, "+
		"so deleting it would wait for an administrator. To lift the protection, %s. To keep it, set it to %s",
		c.Name, pol.HowToSet(api.AnnotationDeletion, string(policy.DeletionDelete)), policy.DeletionProtect)
}
