package edit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/status"
)

// Apply makes a change that has just been proposed. If the cluster has been edited even so, it is [Editor.Reapply].
func (e *Editor) Apply(ctx context.Context, p *Proposal) error {
	if !p.Ready() {
		return withTitle(p.Names, p.problem())
	}
	err := e.write(ctx, p)
	if !errors.Is(err, ErrChanged) {
		return withTitle(p.Names, err)
	}
	if again := e.Reapply(ctx, p); !errors.Is(again, ErrChanged) {
		return again
	}
	return withTitle(p.Names, err) // This one tells whether a part was made.
}

// Reapply is [Editor.Confirm] for a proposal that has waited for an answer.
func (e *Editor) Reapply(ctx context.Context, p *Proposal) error {
	return e.Confirm(ctx, p.config.AKSClusterConfig, p.change, p.Shown())
}

// Confirm makes a change that a person has agreed to, however long ago it was shown. It proposes the change anew, so
// that it keeps what others have done since, and fails with [ErrChanged] if anything would follow that was not shown.
func (e *Editor) Confirm(ctx context.Context, object *api.AKSClusterConfig, change Change, shown string) error {
	now, err := e.Configs.Object(ctx, configs.RefTo(object))
	if err != nil {
		return withTitle(status.NamesOf(object), err)
	}
	agreed := sets.New(strings.Fields(shown)...)
	propose := e.draft
	if agreed.Has(planned) {
		propose = e.Propose
	}
	p := propose(ctx, now, change)
	switch {
	case p.Error != "", p.Failure != "" && !p.urgent:
		err = p.problem()
	case !agreed.HasAll(strings.Fields(p.Shown())...):
		err = ErrChanged
	case p.Needless == "":
		err = e.write(ctx, p)
	}
	return withTitle(p.Names, err)
}

// withTitle puts the cluster's name before an error, if there is one.
func withTitle(cluster status.Names, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", cluster.Title(), err)
}

// ErrPartlyMade begins the error of a change that has failed between its writes.
var ErrPartlyMade = errors.New("only a part of the change was made")

// conflicts outlasts the writes with which a run, or Rancher, answers an edit.
var conflicts = wait.Backoff{Steps: 20, Duration: 20 * time.Millisecond, Jitter: 1}

// write takes the cluster through the proposal's stages.
func (e *Editor) write(ctx context.Context, p *Proposal) error {
	if p.config.Cluster != nil && p.loosens(p.before, p.after) {
		if err := e.tryLoosening(ctx, p); err != nil {
			return err
		}
	}
	from := p.before
	for i, to := range p.stages() {
		err := retry.RetryOnConflict(conflicts, func() error { return e.writeStage(ctx, p, from, to) })
		if err != nil && i > 0 {
			return fmt.Errorf("%w: %w", ErrPartlyMade, err)
		} else if err != nil {
			return err
		}
		from = to
	}
	return nil
}

// tryLoosening tries the annotations of each object in a dry run. Loosening may take a right of its own, and whoever
// lacks that must learn it before the spec is edited.
func (e *Editor) tryLoosening(ctx context.Context, p *Proposal) error {
	for _, to := range slices.DeleteFunc([]state{
		{Spec: p.before.Spec, onConfig: p.after.onConfig, onRancher: p.before.onRancher},
		{Spec: p.before.Spec, onConfig: p.before.onConfig, onRancher: p.after.onRancher},
	}, p.before.equal) {
		err := retry.RetryOnConflict(conflicts, func() error {
			return e.writeStage(ctx, p, p.before, to, client.DryRunAll)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// writeStage makes one write to one object. It fails with [ErrChanged] unless the cluster is in the earlier state.
func (e *Editor) writeStage(ctx context.Context, p *Proposal, from, to state, options ...client.PatchOption) error {
	read := e.reread
	if p.loosens(from, to) { // Or the steps of the spec before would start under the looser policy.
		read = e.awaitSpec
	}
	c, err := read(ctx, p.config.AKSClusterConfig)
	if err != nil {
		return err
	}
	if stateOf(c).id() != from.id() || p.urgent && from.equal(p.before) && !sameUpdate(&c.Record, &p.config.Record) {
		return ErrChanged
	}
	changes := from.patchTo(to)
	onlyConfig := from.sameSpec(to) && maps.Equal(from.onRancher, to.onRancher)
	edits := !from.sameSpec(to) || slices.ContainsFunc(policy.Edits, sets.KeySet(changes).Has)
	last := to.equal(p.after)
	if edits {
		changes[api.AnnotationEditedBy] = p.signature(ctx, c, !onlyConfig && c.Cluster != nil)
	}
	if p.rollout != "" && (edits || last) {
		changes[api.AnnotationRollout] = &p.rollout
	}
	if last {
		maps.Copy(changes, p.seal)
	}
	if onlyConfig {
		return e.patchConfig(ctx, c.AKSClusterConfig, c.ResourceVersion, changes, options...)
	}
	owned, err := e.owned(ctx, c)
	if err != nil {
		return err
	}
	if from.sameSpec(to) {
		to.Spec = owned.Spec
	}
	return e.Rancher.Save(ctx, owned, to.Spec, changes, options...)
}

// sameUpdate reports whether nothing has settled or failed between two readings of a record.
func sameUpdate(a, b *api.Record) bool {
	return a.Serial == b.Serial && slices.Equal(failuresOf(a), failuresOf(b))
}
