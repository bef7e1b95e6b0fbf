package plan_test

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
)

func TestTheFingerprintChangesOnlyWithWhatCallsForARun(t *testing.T) {
	t.Parallel()
	type config = api.AKSClusterConfig
	annotate := func(name string) func(*config) {
		return func(c *config) { c.Annotations = map[string]string{name: "x"} }
	}
	for _, c := range []struct {
		name    string
		change  func(*config)
		differs bool
	}{
		{"the order of pools", func(c *config) { slices.Reverse(c.Spec.NodePools) }, false},
		{"the case of a mode", func(c *config) { c.Spec.NodePools[0].Mode = "SYSTEM" }, false},
		{"an ignored field", func(c *config) { c.Spec.BaseURL = "x" }, false},
		{"false for a null managedIdentity", func(c *config) { c.Spec.ManagedIdentity = new(false) }, false},
		{"empty for absent labels", func(c *config) { c.Spec.NodePools[0].NodeLabels = map[string]string{} }, false},
		{"a restore from backup", func(c *config) {
			c.UID, c.Generation, c.Status.Phase = "new", 7, api.PhaseActive
		}, false},
		{"the record", annotate(api.AnnotationRecord), false},
		{"somebody else's annotation", annotate("example.com/note"), false},
		{"a count", func(c *config) { c.Spec.NodePools[0].Count = new(int64(3)) }, true},
		{"the credential", func(c *config) { c.Spec.AzureCredentialSecret = "ns:other" }, true},
		{"empty for null ranges", func(c *config) { c.Spec.AuthorizedIPRanges = []string{} }, true},
		{"a retry", annotate(api.AnnotationRetry), true},
		{"a mistyped policy", annotate("aksflow.io/approvals"), true},
		{"a deletion", func(c *config) { c.DeletionTimestamp = &metav1.Time{} }, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			config := &config{Spec: newScene().Spec}
			before := plan.Fingerprint(config, nil)
			c.change(config)
			equal(t, "whether it differs", plan.Fingerprint(config, nil) != before, c.differs)
		})
	}
}
