package edit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
)

// Pause keeps every further step from starting. Without a reason, that of an earlier pause stays.
func (e *Editor) Pause(ctx context.Context, config *api.AKSClusterConfig, reason string) error {
	changes := patch{api.AnnotationPaused: new("true")}
	if reason != "" || !configs.StatusOf(config).Paused { // A pause that has ended may have left its reason.
		changes[api.AnnotationPauseReason] = orNil(reason)
	}
	return e.annotate(ctx, config, changes)
}

// Resume ends a pause, on the config or on its cluster in Rancher.
type Resume struct {
	// Reason, if set, is the one that the pause must have.
	Reason *string
}

func (r Resume) draft(ctx context.Context, p *Proposal) error {
	if pol := p.config.Policy(); pol.Paused && pol.PauseReason != ptr.Deref(r.Reason, pol.PauseReason) {
		return failure.Refused("its pause has changed since it was shown, so it stays paused")
	}
	delete(p.after.onConfig, api.AnnotationPaused)
	if p.configAt(p.after).Policy().Paused {
		if owned, err := p.editor.owned(ctx, p.config); err == nil && !owned.InRancher() {
			p.after.onConfig[api.AnnotationPaused] = "false" // That cluster is gone, so its pause can only be overruled.
		} else {
			delete(p.after.onRancher, api.AnnotationPaused)
		}
	}
	if p.after.equal(p.before) {
		p.Needless = "it is not paused"
	}
	delete(p.after.onConfig, api.AnnotationPauseReason)
	p.urgent = true
	return nil
}

// Resume makes that change without a plan, and reports whether there was a pause.
func (e *Editor) Resume(ctx context.Context, object *api.AKSClusterConfig, r Resume) (wasPaused bool, _ error) {
	if _, err := configs.Open(object); err != nil { // A record that cannot be read must not keep a pause in place.
		_, wasPaused = object.Annotations[api.AnnotationPaused]
		return wasPaused, e.annotate(ctx, object, patch{api.AnnotationPaused: nil, api.AnnotationPauseReason: nil})
	}
	p := e.draft(ctx, object, r)
	err := e.Apply(ctx, p)
	if apierrors.IsForbidden(err) && !maps.Equal(p.before.onRancher, p.after.onRancher) {
		err = fmt.Errorf("%s is paused by the annotation %s on its cluster in Rancher, which could not be removed: %w",
			p.Title(), api.AnnotationPaused, errors.Unwrap(err))
	}
	return p.Needless == "", err
}

// StillRunning describes what Azure is doing to a cluster that was just paused.
// A run notes each write before it sends it, so the record has all that can still come.
func (e *Editor) StillRunning(ctx context.Context, object *api.AKSClusterConfig) (lines []string) {
	config, err := configs.Open(object)
	if err != nil {
		return []string{"Azure was not asked what is running: " + err.Error()}
	}
	var busy []string
	note := func(pool string, state aks.State) {
		if state.Busy() {
			busy = append(busy, pool)
			lines = append(lines, fmt.Sprintf("Still running in Azure: %s is %s.", aks.ResourceName(pool), state))
		}
	}
	if live, _, err := e.ReadCluster(ctx, config); err != nil {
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
