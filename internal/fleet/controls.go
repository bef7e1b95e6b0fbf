package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

// Retry makes a run due.
func (f *Fleet) Retry(ctx context.Context, config *api.AKSClusterConfig) error {
	if _, err := configs.Open(config); err != nil {
		return fmt.Errorf("%s: %w", TitleOf(config), err) // No run would start.
	}
	return f.annotate(ctx, config, api.AnnotationRetry, new(newRequest()))
}

// newRequest returns a value that no annotation has had.
func newRequest() string { return time.Now().UTC().Format(time.RFC3339Nano) }

// Held is the steps that may not start yet, and the window that is in force, if any.
type Held struct {
	*plan.Hold
	Window *Window
	// Notes are the plan's warnings.
	Notes []string
}

// Held returns the steps that are held, or nil. It plans afresh, and as if there were no pause, which would hide what needs approval.
func (f *Fleet) Held(ctx context.Context, object *api.AKSClusterConfig) (*Held, error) {
	config, err := f.Open(ctx, object)
	if err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&config.ObjectMeta, api.AnnotationPaused, "false")
	planned, err := f.plan(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("planning %s: %w", TitleOf(object), err)
	}
	if planned.Hold == nil {
		return nil, nil
	}
	return &Held{planned.Hold, windowOf(config.Policy()), planned.Report.Notes}, nil
}

// Approve lets the held steps with that hash start. With now, they do not wait for the maintenance window.
func (f *Fleet) Approve(ctx context.Context, config *api.AKSClusterConfig, hash string, now bool) error {
	if now {
		hash += policy.NowSuffix
	}
	return f.annotate(ctx, config, api.AnnotationApprove, &hash)
}

func (f *Fleet) annotate(ctx context.Context, config *api.AKSClusterConfig, name string, value *string) error {
	return f.annotateAll(ctx, config, map[string]*string{name: value})
}

// annotateAll sets annotations, or removes those whose value is nil, and refreshes the
// config. The UID keeps them off another config that has since taken the name.
func (f *Fleet) annotateAll(ctx context.Context, config *api.AKSClusterConfig, annotations map[string]*string) error {
	return f.annotateAt(ctx, config, "", annotations)
}

// annotateAt fails with a conflict if a resourceVersion is given, and the config has another.
func (f *Fleet) annotateAt(ctx context.Context, config *api.AKSClusterConfig, version string, annotations map[string]*string) error {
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
		err = f.Kube.Patch(ctx, config, client.RawPatch(types.MergePatchType, data))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", TitleOf(config), err)
	}
	return nil
}
