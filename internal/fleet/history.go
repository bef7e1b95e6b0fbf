package fleet

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/aksflow/aksflow/internal/history"
	"github.com/aksflow/aksflow/internal/status"
)

// HistoryOf returns the runs of the cluster that has the name, or had it before it was deleted.
func (f *Fleet) HistoryOf(
	ctx context.Context, runs *history.Client, scope, name string, period history.Period,
) ([]*history.Run, error) {
	config, err := f.Find(ctx, scope, name)
	if err == nil {
		return runs.List(ctx, []status.Names{status.NamesOf(config)}, period)
	} else if !errors.Is(err, ErrNoSuchCluster) {
		return nil, err
	}
	// Only valid names go on, since the ID becomes part of a query.
	if namespace, config, _ := strings.Cut(name, "/"); content.IsDNS1123Label(namespace) == nil &&
		content.IsDNS1123Subdomain(config) == nil {
		return runs.List(ctx, []status.Names{{Namespace: namespace, Name: config}}, period)
	}
	found, searchErr := runs.Search(ctx, func(n status.Names) bool {
		return (scope == "" || n.Namespace == scope) && name != "" &&
			(n.Name == name || strings.EqualFold(n.ClusterName, name))
	}, period)
	if len(found) == 0 && searchErr == nil {
		return nil, fmt.Errorf("%w. Temporal has no runs of a deleted one of that name either", err)
	}
	return found, searchErr
}
