package cli

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/history"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

const asCSV = "csv"

// csvColumns are released: new ones go at the end.
const csvColumns = "started ended namespace config cluster run trigger outcome message editor approver reason " +
	"rollout step step_state request_ids field old new stage stage_approver stage_reason"

// stagesOf returns the stage in which a rollout has a run's cluster, or an empty one.
func stagesOf(rollouts []v1alpha1.Rollout) func(*history.Run) *v1alpha1.StageStatus {
	type member struct{ namespace, rollout, name string }
	stages, created := map[member]*v1alpha1.StageStatus{}, map[member]time.Time{}
	for _, r := range rollouts {
		for i := range r.Status.Stages {
			for _, name := range rollout.Names(&r.Status.Stages[i]) {
				m := member{r.Namespace, r.Name, name}
				stages[m], created[m] = &r.Status.Stages[i], r.CreationTimestamp.Time
			}
		}
	}
	return func(run *history.Run) *v1alpha1.StageStatus {
		if m := (member{run.Cluster.Namespace, run.Rollout, run.Cluster.Name}); stages[m] != nil &&
			!run.Started.Before(created[m]) {
			return stages[m]
		}
		return &v1alpha1.StageStatus{}
	}
}

func writeCSV(out io.Writer, runs []*history.Run, rollouts []v1alpha1.Rollout) error {
	stageOf := stagesOf(rollouts)
	rows := [][]string{strings.Fields(csvColumns)}
	for _, run := range runs {
		about := []string{
			timestamp(run.Started), timestamp(run.Ended),
			run.Cluster.Namespace, run.Cluster.Name, run.Cluster.ClusterName,
			run.ID, run.Trigger, string(run.Outcome), cmp.Or(run.MessageWithoutUndo, run.Note),
			status.Editors(run.Authors), status.Describe(run.Approver), run.Reason, run.Rollout,
		}
		stage := stageOf(run)
		approval := cmp.Or(stage.Approval, &v1alpha1.StageApproval{})
		for _, step := range atLeastOne(run.Steps) {
			for _, change := range atLeastOne(step.Changes) {
				row := slices.Concat(about, []string{
					step.Title(), string(step.State), strings.Join(step.RequestIDs, " "), change.Field, change.From, change.To,
					stage.Name, approval.By, approval.Reason,
				})

				rows = append(rows, row)
			}
		}
	}
	return writeCells(out, rows)
}

// writeCells writes CSV in which a spreadsheet finds no formula.
func writeCells(out io.Writer, rows [][]string) error {
	return csv.NewWriter(out).WriteAll(collect.Map(rows,
		func(row []string) []string { return collect.Map(row, text.Cell) }))
}

// atLeastOne gives a run without steps, or a step without changes, its row.
func atLeastOne[T any](items []T) []T {
	if len(items) == 0 {
		return make([]T, 1)
	}
	return items
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
