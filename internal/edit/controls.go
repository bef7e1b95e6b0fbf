package edit

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/status"
)

// Retry makes a run due.
func (f *Editor) Retry(ctx context.Context, config *api.AKSClusterConfig) error {
	if _, err := configs.Open(config); err != nil {
		return fmt.Errorf("%s: %w", status.TitleOf(config), err) // No run would start.
	}
	return f.annotate(ctx, config, api.AnnotationRetry, new(newRequest()))
}

// ProposeRetry is [Editor.Retry] for a person who is first shown what it would do.
// It is then about the failures of that moment.
func (f *Editor) ProposeRetry(ctx context.Context, config *api.AKSClusterConfig) *Proposal {
	return f.propose(ctx, config, func(_ context.Context, p *Proposal) error {
		p.onConfig[api.AnnotationRetry], p.failures, p.urgent = new(newRequest()), new(failuresOf(&p.config.Record)), true
		return nil
	})
}

// failuresOf identifies what a retry would release.
func failuresOf(r *api.Record) string {
	parts := []string{string(r.Halted)}
	for _, w := range r.Pending {
		if w.State == api.WriteFailed || w.State == api.WriteAborted || w.State != "" && record.Exhausted(w) {
			parts = append(parts, w.Pool, w.Operation, w.Failure)
		}
	}
	return strings.Join(parts, "\n")
}

func (f *Editor) applyRetry(ctx context.Context, p *Proposal) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		now, err := f.Configs.Get(ctx, configs.RefTo(p.config.AKSClusterConfig))
		if err != nil {
			return fmt.Errorf("%s: %w", p.Title(), err)
		} else if failuresOf(&now.Record) != *p.failures {
			return fmt.Errorf("%s: its failure has changed since it was shown, so it was not retried. Run the command again",
				p.Title())
		}
		return f.annotateAt(ctx, now.AKSClusterConfig, now.ResourceVersion, p.onConfig)
	})
}

// PreviewRetry plans what would follow a retry.
func (f *Editor) PreviewRetry(ctx context.Context, config *api.AKSClusterConfig) Preview {
	return f.ProposeRetry(ctx, config).Preview
}

func (f *Editor) previewWith(ctx context.Context, config *api.AKSClusterConfig, name, value string) Preview {
	return f.propose(ctx, config, func(_ context.Context, p *Proposal) error {
		p.onConfig[name] = &value
		return nil
	}).Preview
}

// newRequest returns a value that no annotation has had.
func newRequest() string { return time.Now().UTC().Format(time.RFC3339Nano) }

func (f *Editor) annotate(ctx context.Context, config *api.AKSClusterConfig, name string, value *string) error {
	return f.annotateAll(ctx, config, map[string]*string{name: value})
}

// annotateAll sets annotations, or removes those whose value is nil, and refreshes the
// config. The UID keeps them off another config that has since taken the name.
func (f *Editor) annotateAll(ctx context.Context, config *api.AKSClusterConfig, annotations map[string]*string) error {
	return f.annotateAt(ctx, config, "", annotations)
}

// annotateAt fails with a conflict if a resourceVersion is given, and the config has another.
func (f *Editor) annotateAt(
	ctx context.Context, config *api.AKSClusterConfig, version string, annotations map[string]*string,
	options ...client.PatchOption,
) error {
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
		return fmt.Errorf("%s: %w", status.TitleOf(config), err)
	}
	return nil
}
