package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/aksflow/aksflow/api"
)

// eachConfig calls see with each config of a namespace, or of all, as it arrives. Kubernetes' clients decode a list
// only after its last byte, which for a large fleet adds their time to the API server's.
func (f *Fleet) eachConfig(ctx context.Context, namespace string, see func(*api.AKSClusterConfig)) error {
	kind := api.GroupVersion.WithKind(api.Kind)
	mapping, err := f.Kube.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return err
	}
	connection, err := rest.HTTPClientFor(f.KubeConfig)
	if err != nil {
		return err
	}
	codecs := serializer.NewCodecFactory(f.Kube.Scheme())
	kube, err := apiutil.RESTClientForGVK(kind, true, false, f.KubeConfig, codecs, connection)
	if err != nil {
		return err
	}
	list, err := kube.Get().NamespaceIfScoped(namespace, namespace != "").Resource(mapping.Resource.Resource).Stream(ctx)
	if err != nil {
		return err
	}
	defer list.Close()
	if err := decodeItems(list, see); err != nil {
		return fmt.Errorf("reading the list of configs: %w", err)
	}
	return nil
}

// decodeItems fails for a list that breaks off, which must not pass for a smaller fleet.
func decodeItems(list io.Reader, see func(*api.AKSClusterConfig)) error {
	decoder := json.NewDecoder(list)
	return decodeEach(decoder, func() error {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		if key != "items" {
			return decoder.Decode(new(json.RawMessage))
		}
		return decodeEach(decoder, func() error {
			config := &api.AKSClusterConfig{}
			err := decoder.Decode(config)
			if err == nil {
				see(config)
			}
			return err
		})
	})
}

// decodeEach reads an object or an array, and has decode read each thing in it.
func decodeEach(decoder *json.Decoder, decode func() error) error {
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		err = decode()
	}
	if err == nil {
		_, err = decoder.Token()
	}
	return err
}
