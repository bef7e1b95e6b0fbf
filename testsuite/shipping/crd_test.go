package shipping

import (
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/aksflow/aksflow/deploy"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// fields returns a CRD's schemas by path. That of a list's or map's items ends in "[]".
func fields(t *testing.T, manifest []byte) map[string]apiextensionsv1.JSONSchemaProps {
	t.Helper()
	var crd apiextensionsv1.CustomResourceDefinition
	rig.Must(t, yaml.UnmarshalStrict(manifest, &crd))
	all := map[string]apiextensionsv1.JSONSchemaProps{}
	var walk func(string, apiextensionsv1.JSONSchemaProps)
	walk = func(path string, field apiextensionsv1.JSONSchemaProps) {
		all[path] = field
		for name, child := range field.Properties {
			walk(path+"."+name, child)
		}
		if field.Items != nil {
			walk(path+"[]", *field.Items.Schema)
		}
		if field.AdditionalProperties != nil {
			walk(path+"[]", *field.AdditionalProperties.Schema)
		}
	}
	walk("", *crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	return all
}

func TestOurCRDAcceptsWhateverRanchersDoes(t *testing.T) {
	t.Parallel()
	ours := fields(t, deploy.CRD)
	for path, theirs := range fields(t, standin.ConfigCRD()) {
		switch field := ours[path]; {
		case field.Type != theirs.Type:
			t.Errorf("%s has the type %q, want %q", path, field.Type, theirs.Type)
		case theirs.Nullable && !field.Nullable:
			t.Errorf("%s is not nullable", path)
		case field.Required != nil || field.Enum != nil || field.Pattern != "" || field.Minimum != nil ||
			field.Maximum != nil || field.XValidations != nil:
			t.Errorf("%s has a rule that Rancher's CRD lacks", path)
		}
	}
}

func TestOurCRDDescribesEveryFieldAndDefaultsNone(t *testing.T) {
	t.Parallel()
	for path, field := range fields(t, deploy.CRD) {
		if field.Default != nil {
			t.Errorf("%s has a default, which Rancher would take for a difference", path)
		}
		if field.Description == "" && !strings.HasSuffix(path, "[]") && path != ".metadata" {
			t.Errorf("%s has no description", path)
		}
	}
}

func TestTheChartsCRDIsUpToDate(t *testing.T) {
	t.Parallel()
	if read(t, chart+"/files/crd.yaml") != string(deploy.CRD) {
		t.Error("the chart's CRD differs from deploy/crd.yaml; run make generate")
	}
}
