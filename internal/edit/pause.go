package edit

import (
	"context"
	"fmt"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/status"
)

// Pause keeps every further step from starting. Without a reason, that of an earlier pause stays.
func (f *Editor) Pause(ctx context.Context, config *api.AKSClusterConfig, reason string) error {
	annotations := map[string]*string{api.AnnotationPaused: new("true")}
	if reason != "" {
		annotations[api.AnnotationPauseReason] = &reason
	} else if c, err := configs.Open(config); err != nil || !c.Policy().Paused {
		annotations[api.AnnotationPauseReason] = nil // It is left from a pause that has ended.
	}
	return f.annotateAll(ctx, config, annotations)
}

// PreviewResume plans what would follow the end of a pause.
func (f *Editor) PreviewResume(ctx context.Context, config *api.AKSClusterConfig) Preview {
	return f.previewWith(ctx, config, api.AnnotationPaused, "false")
}

// Resume ends a pause, on the config or on its cluster in Rancher, and reports whether there was one.
func (f *Editor) Resume(ctx context.Context, object *api.AKSClusterConfig) (wasPaused bool, err error) {
	_, own := object.Annotations[api.AnnotationPaused]
	config, err := f.Open(ctx, object)
	if err != nil && failure.Of(err) == nil {
		return false, fmt.Errorf("%s: %w", status.TitleOf(object), err)
	}
	var inRancher bool
	if err == nil {
		delete(config.Annotations, api.AnnotationPaused)
		inRancher = config.Policy().Paused
	}
	if !own && !inRancher {
		return false, nil
	}
	var value *string
	if inRancher {
		found, err := f.Rancher.RemoveAnnotation(ctx, object, api.AnnotationPaused)
		if err != nil {
			return true,
				fmt.Errorf("%s is paused by the annotation %s on its cluster in Rancher, which could not be removed: %w",
					status.TitleOf(object), api.AnnotationPaused, err)
		} else if !found {
			value = new("false") // That cluster is gone, so its pause can only be overruled.
		}
	}
	return true, f.annotateAll(ctx, object, map[string]*string{
		api.AnnotationPaused: value, api.AnnotationPauseReason: nil,
	})
}

// StillRunning describes what Azure is doing to a cluster that was just paused.
// A run notes each write before it sends it, so the record has all that can still come.
func (f *Editor) StillRunning(ctx context.Context, object *api.AKSClusterConfig) (lines []string) {
	config, err := configs.Open(object)
	if err != nil {
		return []string{"Azure was not asked what is running: " + err.Error()}
	}
	var busy []string
	note := func(pool string, state aks.State) {
		if state.Busy() {
			busy, lines = append(busy, pool),
				append(lines, fmt.Sprintf("Still running in Azure: %s is %s.", aks.ResourceName(pool), state))
		}
	}
	if live, err := f.readCluster(ctx, config); err != nil {
		lines = append(lines, "Azure could not be asked what is running: "+err.Error())
	} else if live != nil {
		note("", live.State)
		for _, pool := range live.Pools {
			note(pool.Name, pool.State)
		}
	}
	for _, write := range config.Record.Pending {
		if config.Record.Attempt.Outcome == api.OutcomeRunning && !slices.Contains(busy, write.Pool) {
			lines = append(lines,
				fmt.Sprintf("aksflow sent a change to %s before the pause. Azure may still be making it, "+
					"and a pause cannot stop that.", aks.ResourceName(write.Pool)))
		}
	}
	if lines == nil {
		return []string{"Nothing is running in Azure."}
	}
	return lines
}
