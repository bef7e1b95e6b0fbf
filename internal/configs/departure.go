package configs

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
)

// Departure says whether a config goes only because its namespace or its CRD does.
func (s *Store) Departure(ctx context.Context, object *api.AKSClusterConfig) (departure api.Departure, _ error) {
	for _, around := range []struct{ what, apiVersion, kind, name string }{
		{"the config's namespace", "v1", "Namespace", object.Namespace},
		{"the AKSClusterConfig CRD", "apiextensions.k8s.io/v1", "CustomResourceDefinition", CRDName},
	} {
		found := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: around.apiVersion, Kind: around.kind}}
		switch err := s.kube.Get(ctx, client.ObjectKey{Name: around.name}, found); {
		case apierrors.IsForbidden(err):
			departure = departure.And(api.Doubt("aksflow may not read " + around.what + ", which may be what was deleted"))
		case apierrors.IsNotFound(err), err == nil && found.DeletionTimestamp != nil:
			return api.Departure{Spared: around.what + " is being deleted"}, nil
		case err != nil:
			return api.Departure{}, fmt.Errorf("reading %s: %w", around.what, err)
		}
	}
	return departure, nil
}

// CRDName is the name of the configs' CustomResourceDefinition.
const CRDName = "aksclusterconfigs.aks.cattle.io"
