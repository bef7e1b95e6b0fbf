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

// managerMarks are labels and annotations that a tool leaves on the objects that it applies.
var managerMarks = [][2]string{
	{"argocd.argoproj.io/tracking-id", "Argo CD"},
	{"argocd.argoproj.io/instance", "Argo CD"},
	{"kustomize.toolkit.fluxcd.io/name", "Flux"},
	{"meta.helm.sh/release-name", "Helm or Fleet"},
	{"app.kubernetes.io/managed-by", "another tool"},
}

// Manager names the tool that seems to manage the spec, or is empty.
func (o *Owned) Manager() string {
	var object metav1.Object = o.config
	if o.cluster != nil {
		object = o.cluster
	}
	for _, mark := range managerMarks {
		if object.GetLabels()[mark[0]]+object.GetAnnotations()[mark[0]] != "" {
			return mark[1]
		}
	}
	return ""
}
