package record

import (
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
)

// resumed gives each roll that names no goal the one of the earlier roll, which it finishes.
func resumed(rolls, earlier []api.Roll) []api.Roll {
	return collect.Map(rolls, func(roll api.Roll) api.Roll {
		if last := collect.Find(earlier, func(e api.Roll) bool { return e.Pool == roll.Pool }); last != nil &&
			!countable(roll) {
			roll.Version, roll.OldImage = last.Version, last.OldImage
		}
		return roll
	})
}

func countable(roll api.Roll) bool { return roll.Deletes || roll.Version != "" || roll.OldImage != "" }

// Rolling returns the rolls of the writes that are thought to be running.
func Rolling(r *api.Record) (rolls []api.Roll) {
	for _, w := range r.Pending {
		if w.State == "" && !w.Rejected {
			rolls = append(rolls, w.Rolls...)
		}
	}
	return rolls
}

// Countable reports whether a list of nodes would tell how far the write to a resource has come.
func Countable(r *api.Record, pool string) bool {
	w, _ := PendingOn(r, pool)
	return w.State == "" && slices.ContainsFunc(w.Rolls, countable)
}

// CountNodes notes how far the write to a resource has come, and reports whether that is news.
// It counts the old nodes, since there are more new ones than will stay.
func CountNodes(r *api.Record, pool string, nodes []aks.Node, now time.Time) (news bool) {
	if !Countable(r, pool) {
		return false
	}
	change(r, pool, func(w *api.Pending) {
		w.Rolls = collect.Map(w.Rolls, func(roll api.Roll) api.Roll {
			own := collect.Filter(nodes, func(n aks.Node) bool { return n.Pool == roll.Pool })
			old := collect.Filter(own, func(n aks.Node) bool { return !replaced(n, roll) })
			done := max(roll.Nodes-int64(len(old)), 0)
			unseen := len(own) == 0 && (!roll.Deletes || len(nodes) == 0)
			if !countable(roll) || unseen || roll.Done != nil && done <= *roll.Done {
				return roll
			}
			if roll.Done != nil {
				roll.Moved = now.UTC().Truncate(time.Second)
			}
			roll.Done, news = &done, true
			return roll
		})
	})
	return news
}

func replaced(n aks.Node, roll api.Roll) bool {
	atVersion := roll.Version == "" || aks.VersionOf(n.Version).Compare(aks.VersionOf(roll.Version)) == 0
	return !roll.Deletes && atVersion && (roll.OldImage == "" || !strings.EqualFold(n.Image, roll.OldImage))
}

// NoteRollTime keeps how long the write to a pool has taken, from which the next roll's time is estimated.
// One that was sent again has replaced an unknown part of the nodes.
func NoteRollTime(r *api.Record, pool string, now time.Time) {
	w, _ := PendingOn(r, pool)
	for _, roll := range w.Rolls {
		if w.Sends == 1 && !roll.Deletes && roll.Nodes > 0 {
			seconds := int64(now.Sub(roll.Began).Seconds()) / roll.Batches()
			r.BatchSeconds = collect.Merge(r.BatchSeconds, map[string]int64{pool: max(seconds, 1)})
		}
	}
}
