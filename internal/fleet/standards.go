package fleet

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/standard"
	"github.com/aksflow/aksflow/internal/standard/keeper"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/watch"
)

// Standards returns those that the person can reach.
func (f *Fleet) Standards() keeper.Store { return keeper.Store{Editor: f.Editor} }

// Miss is a Standard that a cluster does not meet.
type Miss struct {
	Standard string `json:"standard"`
	v1alpha1.Verdict
}

func (m Miss) String() string {
	return m.Standard + " (" + string(m.State) + "): " + standard.Reason(m.Verdict)
}

// MissesOf returns the Standards that have judged a cluster, and have not found that it meets them.
func MissesOf(config *api.AKSClusterConfig, all []*v1alpha1.Standard) (misses []Miss) {
	for _, s := range all {
		if s.Namespace != config.Namespace {
			continue
		}
		if row := standard.VerdictsOf(s).Row(config.UID, status.NamesOf(config)); row.State != "" &&
			row.State != v1alpha1.Met {
			misses = append(misses, Miss{s.Name, row.Verdict})
		}
	}
	return misses
}

// RowsOf returns what a Standard's status says of each of the clusters that it has judged, the most urgent first.
func RowsOf(s *v1alpha1.Standard, clusters []*Entry) (rows []standard.Row) {
	verdicts := standard.VerdictsOf(s)
	for _, e := range clusters {
		if row := verdicts.Row(e.Config.UID, e.Names); row.State != "" {
			rows = append(rows, row)
		}
	}
	standard.SortRows(rows)
	return rows
}

// JudgeNow judges a Standard by a new reading of Azure, and stores nothing. The Standard may be one from a file.
// Unread says which subscriptions could not be read.
func (f *Fleet) JudgeNow(ctx context.Context, s *v1alpha1.Standard) (_ *standard.Report, unread, err error) {
	stored, err := f.Standards().List(ctx, s.Namespace)
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, nil, err
	}
	s = s.DeepCopy()
	if i := slices.IndexFunc(stored, func(other v1alpha1.Standard) bool { return other.Name == s.Name }); i >= 0 {
		s.Status, stored = stored[i].Status, slices.Delete(stored, i, i+1)
		if err := f.Standards().AddCommanded(ctx, s); err != nil {
			return nil, nil, err
		}
	}
	round := (&keeper.Keeper{Store: f.Standards()}).RoundFor(ctx, append(stored, *s))
	unread, err = watch.Show(ctx, f.Editor, s.Namespace, round)
	if err != nil {
		return nil, nil, err
	}
	report, err := round.Report(ctx, s)
	return report, unread, err
}

// OldestReading returns that of the clusters which a Standard has judged.
func OldestReading(s *v1alpha1.Standard, clusters []*Entry, readings configs.FleetReadings) (oldest *status.Reading) {
	verdicts := standard.VerdictsOf(s)
	for _, e := range clusters {
		if verdicts.Of(e.Config.UID).State != "" {
			oldest = status.Older(oldest, readings.Of(e.Config))
		}
	}
	return oldest
}
