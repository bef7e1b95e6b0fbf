package run

import (
	"context"
	"errors"
	"reflect"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
)

// errConfigChanged is transient: the plan is made again, for the config as it then is.
var errConfigChanged = errors.New("the config changed while the plan was being made")

// recordWriter stores records that were worked out from one reading of a config, as long as that reading holds.
type recordWriter struct {
	objects Objects
	// fingerprint is that of the config with what it inherits from Rancher's cluster.
	fingerprint string

	mu sync.Mutex
	// basis is the config as it was read, or as [recordWriter.storeIfFirst] has left it.
	basis   *configs.Config
	written bool
}

// store writes the record, with what finish adds to it if that is not nil.
func (w *recordWriter) store(
	ctx context.Context, r api.Record, finish func(*configs.Config) error,
) (*configs.Config, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.write(ctx, r, finish)
}

// storeIfFirst writes the record unless one has been written. A failure is left for the next write to meet.
func (w *recordWriter) storeIfFirst(ctx context.Context, r api.Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.written {
		return
	}
	if stored, err := w.write(ctx, r, nil); err == nil {
		w.basis, _ = configs.Open(stored.AKSClusterConfig) // What was just stored can be opened.
	}
}

func (w *recordWriter) write(
	ctx context.Context, r api.Record, finish func(*configs.Config) error,
) (*configs.Config, error) {
	stored, err := w.objects.Amend(ctx, w.basis.Clone(), func(c *configs.Config) error {
		if !samePremises(*w.basis, *c) {
			return errConfigChanged
		}
		copyDisplay(&r.Attempt, c.Record.Attempt)
		c.Record, c.Fingerprint = r, w.fingerprint
		if !c.Deleting() {
			controllerutil.AddFinalizer(c, api.Finalizer)
		}
		if finish == nil {
			return nil
		}
		return finish(c)
	})
	w.written = w.written || err == nil
	return stored, err
}

// samePremises reports whether a plan for one version of a config holds for another. A message may have come between.
func samePremises(a, b configs.Config) bool {
	copyDisplay(&a.Record.Attempt, api.Attempt{})
	copyDisplay(&b.Record.Attempt, api.Attempt{})
	return a.Fingerprint == b.Fingerprint && reflect.DeepEqual(a.Record, b.Record)
}
