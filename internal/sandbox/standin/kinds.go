package standin

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/aksflow/aksflow/internal/devserver"
)

//go:embed config-crd.yaml
var configCRD string

// ConfigCRD returns Rancher's stock AKSClusterConfig CRD as YAML, for
// devserver.InstallCRDs. The stand-in never installs it unasked.
func ConfigCRD() []byte {
	return []byte(configCRD)
}

// Form is a generation of Rancher.
type Form int

const (
	// Rancher215 is 2.15 and later. The management cluster has a status
	// subresource, and its conditions are not copied to the provisioning cluster,
	// whose conditions are a list-map.
	Rancher215 Form = iota
	// Rancher214 is 2.8 to 2.14. The management cluster has no status subresource,
	// and most of its conditions are copied to the provisioning cluster.
	Rancher214
)

func (f Form) String() string {
	if f == Rancher214 {
		return "2.14"
	}
	return "2.15"
}

// Kind says how one of Rancher's two Cluster kinds departs from its form.
// The zero value is the kind as Rancher installs it.
type Kind struct {
	// Version replaces the one version in which the kind is served.
	Version string
	// Unpreferred adds another kind to the group, in a higher version, so that the
	// group prefers a version in which there is no Cluster.
	Unpreferred bool
	// NoFields gives the CRD a schema that names no field and keeps them all.
	NoFields bool
	// StatusSubresource overrides the form's choice.
	StatusSubresource *bool
}

// definition is a Cluster CRD, with the choices of a form and a Kind made.
type definition struct {
	group, version    string
	scope             apiextensionsv1.ResourceScope
	statusSubresource bool
	status            apiextensionsv1.JSONSchemaProps
}

func managementDefinition(form Form) definition {
	return definition{
		group: "management.cattle.io", version: "v3", scope: apiextensionsv1.ClusterScoped,
		statusSubresource: form == Rancher215,
		status:            anyObject(),
	}
}

func provisioningDefinition(form Form) definition {
	type fields = map[string]apiextensionsv1.JSONSchemaProps
	text := apiextensionsv1.JSONSchemaProps{Type: "string"}
	condition := apiextensionsv1.JSONSchemaProps{Type: "object", Properties: fields{
		"type": text, "status": text, "reason": text, "message": text, "lastUpdateTime": text, "lastTransitionTime": text,
	}}
	conditions := apiextensionsv1.JSONSchemaProps{
		Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &condition},
	}
	if form == Rancher215 {
		condition.Required = []string{"type", "status"}
		conditions.XListType, conditions.XListMapKeys = new("map"), []string{"type"}
	}
	return definition{
		group: "provisioning.cattle.io", version: "v1", scope: apiextensionsv1.NamespaceScoped,
		statusSubresource: true,
		status: apiextensionsv1.JSONSchemaProps{Type: "object", Properties: fields{
			"clusterName": text, "ready": {Type: "boolean"}, "conditions": conditions,
		}},
	}
}

func anyObject() apiextensionsv1.JSONSchemaProps {
	return apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
}

// with applies the departures that change how the kind is addressed.
func (d definition) with(kind Kind) definition {
	d.version = cmp.Or(kind.Version, d.version)
	if kind.StatusSubresource != nil {
		d.statusSubresource = *kind.StatusSubresource
	}
	return d
}

func (d definition) resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: d.group, Version: d.version, Resource: "clusters"}
}

func (d definition) typeMeta() metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: d.resource().GroupVersion().String(), Kind: "Cluster"}
}

func (d definition) install(ctx context.Context, config *rest.Config, kind Kind) error {
	if kind.Unpreferred {
		other := definition{group: d.group, version: "v99", scope: d.scope}
		if err := other.installCRD(ctx, config, "Setting", anyObject()); err != nil {
			return err
		}
	}
	root := anyObject()
	if !kind.NoFields {
		root = apiextensionsv1.JSONSchemaProps{
			Type:       "object",
			Properties: map[string]apiextensionsv1.JSONSchemaProps{"spec": anyObject(), "status": d.status},
		}
	}
	return d.installCRD(ctx, config, "Cluster", root)
}

func (d definition) installCRD(
	ctx context.Context, config *rest.Config, kind string, root apiextensionsv1.JSONSchemaProps,
) error {
	version := apiextensionsv1.CustomResourceDefinitionVersion{
		Name: d.version, Served: true, Storage: true,
		Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &root},
	}
	if d.statusSubresource {
		version.Subresources = &apiextensionsv1.CustomResourceSubresources{
			Status: &apiextensionsv1.CustomResourceSubresourceStatus{},
		}
	}
	plural := strings.ToLower(kind) + "s"
	manifest, err := json.Marshal(apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + d.group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group:    d.group,
			Scope:    d.scope,
			Names:    apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{version},
		},
	})
	if err != nil {
		return err
	}
	return devserver.InstallCRDs(ctx, config, manifest)
}
