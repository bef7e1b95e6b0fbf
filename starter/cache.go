package starter

import (
	"strings"

	"github.com/aksflow/aksflow/internal/rancher"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
)

// cacheOptions are those of the manager's cache.
func cacheOptions(namespace string, records *recordMemory) cache.Options {
	options := cache.Options{
		Scheme: configs.Scheme(),
		// Only a transform sees every version of a config, in order, and before any controller does.
		DefaultTransform: func(object any) (any, error) {
			slim(object)
			if config, ok := object.(*api.AKSClusterConfig); ok {
				records.note(config)
			}
			return object, nil
		},
	}
	if namespace != "" {
		options.DefaultNamespaces = map[string]cache.Config{namespace: {}}
	}
	return options
}

// padding stands for kubectl's copy of a spec, whose length says how much room is left for the record.
// All configs share its memory.
var padding = strings.Repeat(" ", validation.TotalAnnotationSizeLimitB)

// altered marks the cache's copy of a CA Secret that somebody has changed. No real label can have this name.
const altered = "(altered)"

// slim drops what the cache has no use for. Of a Secret that is all but its
// name: kubectl apply keeps a copy of the data in an annotation.
func slim(object any) {
	switch o := object.(type) {
	case *metav1.PartialObjectMetadata:
		isAltered := o.Labels[altered] != "" || rancher.EndpointAltered(o)
		o.ObjectMeta = metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, ResourceVersion: o.ResourceVersion}
		if isAltered {
			o.Labels = map[string]string{altered: "true"}
		}
	case *api.AKSClusterConfig:
		configs.TrimManagedFields(o)
		if applied, ok := o.Annotations[corev1.LastAppliedConfigAnnotation]; ok {
			o.Annotations[corev1.LastAppliedConfigAnnotation] = padding[:min(len(applied), len(padding))]
		}
	}
}
