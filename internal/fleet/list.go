package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/aksflow/aksflow/api"
)

// eachConfig calls see with each config of a namespace, or of all, as it arrives. Kubernetes' clients decode a list
// only after its last byte, which for a large fleet adds their time to the API server's.
func (f *Fleet) eachConfig(ctx context.Context, namespace string, see func(*api.AKSClusterConfig)) error {
	mapping, err := f.Kube.RESTMapper().RESTMapping(api.GroupVersion.WithKind(api.Kind).GroupKind())
	if err != nil {
		return err
	}
	kube, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(f.KubeConfig))
	if err != nil {
		return err
	}
	list, err := kube.Get().AbsPath("apis", api.GroupVersion.String()).
		NamespaceIfScoped(namespace, namespace != "").Resource(mapping.Resource.Resource).Stream(ctx)
	if err != nil {
		return err
	}
	defer list.Close()
	if err := decodeItems(list, see); err != nil {
		return fmt.Errorf("reading the list of configs: %w", err)
	}
	return nil
}

// decodeItems fails if the items break off, since they must not pass for a smaller fleet.
func decodeItems(list io.Reader, see func(*api.AKSClusterConfig)) (err error) {
	decoder := json.NewDecoder(list)
	// The items are the only array in a list.
	for token := json.Token(nil); token != json.Delim('['); {
		token, err = decoder.Token()
		if err != nil {
			return err
		}
	}
	for decoder.More() {
		config := &api.AKSClusterConfig{}
		if err := decoder.Decode(config); err != nil {
			return err
		}
		see(config)
	}
	_, err = decoder.Token()
	return err
}
