package rancher

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Annotations returns those of Rancher's cluster, from the same read as the spec. It is nil without one.
func (o *Owned) Annotations() map[string]string {
	if !o.InRancher() {
		return nil
	}
	return o.cluster.GetAnnotations()
}

// Labels is likewise.
func (o *Owned) Labels() map[string]string {
	if !o.InRancher() {
		return nil
	}
	return o.cluster.GetLabels()
}

// Unready says why Rancher does not show the cluster as Ready, or is empty.
func (o *Owned) Unready() string {
	if o.cluster == nil {
		return ""
	}
	switch ready := cmp.Or(meta.FindStatusCondition(o.conditions(), "Ready"), &metav1.Condition{}); {
	case ready.Status == metav1.ConditionTrue:
		return ""
	case ready.Message != "":
		return "Rancher does not show it as Ready: " + ready.Message
	}
	return "Rancher does not show it as Ready"
}

func (o *Owned) conditions() (conditions []metav1.Condition) {
	entries, _, _ := unstructured.NestedSlice(o.cluster.Object, conditionsPath...)
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		field := func(name string) string {
			value, _ := fields[name].(string)
			return value
		}
		conditions = append(conditions, metav1.Condition{
			Type: field("type"), Status: metav1.ConditionStatus(field("status")), Message: field("message"),
		})
	}
	return conditions
}

// Placement returns the name that Rancher shows for its cluster, and the Fleet workspace.
func (o *Owned) Placement() (displayName, workspace string) {
	displayName, _, _ = unstructured.NestedString(o.cluster.Object, "spec", "displayName")
	workspace, _, _ = unstructured.NestedString(o.cluster.Object, "spec", "fleetWorkspaceName")
	return displayName, workspace
}
