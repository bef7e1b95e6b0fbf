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
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/text"
)

// These keep the status within the 1.5 MiB that Kubernetes stores of an object.
const (
	// MaxMembers is the most clusters of one rollout.
	MaxMembers   = 10_000
	maxNameBytes = 700 << 10
	// maxTaken bounds the members of all stages that are awaited, updating or failed.
	maxTaken = 600
	// maxDescribed bounds the skipped members of which more than the name is kept, and likewise the partial ones.
	maxDescribed = 200
	// WholeReasons is how many members' reasons may have longReason characters, since the end of
	// Azure's error names the disruption budget. The others have maxReason.
	WholeReasons = 20
	longReason   = 2000
	maxReason    = 250
)

// Cluster is a config that may become a member.
type Cluster struct {
	Name   string
	UID    types.UID
	Labels labels.Set
	// Held is the hash of the steps that wait for an approval.
	Held string
	// Undecided says that a plan for its last edit is to come.
	Undecided bool
}

// Assign deals the clusters out to the stages of the status. It returns those that match the rollout and no stage.
func Assign(r *v1alpha1.Rollout, clusters []Cluster) (leftOut []string, _ error) {
	if r.Spec.Standard != nil {
		named := sets.New(r.Spec.Standard.Clusters...)
		clusters = collect.Filter(clusters, func(c Cluster) bool { return named.Has(c.Name) })
	}
	left, _, err := choose(r.Spec.Selector, clusters)
	if err != nil {
		return nil, failure.Refused("the rollout's selector is wrong: %v", err)
	}
	var stages []v1alpha1.StageStatus
	var uids, plans []string
	var bytes int
	for _, stage := range r.Spec.Stages {
		chosen, others, err := choose(stage.Selector, left)
		if err != nil {
			return nil, failure.Refused("the selector of stage %s is wrong: %v", stage.Name, err)
		}
		// Its gates would open with nothing tried. A Standard's cluster may have gone, and the next stage then asks.
		if len(chosen) == 0 && r.Spec.Standard == nil {
			if stage.Name == r.Spec.Stages[0].Name {
				return nil, failure.Refused("stage %s selects no cluster", stage.Name)
			}
			return nil, failure.Refused("stage %s selects no cluster that an earlier stage does not have", stage.Name)
		}
		if r.Spec.Releases() { // So it does if none of them holds anything.
			chosen, err = holding(chosen)
			if err != nil {
				return nil, err
			}
			plans = append(plans, collect.Map(chosen, func(c Cluster) string { return c.Held })...)
		}
		for _, c := range chosen {
			uids = append(uids, uidStart(c.UID))
			bytes += len(c.Name + `"",`)
		}
		stages = append(stages, v1alpha1.StageStatus{Name: stage.Name, Pending: clusterNames(chosen)})
		left = others
	}
	if len(uids) > MaxMembers || bytes > maxNameBytes {
		return nil, failure.Refused("it selects %d clusters, with %d KiB of names. A rollout may have %d, and %d KiB",
			len(uids), bytes>>10, MaxMembers, maxNameBytes>>10)
	}
	if r.Spec.Releases() {
		left = collect.Filter(left, func(c Cluster) bool { return c.Held != "" })
		if err := notePlans(r, plans); err != nil {
			return nil, err
		}
	}
	r.Status.Stages = stages
	r.Status.MemberUIDs = strings.Join(uids, " ")
	r.Status.LeftOut = len(left)
	return clusterNames(left), nil
}

// Outsiders returns the clusters that match a rollout's selector, and are not its members.
func Outsiders(r *v1alpha1.Rollout, clusters []Cluster) []string {
	if r.Spec.Standard != nil || r.Spec.Releases() { // Those are about only some of the clusters that they select.
		return nil
	}
	chosen, _, _ := choose(r.Spec.Selector, clusters) // The status says what is wrong with a selector.
	return slices.DeleteFunc(clusterNames(chosen), members(r).Has)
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

func clusterNames(clusters []Cluster) []string {
	return collect.Map(clusters, func(c Cluster) string { return c.Name })
}

// uidStart is enough to tell a config from a later one, and 10,000 whole UIDs would not fit in the status.
func uidStart(uid types.UID) string { return string(uid[:min(len(uid), 8)]) }

func members(r *v1alpha1.Rollout) sets.Set[string] {
	all := sets.New[string]()
	for _, s := range r.Status.Stages {
		all.Insert(Names(&s)...)
	}
	return all
}

// HasMember reports whether a config with a member's name is the one that the rollout started with.
func HasMember(r *v1alpha1.Rollout, config metav1.Object) bool {
	if r.Status.MemberUIDs == "" { // It is an undo, or an earlier release has started it.
		return r.Status.Started == nil || !config.GetCreationTimestamp().After(r.Status.Started.Time)
	}
	return strings.Contains(r.Status.MemberUIDs, uidStart(config.GetUID()))
}

// SameMembers reports whether two assignments have the same clusters in the same stages.
func SameMembers(a, b *v1alpha1.RolloutStatus) bool {
	same := func(a, b v1alpha1.StageStatus) bool { return sets.New(a.Pending...).Equal(sets.New(b.Pending...)) }
	return a.Undoes == b.Undoes && a.MemberUIDs == b.MemberUIDs && a.HeldPlans == b.HeldPlans &&
		slices.EqualFunc(a.Stages, b.Stages, same)
}

// Rival says which other open rollout changes the same field of some of this one's members, or is empty.
func Rival(r *v1alpha1.Rollout, all []v1alpha1.Rollout) string {
	for _, other := range all {
		if other.UID == r.UID || other.Status.Phase.Ended() {
			continue
		}
		field := "the same fields" // What an undo changes is not known once its source is deleted.
		if own, others := changeOf(r, all), changeOf(&other, all); own != nil && others != nil {
			field = SharedField(own, others)
		}
		if shared := members(r).Intersection(members(&other)); len(shared) > 0 && field != "" {
			return fmt.Sprintf("rollout %s is open, and changes %s of %s", other.Name, field, text.List(sets.List(shared), 3))
		}
	}
	return ""
}

// changeOf returns the change that a rollout makes or takes back, or nil.
func changeOf(r *v1alpha1.Rollout, all []v1alpha1.Rollout) *v1alpha1.Change {
	source := collect.Find(all, func(other v1alpha1.Rollout) bool { return other.UID == r.Status.Undoes })
	if source != nil {
		return source.Spec.Change
	}
	return r.Spec.Change
}

// IsEditing reports whether the rollout has given a member its turn, and has yet to see how that ends.
func IsEditing(r *v1alpha1.Rollout, member string) bool {
	return slices.ContainsFunc(Unfinished(r), func(m v1alpha1.Member) bool {
		return m.Name == member && (m.State == v1alpha1.MemberUpdating || m.State == v1alpha1.MemberStarting)
	})
}

// Successor returns the name of a rollout that started after this one and has that member too, or "".
func Successor(r *v1alpha1.Rollout, all []v1alpha1.Rollout, member string) string {
	for _, other := range all {
		later := other.UID != r.UID && other.Status.Started != nil && !other.Status.Started.Before(r.Status.Started)
		if later && members(&other).Has(member) {
			return other.Name
		}
	}
	return ""
}

// Shorten cuts the reasons for which the status has no room. Those of failed members are the last to be cut.
func Shorten(r *v1alpha1.Rollout) {
	var failed, others []*v1alpha1.Member
	for _, s := range r.Status.Stages {
		for _, list := range [][]v1alpha1.Member{s.Members, s.PartialAs, s.SkippedAs} {
			for i := range list {
				if list[i].Failed {
					failed = append(failed, &list[i])
				} else {
					others = append(others, &list[i])
				}
			}
		}
	}
	all := slices.Concat(failed, others)
	for _, m := range all[min(len(all), WholeReasons):] {
		m.Reason = text.Clip(m.Reason, maxReason)
	}
}
