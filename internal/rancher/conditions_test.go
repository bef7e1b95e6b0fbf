package rancher

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/aksflow/aksflow/api"
)

// The starter's announcement would otherwise stay for a whole step whose own message the worker could not write.
func TestARestoredMessageReplacesOnlyTheAnnouncement(t *testing.T) {
	config := &api.AKSClusterConfig{}
	config.Name, config.Status.Phase = "c-1", api.PhaseUpdating
	for shown, want := range map[string]bool{api.Planning.Message(config.Name): true, "a later step": false} {
		cluster := &unstructured.Unstructured{Object: map[string]any{}}
		conditions, _ := progressOf(config, shown).apply(cluster)
		if err := unstructured.SetNestedSlice(cluster.Object, conditions, conditionsPath...); err != nil {
			t.Fatal(err)
		}
		if _, replaced := restoring(config, "a step").apply(cluster); replaced != want {
			t.Errorf("whether %q is replaced is %t", shown, replaced)
		}
	}
}
