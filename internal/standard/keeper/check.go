package keeper

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/deploy"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/rollout/driver"
)

// Mistakes says what is wrong with a Standard that Kubernetes has accepted. Each begins with its field.
func Mistakes(s *v1alpha1.Standard) (all []string) {
	note := func(field string, err error) {
		if err != nil {
			all = append(all, fmt.Sprintf("spec.%s: %v", field, err))
		}
	}
	checkSelector := func(field string, selector *metav1.LabelSelector) {
		_, err := metav1.LabelSelectorAsSelector(selector)
		note(field, err)
	}
	checkSelector("selector", s.Spec.Selector)
	checkRequirement(&s.Spec.Require, note)
	for i, stage := range s.Spec.Stages {
		checkSelector(fmt.Sprintf("stages[%d].selector", i), stage.Selector)
		note(fmt.Sprintf("stages[%d].healthQuery", i), driver.CheckQuery(&stage))
	}
	if s.Spec.Schedule != "" {
		_, err := policy.ParseWindow(s.Spec.Schedule)
		note("schedule", err)
	}
	for i, e := range s.Spec.Exemptions {
		if _, err := time.Parse(time.DateOnly, e.Until); err != nil {
			note(fmt.Sprintf("exemptions[%d].until", i), fmt.Errorf("%q is not a date such as 2027-03-31", e.Until))
		}
	}
	return all
}

func checkRequirement(c *v1alpha1.Change, note func(field string, err error)) {
	errNotInAzure := errors.New("it asks for nothing that Azure could show, so no cluster can be judged by it")
	note("require.policies", driver.CheckChange(&v1alpha1.Change{Policies: c.Policies, RemovePolicies: c.RemovePolicies}))
	note("require.settings", driver.CheckChange(&v1alpha1.Change{Settings: c.Settings}))
	note("require.fields", driver.CheckChange(&v1alpha1.Change{Fields: c.Fields, RemoveFields: c.RemoveFields}))
	note("require.tags", plan.CheckTags(c.Tags))
	note("require.ipRanges", plan.CheckIPRanges(slices.Concat(c.IPRanges.Add, c.IPRanges.Remove)))
	if _, named := c.Fields[plan.CredentialField]; named {
		note("require.fields."+string(plan.CredentialField), errNotInAzure)
	}
	if c.Held {
		note("require.held", errors.New("only a person may approve held steps"))
	}
	if c.DropSettings != nil {
		note("require.dropSettings", errNotInAzure)
	}
	for i, field := range c.RemoveFields {
		if !plan.IsEntry(field) {
			note(fmt.Sprintf("require.removeFields[%d]", i), errNotInAzure)
		}
	}
	if field := rollout.OpposedField(c, c); field != "" {
		note("require", fmt.Errorf("it asks for two values of %s", field))
	}
}

// Validate is [Mistakes] for one from a file, and so adds what Kubernetes would refuse.
func Validate(s *v1alpha1.Standard) (all []string) {
	if content.IsDNS1123Subdomain(s.Name) != nil || len(s.Name) > v1alpha1.MaxStandardName {
		all = append(all, fmt.Sprintf("metadata.name: it needs up to %d lower-case letters, digits and dashes",
			v1alpha1.MaxStandardName))
	}
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&s.Spec) // It has just been decoded.
	for _, err := range validate.NewSchemaValidator(specSchema(), nil, "spec", strfmt.Default).Validate(fields).Errors {
		all = append(all, strings.Replace(err.Error(), " in body", ":", 1))
	}
	slices.Sort(all)
	if s.Spec.Require.ControlPlaneOnly && s.Spec.Require.KubernetesVersion == "" {
		all = append(all, "spec.require.controlPlaneOnly: it needs a kubernetesVersion")
	}
	for i, stage := range s.Spec.Stages {
		if slices.ContainsFunc(s.Spec.Stages[:i], func(earlier v1alpha1.Stage) bool { return earlier.Name == stage.Name }) {
			all = append(all, fmt.Sprintf("spec.stages[%d].name: an earlier stage has that name", i))
		}
		if stage.MaxParallel != nil && stage.MaxParallel.Type == intstr.Int && stage.MaxParallel.IntVal < 1 {
			all = append(all, fmt.Sprintf("spec.stages[%d].maxParallel: it must be at least 1", i))
		}
	}
	return append(all, Mistakes(s)...)
}

// specSchema returns that of the CRD. The CRD is part of the program, so nothing here can fail.
var specSchema = sync.OnceValue(func() (schema *spec.Schema) {
	var crd apiextensionsv1.CustomResourceDefinition
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(deploy.RolloutCRD))
	for crd.Spec.Names.Kind != v1alpha1.StandardKind.Kind {
		crd = apiextensionsv1.CustomResourceDefinition{}
		utilruntime.Must(decoder.Decode(&crd))
	}
	data, err := json.Marshal(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
	utilruntime.Must(errors.Join(err, json.Unmarshal(data, &schema)))
	return schema
})
