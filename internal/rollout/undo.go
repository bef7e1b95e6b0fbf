package rollout

import (
	"slices"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
)

// Undo returns a spec that takes a rollout back, with the stages that had begun in reverse order.
// It keeps their limits and not their gates, since the earlier values have been tried.
func Undo(source *v1alpha1.Rollout) v1alpha1.RolloutSpec {
	spec := v1alpha1.RolloutSpec{Undo: source.Name}
	for i, s := range slices.Backward(source.Status.Stages) {
		if stage := source.Spec.Stages[i]; s.Began != nil {
			spec.Stages = append(spec.Stages, v1alpha1.Stage{
				Name: s.Name, MaxParallel: stage.MaxParallel, MaxFailures: stage.MaxFailures,
			})
		}
	}
	return spec
}

// AssignUndo gives each stage the members that the source may have edited in its stage of that name, the last first.
func AssignUndo(r, source *v1alpha1.Rollout) error {
	if source.Spec.Releases() {
		return failure.Refused("rollout %s has only approved steps. Take the change back where it was made, such as in Git",
			source.Name)
	}
	var stages []v1alpha1.StageStatus
	for _, stage := range r.Spec.Stages {
		from := StageNamed(source, stage.Name)
		if from.Name == "" {
			return failure.Refused("rollout %s has no stage %s", source.Name, stage.Name)
		}
		started := collect.Filter(from.Members, func(m v1alpha1.Member) bool { return m.State != v1alpha1.MemberAwaited })
		names := slices.Concat(from.Done, from.Partial, from.Skipped, NamesOf(started))
		slices.Reverse(names)
		stages = append(stages, v1alpha1.StageStatus{Name: stage.Name, Pending: names})
	}
	r.Status.Stages = stages
	r.Status.Undoes = source.UID
	return nil
}
