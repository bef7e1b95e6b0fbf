// Command gencrd makes controller-gen's CRD accept null wherever Rancher's does.
// The API server would otherwise drop the nulls, and Rancher, which compares its
// spec with the stored one, would write it again for ever.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	fmt.Println("# Generated from api/ by make generate. Do not edit.")
	for decoder, separator := kubeyaml.NewYAMLToJSONDecoder(os.Stdin), ""; ; separator = "---\n" {
		// Not the library's type, which would add an empty status.
		var crd struct {
			metav1.TypeMeta `json:",inline"`
			Metadata        metav1.ObjectMeta                            `json:"metadata"`
			Spec            apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
		}
		if err := decoder.Decode(&crd); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		acceptNulls(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties)
		data, err := yaml.Marshal(crd)
		if err != nil {
			return err
		}
		fmt.Print(separator, string(data))
	}
}

func acceptNulls(root map[string]apiextensionsv1.JSONSchemaProps) {
	for _, field := range []string{"change", "require"} {
		if change, found := root["spec"].Properties[field]; found {
			for _, name := range []string{"tags", "policies"} { // Null removes an entry.
				nullable(change.Properties[name].AdditionalProperties.Schema)
			}
			return
		}
	}
	followRancher(root)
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
