package configs

import (
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
)

// configPatch is a JSON merge patch. Its resourceVersion makes it conditional.
type configPatch struct {
	Metadata metadataPatch `json:"metadata"`
	Status   *statusPatch  `json:"status,omitempty"`
}

type metadataPatch struct {
	ResourceVersion string             `json:"resourceVersion"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
	Finalizers      *[]string          `json:"finalizers,omitempty"`
}

type statusPatch struct {
	api.Status
	// These are sent even when empty, to clear the last ones.
	Message string    `json:"message"`
	Held    *api.Held `json:"held"`
}

func (s *Store) patch(ctx context.Context, object *api.AKSClusterConfig, patch configPatch) error {
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	// A fresh object, because decoding over the old one would keep what was pruned.
	stored := &api.AKSClusterConfig{}
	stored.Namespace, stored.Name = object.Namespace, object.Name
	if raw := client.RawPatch(types.MergePatchType, data); patch.Status != nil {
		err = s.kube.Status().Patch(ctx, stored, raw, client.FieldOwner(fieldManager))
	} else {
		err = s.kube.Patch(ctx, stored, raw, client.FieldOwner(fieldManager))
	}
	if apierrors.IsNotFound(err) {
		return ErrGone
	}
	if err == nil {
		*object = *stored
	}
	return err
}
