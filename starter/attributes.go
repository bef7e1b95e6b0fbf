package starter

import (
	"context"
	"sync"
	"time"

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

// of returns none if they cannot be used.
func (a *attributes) of(ctx context.Context, cluster, trigger string) temporal.SearchAttributes {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.usable && time.Since(a.asked) > attributesRecheck {
		a.usable, a.asked = a.ensure(ctx), time.Now()
	}
	if !a.usable {
		return temporal.SearchAttributes{}
	}
	return temporal.NewSearchAttributes(
		temporal.NewSearchAttributeKeyKeyword(run.SearchCluster).ValueSet(text.Clip(text.Plain(cluster), 63)),
		temporal.NewSearchAttributeKeyKeyword(run.SearchTrigger).ValueSet(trigger))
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

// refused notes that Temporal does not know them, as just after they were added, or after it lost its database.
func (a *attributes) refused() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.usable = false
}
