package starter

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"

	"github.com/aksflow/aksflow/api/v1alpha1"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/search"
	"github.com/aksflow/aksflow/internal/text"
)

const (
	// attributesRecheck is how long runs go without search attributes before Temporal is asked for them again.
	attributesRecheck = time.Minute
	attributesTimeout = 3 * time.Second
)

// attributes gives runs their search attributes, where Temporal has them or lets them be added.
type attributes struct {
	temporal  client.Client
	namespace string

	mu     sync.Mutex
	usable bool
	asked  time.Time
	warned bool
}

// ofRun returns those of a new run, or none if they cannot be used.
func (a *attributes) ofRun(ctx context.Context, cluster, trigger string) temporal.SearchAttributes {
	return a.ifUsable(ctx,
		temporal.NewSearchAttributeKeyKeyword(run.SearchCluster).ValueSet(text.Clip(text.Plain(cluster), 63)),
		temporal.NewSearchAttributeKeyKeyword(run.SearchTrigger).ValueSet(trigger))
}

// ofRollout is ofRun for a rollout, whose workflow keeps the outcome up to date.
func (a *attributes) ofRollout(ctx context.Context, r *v1alpha1.Rollout) temporal.SearchAttributes {
	phase := strings.ToLower(string(cmp.Or(r.Status.Phase, v1alpha1.Progressing)))
	return a.ifUsable(ctx, temporal.NewSearchAttributeKeyKeyword(run.SearchOutcome).ValueSet(phase))
}

func (a *attributes) ifUsable(ctx context.Context, values ...temporal.SearchAttributeUpdate) temporal.SearchAttributes {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.usable && time.Since(a.asked) > attributesRecheck {
		a.usable, a.asked = a.ensure(ctx), time.Now()
	}
	if !a.usable {
		return temporal.SearchAttributes{}
	}
	return temporal.NewSearchAttributes(values...)
}

func (a *attributes) ensure(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, attributesTimeout)
	defer cancel()
	missing, err := search.Missing(ctx, a.temporal)
	if missing != nil {
		err = search.Register(ctx, a.temporal, a.namespace, missing)
	}
	if err != nil && !a.warned {
		log.FromContext(ctx).Info("Runs start without search attributes. aksflow doctor gives the command that adds them",
			"error", err.Error())
	}
	a.warned = a.warned || err != nil
	return err == nil
}

// start starts a workflow again without them if Temporal does not know them,
// as just after they were added, or after it lost its database.
func (a *attributes) start(options client.StartWorkflowOptions, start func(client.StartWorkflowOptions) error) error {
	err := start(options)
	_, invalid := errors.AsType[*serviceerror.InvalidArgument](err)
	if !invalid || options.TypedSearchAttributes.Size() == 0 {
		return err
	}
	a.mu.Lock()
	a.usable = false
	a.mu.Unlock()
	options.TypedSearchAttributes = temporal.SearchAttributes{}
	return start(options)
}
