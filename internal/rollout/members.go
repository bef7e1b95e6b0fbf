package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/text"
)

// These keep the status within the 1.5 MiB that Kubernetes stores of an object.
const (
	// MaxMembers is the most clusters of one rollout.
	MaxMembers   = 10_000
	maxNameBytes = 700 << 10
	// maxTaken bounds the members of all stages that are awaited, updating or failed.
	maxTaken  = 600
	maxReason = 250
)

// Cluster is a config that may become a member.
type Cluster struct {
	Name   string
	UID    types.UID
	Labels labels.Set
}

// Assign deals the clusters out to the stages. It also returns those that match the rollout and no stage.
func Assign(spec *v1alpha1.RolloutSpec, clusters []Cluster) (stages []v1alpha1.StageStatus, leftOut []string, _ error) {
	left, _, err := choose(spec.Selector, clusters)
	if err != nil {
		return nil, nil, fmt.Errorf("the rollout's selector is wrong: %w", err)
	}
	var members, bytes int
	for _, stage := range spec.Stages {
		var chosen []Cluster
		if chosen, left, err = choose(stage.Selector, left); err != nil {
			return nil, nil, fmt.Errorf("the selector of stage %s is wrong: %w", stage.Name, err)
		} else if len(chosen) == 0 { // Its gates would open with nothing tried.
			return nil, nil, fmt.Errorf("stage %s selects no cluster that an earlier stage does not have", stage.Name)
		}
		stages = append(stages, v1alpha1.StageStatus{Name: stage.Name, Pending: namesOf(chosen)})
		members, bytes = members+len(chosen), bytes+len(strings.Join(namesOf(chosen), `","`))
	}
	if members > MaxMembers || bytes > maxNameBytes {
		return nil, nil, fmt.Errorf("it selects %d clusters, with %d KiB of names. A rollout may have %d, and %d KiB",
			members, bytes>>10, MaxMembers, maxNameBytes>>10)
	}
	return stages, namesOf(left), nil
}

// uidStart is enough to tell a config from a later one, and 10,000 whole UIDs would not fit in the status.
func uidStart(uid types.UID) string { return string(uid[:min(len(uid), 8)]) }

// UIDsOf returns what the status keeps of the UIDs of those clusters that are in a stage.
func UIDsOf(stages []v1alpha1.StageStatus, clusters []Cluster) string {
	members := Members(stages)
	var uids []string
	for _, c := range clusters {
		if members.Has(c.Name) {
			uids = append(uids, uidStart(c.UID))
		}
	}
	return strings.Join(uids, " ")
}

// Members returns the names in all of the stages.
func Members(stages []v1alpha1.StageStatus) sets.Set[string] {
	members := sets.New[string]()
	for i := range stages {
		members.Insert(Names(&stages[i])...)
	}
	return members
}

// HasMember reports whether a config with a member's name is the one that the rollout started with.
func HasMember(r *v1alpha1.Rollout, config metav1.Object) bool {
	if r.Status.MemberUIDs == "" { // It is an undo, or an earlier release has started it.
		return r.Status.Started == nil || !config.GetCreationTimestamp().After(r.Status.Started.Time)
	}
	return strings.Contains(r.Status.MemberUIDs, uidStart(config.GetUID()))
}

func choose(selector *metav1.LabelSelector, clusters []Cluster) (chosen, others []Cluster, _ error) {
	matcher, err := metav1.LabelSelectorAsSelector(cmp.Or(selector, &metav1.LabelSelector{}))
	if err != nil {
		return nil, nil, err
	}
	for _, c := range clusters {
		if matcher.Matches(c.Labels) {
			chosen = append(chosen, c)
		} else {
			others = append(others, c)
		}
	}
	return chosen, others, nil
}

func namesOf(clusters []Cluster) (names []string) {
	for _, c := range clusters {
		names = append(names, c.Name)
	}
	return names
}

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

// AssignUndo gives each stage the members that the source has taken up in its stage of that name, the last first.
func AssignUndo(spec *v1alpha1.RolloutSpec, source *v1alpha1.Rollout) (stages []v1alpha1.StageStatus, _ error) {
	for _, stage := range spec.Stages {
		i := slices.IndexFunc(source.Status.Stages, func(s v1alpha1.StageStatus) bool { return s.Name == stage.Name })
		if i < 0 {
			return nil, fmt.Errorf("rollout %s has no stage %s", source.Name, stage.Name)
		}
		from := &source.Status.Stages[i]
		names := slices.Concat(from.Done, from.Skipped, taken(from))
		slices.Reverse(names)
		stages = append(stages, v1alpha1.StageStatus{Name: stage.Name, Pending: names})
	}
	return stages, nil
}

// Rival says which other open rollout has some of these members, or is empty.
func Rival(r *v1alpha1.Rollout, stages []v1alpha1.StageStatus, all []v1alpha1.Rollout) string {
	ours := Members(stages)
	for i := range all {
		other := &all[i]
		var shared []string
		for j := range other.Status.Stages {
			shared = append(shared,
				slices.DeleteFunc(Names(&other.Status.Stages[j]), func(name string) bool { return !ours.Has(name) })...)
		}
		if other.UID != r.UID && !other.Status.Phase.Ended() && len(shared) > 0 {
			return fmt.Sprintf("rollout %s is open, and has %s", other.Name, text.List(shared, 3))
		}
	}
	return ""
}
