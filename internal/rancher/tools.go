package rancher

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/internal/collect"
)

// managerMarks are labels and annotations that a tool leaves on the objects that it applies.
var managerMarks = []struct {
	name, tool string
	// source says that its value names what the tool applies together, up to a colon.
	source bool
}{
	{"argocd.argoproj.io/tracking-id", "Argo CD", true},
	{"argocd.argoproj.io/instance", "Argo CD", true},
	{"kustomize.toolkit.fluxcd.io/name", "Flux", true},
	{"meta.helm.sh/release-name", "Helm or Fleet", true},
	{"app.kubernetes.io/instance", "Argo CD or Helm", true},
	{"app.kubernetes.io/managed-by", "another tool", false},
}

// Object returns the one that has the spec.
func (o *Owned) Object() metav1.Object {
	if o.cluster != nil {
		return o.cluster
	}
	return o.config
}

// Manager names the tool that seems to manage the spec, or is empty.
func (o *Owned) Manager() string {
	for _, mark := range managerMarks {
		if markOn(o.Object(), mark.name) != "" {
			return mark.tool
		}
	}
	return ""
}

func markOn(object metav1.Object, name string) string {
	return cmp.Or(object.GetLabels()[name], object.GetAnnotations()[name])
}

// SourceOf names the application, Kustomization or release that has applied an object, or is empty.
func SourceOf(object metav1.Object) string {
	for _, mark := range managerMarks {
		if name, _, _ := strings.Cut(markOn(object, mark.name), ":"); mark.source && name != "" {
			return fmt.Sprintf("%s (%s)", mark.tool, name)
		}
	}
	return ""
}

// AppliedAnnotations names those that came with a file, and that go when the next file leaves them out.
func AppliedAnnotations(object metav1.Object) []string {
	var last metav1.PartialObjectMetadata
	_ = json.Unmarshal([]byte(object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &last) // There may be none.
	names := collect.Keys(last.Annotations)
	for _, entry := range object.GetManagedFields() {
		var fields managed
		applies := entry.Operation == metav1.ManagedFieldsOperationApply || slices.Contains(helmManagers, entry.Manager)
		if applies && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) == nil {
			for _, name := range fields["f:metadata"]["f:annotations"].fields("") {
				names = append(names, string(name))
			}
		}
	}
	return names
}

// helmManagers keep what they have applied in a release, and not on the object.
var helmManagers = []string{"helm", "helm-controller", "fleetagent"}
