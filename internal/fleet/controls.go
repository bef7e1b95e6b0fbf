package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
)

// Retry makes a run due.
func (f *Fleet) Retry(ctx context.Context, config *api.AKSClusterConfig) error {
	if _, err := configs.Open(config); err != nil {
		return fmt.Errorf("%s: %w", TitleOf(config), err) // No run would start.
	}
	return f.annotate(ctx, config, api.AnnotationRetry, new(newRequest()))
}

// PreviewRetry plans what would follow a retry.
func (f *Fleet) PreviewRetry(ctx context.Context, config *api.AKSClusterConfig) Preview {
	return f.previewWith(ctx, config, api.AnnotationRetry, newRequest())
}

func (f *Fleet) previewWith(ctx context.Context, config *api.AKSClusterConfig, name, value string) Preview {
	return f.propose(ctx, config, func(_ context.Context, p *Proposal) error {
		p.onConfig[name] = &value
		return nil
	}).Preview
}

// newRequest returns a value that no annotation has had.
func newRequest() string { return time.Now().UTC().Format(time.RFC3339Nano) }

func (f *Fleet) annotate(ctx context.Context, config *api.AKSClusterConfig, name string, value *string) error {
	return f.annotateAll(ctx, config, map[string]*string{name: value})
}

// annotateAll sets annotations, or removes those whose value is nil, and refreshes the
// config. The UID keeps them off another config that has since taken the name.
func (f *Fleet) annotateAll(ctx context.Context, config *api.AKSClusterConfig, annotations map[string]*string) error {
	return f.annotateAt(ctx, config, "", annotations)
}

// annotateAt fails with a conflict if a resourceVersion is given, and the config has another.
func (f *Fleet) annotateAt(ctx context.Context, config *api.AKSClusterConfig, version string, annotations map[string]*string, options ...client.PatchOption) error {
	var patch struct {
		Metadata struct {
			UID         types.UID          `json:"uid"`
			Version     string             `json:"resourceVersion,omitempty"`
			Annotations map[string]*string `json:"annotations"`
		} `json:"metadata"`
	}
	patch.Metadata.UID, patch.Metadata.Version, patch.Metadata.Annotations = config.UID, version, annotations
	data, err := json.Marshal(patch)
	if err == nil {
		err = f.Kube.Patch(ctx, config, client.RawPatch(types.MergePatchType, data), options...)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", TitleOf(config), err)
	}
	return nil
}
