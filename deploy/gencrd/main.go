// Command gencrd makes controller-gen's CRD accept null wherever Rancher's does.
// The API server would otherwise drop the nulls, and Rancher, which compares its
// spec with the stored one, would write it again for ever.
package main

import (
	"fmt"
	"io"
	"log"
	"os"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	// Not the library's type, which would add an empty status.
	var crd struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta                            `json:"metadata"`
		Spec            apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
	}
	if err := yaml.UnmarshalStrict(data, &crd); err != nil {
		return err
	}
	root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties
	if change, isRollout := root["spec"].Properties["change"]; isRollout {
		for _, name := range []string{"tags", "policies"} { // Null removes an entry.
			nullable(change.Properties[name].AdditionalProperties.Schema)
		}
	} else {
		followRancher(root)
	}
	data, err = yaml.Marshal(crd)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("# Generated from api/ by make generate. Do not edit.\n%s", data)
	return err
}

func followRancher(root map[string]apiextensionsv1.JSONSchemaProps) {
	for name, field := range root["spec"].Properties {
		if name != "imported" {
			root["spec"].Properties[name] = *nullable(&field)
		}
	}
	for _, name := range []string{"phase", "failureMessage", "rbacEnabled"} {
		field := root["status"].Properties[name]
		root["status"].Properties[name] = *nullable(&field)
	}
}

func nullable(schema *apiextensionsv1.JSONSchemaProps) *apiextensionsv1.JSONSchemaProps {
	schema.Nullable = true
	for name, field := range schema.Properties {
		schema.Properties[name] = *nullable(&field)
	}
	if schema.Items != nil {
		nullable(schema.Items.Schema)
	}
	if schema.AdditionalProperties != nil {
		nullable(schema.AdditionalProperties.Schema)
	}
	return schema
}
