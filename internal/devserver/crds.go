package devserver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// InstallCRDs creates or replaces the CustomResourceDefinitions in a stream of
// YAML or JSON documents, and waits until the API server serves and lists them.
func InstallCRDs(ctx context.Context, config *rest.Config, manifest []byte) error {
	crds, err := decodeCRDs(manifest)
	if err != nil {
		return err
	}
	client, err := clientset.NewForConfig(config)
	if err != nil {
		return err
	}
	if err := envtest.CreateCRDs(config, crds); err != nil {
		return err
	}
	for _, crd := range crds {
		err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(ctx context.Context) (bool, error) {
			if done, err := establish(ctx, client, crd.Name); !done {
				return false, err
			}
			return isListed(client, crd), nil
		})
		if err != nil {
			return fmt.Errorf("wait for CRD %s: %w", crd.Name, err)
		}
	}
	return nil
}

func decodeCRDs(manifest []byte) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var crds []*apiextensionsv1.CustomResourceDefinition
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifest))
	for {
		var crd *apiextensionsv1.CustomResourceDefinition
		switch err := decoder.Decode(&crd); {
		case errors.Is(err, io.EOF) && len(crds) == 0:
			return nil, errors.New("the manifest holds no CustomResourceDefinition")
		case errors.Is(err, io.EOF):
			return crds, nil
		case err != nil:
			return nil, fmt.Errorf("read CRDs: %w", err)
		case crd == nil: // an empty document
		case crd.Kind != "CustomResourceDefinition":
			return nil, fmt.Errorf("%q has kind %q, not CustomResourceDefinition", crd.Name, crd.Kind)
		default:
			crds = append(crds, crd)
		}
	}
}

// establish reports whether the CRD is established, and then backdates that.
// For a CRD's first five seconds the API server delays every create by two, so
// that its peers can catch up. Ours has no peers.
func establish(ctx context.Context, client clientset.Interface, name string) (bool, error) {
	crds := client.ApiextensionsV1().CustomResourceDefinitions()
	crd, err := crds.Get(ctx, name, metav1.GetOptions{})
	if err != nil || !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return false, err
	}
	established := apihelpers.FindCRDCondition(crd, apiextensionsv1.Established)
	established.LastTransitionTime = metav1.NewTime(crd.CreationTimestamp.Add(-time.Minute))
	_, err = crds.UpdateStatus(ctx, crd, metav1.UpdateOptions{})
	if apierrors.IsConflict(err) {
		return false, nil
	}
	return err == nil, err
}

// isListed reports whether discovery shows the CRD in every version it serves.
func isListed(client clientset.Interface, crd *apiextensionsv1.CustomResourceDefinition) bool {
	// A group that is still appearing is an error here, beside the groups that are fine.
	_, lists, _ := client.Discovery().ServerGroupsAndResources()
	resources, _ := discovery.GroupVersionResources(lists)
	for _, version := range crd.Spec.Versions {
		resource := schema.GroupResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural}.WithVersion(version.Name)
		if _, listed := resources[resource]; version.Served && !listed {
			return false
		}
	}
	return true
}
