package rollout

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/text"
)

// edited returns the members whose edit has settled: those that are done, and those that are partial.
func (s stage) edited() []string { return slices.Concat(s.Done, s.Partial) }

// forgetEdited takes members off the lists of those that are done or partial.
func (s stage) forgetEdited(names sets.Set[string]) {
	s.Done, s.Partial = slices.DeleteFunc(s.Done, names.Has), slices.DeleteFunc(s.Partial, names.Has)
	s.PartialAs = slices.DeleteFunc(s.PartialAs, func(m v1alpha1.Member) bool { return names.Has(m.Name) })
}

// sortOutPartial moves each settled member to the list that fits what it lacks now.
func (s stage) sortOutPartial(seen Observation) {
	wasPartial, moved := sets.New(s.Partial...), sets.New[string]()
	known := func(name string) bool { return seen.Members[name].Condition == Settled && seen.Members[name].Edited }
	names := collect.Filter(s.edited(), func(name string) bool {
		return known(name) && (seen.Members[name].Lacks != "") != wasPartial.Has(name)
	})
	s.forgetEdited(moved.Insert(names...))

	room := maxDescribed
	for _, other := range s.rollout.Status.Stages {
		room -= len(other.PartialAs)
	}
	for _, name := range names {
		if wasPartial.Has(name) {
			s.Done = append(s.Done, name)
			continue
		}
		s.Partial = append(s.Partial, name)
		if room > 0 {
			room--
			s.PartialAs = append(s.PartialAs, v1alpha1.Member{Name: name})
		}
	}
	for i := range s.PartialAs {
		if m := &s.PartialAs[i]; known(m.Name) {
			m.ClusterName = text.Clip(seen.Members[m.Name].ClusterName, maxClusterName)
			Note(m, v1alpha1.MemberPartial, seen.Members[m.Name].Lacks)
		}
	}
}

// Partial returns a stage's partial members, each with what it lacks if the status has had room for that.
func Partial(s *v1alpha1.StageStatus) []v1alpha1.Member {
	return collect.Map(s.Partial, func(name string) v1alpha1.Member {
		known := collect.Find(s.PartialAs, func(m v1alpha1.Member) bool { return m.Name == name })
		return *cmp.Or(known, &v1alpha1.Member{Name: name, State: v1alpha1.MemberPartial})
	})
}

// Followed names the members whose changes count whatever the stage, even once the rollout has ended.
func Followed(r *v1alpha1.Rollout) (names []string) {
	for _, s := range r.Status.Stages {
		names = slices.Concat(names, NamesOf(s.Members), NamesOf(s.PartialAs))
	}
	return names
}
