package edit

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/status"
)

// annotate writes a request whose value depends on no other annotation, and refreshes the config.
func (e *Editor) annotate(
	ctx context.Context, config *api.AKSClusterConfig, changes patch, options ...client.PatchOption,
) error {
	return withTitle(status.NamesOf(config), e.patchConfig(ctx, config, "", changes, options...))
}

// patchConfig fails with a conflict if a resourceVersion is given, and the config has another.
// The UID keeps the annotations off another config that has since taken the name.
func (e *Editor) patchConfig(
	ctx context.Context, config *api.AKSClusterConfig, version string, changes patch, options ...client.PatchOption,
) error {
	type metadata struct {
		UID         types.UID `json:"uid"`
		Version     string    `json:"resourceVersion,omitempty"`
		Annotations patch     `json:"annotations"`
	}
	data, _ := json.Marshal(map[string]metadata{"metadata": {config.UID, version, changes}}) // Text cannot fail.
	return e.Kube.Patch(ctx, config, client.RawPatch(types.MergePatchType, data), options...)
}
