package plan_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
)

func TestOnlyWhatASpecListedIsRemoved(t *testing.T) {
	tell(t, []story{
		{
			name: "a dropped pool goes, and those with similar names stay",
			given: func(s *scene) {
				s.inAzure(pool("gpu", api.ModeUser))
				s.inAzure(pool("work2", api.ModeUser))
				s.inAzure(pool("worktmp", api.ModeUser))
				s.drop("work")
			},
			stages: []string{"delete work"},
			report: api.Report{ForeignPools: []string{"gpu", "work2", "worktmp"}},
			then:   owns(api.Names{Tags: []string{"team"}, Pools: pools("sys", "work")}),
		},
		{
			name: "its name is released once it is gone",
			given: func(s *scene) {
				s.drop("work")
				s.vanish("work")
			},
			then: owns(api.Names{Tags: []string{"team"}, Pools: pools("sys")}),
		},
		{
			name:  "a field that becomes null releases its names and removes nothing",
			given: func(s *scene) { s.Spec.NodePools, s.Spec.Tags = nil, nil },
			then:  owns(api.Names{}),
		},
		{
			name:   "the last tag goes, and a foreign one stays",
			given:  func(s *scene) { s.Spec.Tags, s.Observed.Tags["policy"] = map[string]string{}, "x" },
			stages: []string{`update tags (tags[team]: "a" → none)`},
			report: api.Report{ForeignTags: []string{"policy"}},
		},
		{
			name:   "a tag with an empty value is a tag",
			given:  func(s *scene) { s.Spec.Tags["empty"] = "" },
			stages: []string{`update tags (tags[empty]: "")`},
		},
		{
			name: "absent labels clear ours, and an empty list clears our taints",
			given: func(s *scene) {
				s.want("work").NodeLabels, s.want("work").NodeTaints = map[string]string{"ours": "1"},
					[]string{"k=1:NoSchedule"}
				s.settle()
				s.live("work").NodeLabels["theirs"], s.live("work").NodeTaints = "2",
					[]string{"k=1:NoExecute", "k=1:NoSchedule"}
				s.want("work").NodeLabels, s.want("work").NodeTaints = nil, []string{}
			},
			stages: []string{`update work (nodeLabels[ours]: "1" → none) (nodeTaints: k=1:NoExecute, k=1:NoSchedule → k=1:NoExecute)`},
		},
		{
			name: "null taints are unmanaged",
			given: func(s *scene) {
				s.want("work").NodeTaints = []string{"k=1:NoSchedule"}
				s.settle()
				s.want("work").NodeTaints = nil
			},
			then: owns(api.Names{Tags: []string{"team"}, Pools: pools("sys", "work")}),
		},
		{
			name: "Azure's own label stays although the refresher had listed it",
			given: func(s *scene) {
				s.want("work").NodeLabels = map[string]string{"kubernetes.azure.com/scalesetpriority": "spot"}
				s.settle()
				s.want("work").NodeLabels = nil
			},
		},
		{
			name: "a list of ranges replaces all",
			given: func(s *scene) {
				s.Observed.AuthorizedIPRanges, s.Spec.AuthorizedIPRanges = []string{"192.0.2.0/24"}, []string{"203.0.113.0/24"}
			},
			stages: []string{"update authorized IP ranges (authorizedIpRanges: 192.0.2.0/24 → 203.0.113.0/24)"},
			report: api.Report{Notes: []string{"the new list of IP ranges removes 192.0.2.0/24, which aksflow did not add"}},
		},
		{
			name: "an empty list waits for a person if it takes away a range that is not ours",
			given: func(s *scene) {
				s.Spec.AuthorizedIPRanges = []string{"203.0.113.0/24"}
				s.settle()
				s.Observed.AuthorizedIPRanges, s.Spec.AuthorizedIPRanges = []string{"192.0.2.0/24", "203.0.113.0/24"},
					[]string{}
			},
			held: []string{"update authorized IP ranges (authorizedIpRanges: 192.0.2.0/24, 203.0.113.0/24 → none)"},
		},
		{
			name:   "a new pool is claimed before it is added",
			given:  func(s *scene) { s.add("x", api.ModeUser).NodeLabels = map[string]string{"tier": "web"} },
			stages: []string{"add x at 1.32.7"},
			then: func(t *testing.T, _ plan.Plan, record api.Record) {
				equal(t, "its names", record.Owned.Pools["x"], api.PoolNames{Labels: []string{"tier"}})
			},
		},
		{
			name: "so undoing the edit half-way deletes it",
			given: func(s *scene) {
				s.buildX()
				s.undo()
			},
			stages: []string{"delete x"},
		},
		{
			name: "a foreign pool survives being listed by an edit that never settles",
			given: func(s *scene) {
				s.inAzure(pool("gpu", api.ModeUser))
				s.add("gpu", api.ModeUser).Count = new(int64(9))
				s.claim()
				s.undo()
			},
			report: api.Report{ForeignPools: []string{"gpu"}},
		},
		{
			name: "it does so too if that edit needed no step, and was overtaken before its run ended",
			given: func(s *scene) {
				s.inAzure(*s.add("gpu", api.ModeUser))
				s.claim()
				s.undo()
			},
			report: api.Report{ForeignPools: []string{"gpu"}},
		},
		{
			name: "once that edit has settled, dropping it waits for a person",
			given: func(s *scene) {
				s.inAzure(*s.add("gpu", api.ModeUser))
				s.claim()
				record.Settle(&s.Record, *s.Spec.DeepCopy(), plan.Listed(s.Spec), "")
				s.drop("gpu")
			},
			held: []string{"delete gpu"},
		},
		{
			name: "a pool that an import got before this release kept track is not made ours by listing it",
			given: func(s *scene) {
				s.Spec.Imported = true
				s.settleSpec()
				s.inAzure(*s.add("gpu", api.ModeUser))
			},
			report: api.Report{ForeignPools: []string{"gpu"}},
		},
		{
			name: "what a rejected creation claimed gives no right to an import",
			given: func(s *scene) {
				s.Observed.Tags = map[string]string{"team": "theirs"}
				record.Unbind(&s.Record)
				s.Record.Settled, s.Spec.Imported, s.Spec.Tags = nil, true, map[string]string{}
				s.drop("work")
			},
			report: api.Report{ForeignPools: []string{"work"}, ForeignTags: []string{"team"}},
		},
	})
}

// takeOver settles the lists as null, and then gives them values without work and team.
func takeOver(s *scene, shown *api.Names) {
	s.drop("work")
	listed := s.Spec.NodePools
	s.Spec.NodePools, s.Spec.Tags = nil, nil
	s.settleSpec()
	s.Record.Imported = &api.Holdings{Pools: []string{"sys", "work"}}
	s.Spec.NodePools, s.Spec.Tags, s.Record.Shown = listed, map[string]string{}, shown
}

func TestAFieldThatHadSettledAsNullOwnsWhatRancherShowed(t *testing.T) {
	tell(t, []story{
		{
			name: "what was shown and left out in the form goes, and what came later stays",
			given: func(s *scene) {
				s.inAzure(pool("gpu", api.ModeUser))
				takeOver(s, &api.Names{Tags: []string{"team"}, Pools: pools("sys", "work")})
				record.ConfirmDeletion(&s.Record, "work")
			},
			stages: []string{`update tags (tags[team]: "a" → none)`, "delete work"},
			report: api.Report{ForeignPools: []string{"gpu"}},
		},
		{
			name:   "without Rancher nothing goes",
			given:  func(s *scene) { takeOver(s, &api.Names{}) },
			report: api.Report{ForeignPools: []string{"work"}, ForeignTags: []string{"team"}},
		},
		{
			name: "a field that was managed gains nothing from it",
			given: func(s *scene) {
				s.inAzure(pool("gpu", api.ModeUser))
				s.Record.Shown = &api.Names{Pools: pools("gpu")}
			},
			report: api.Report{ForeignPools: []string{"gpu"}},
		},
	})
}

func TestOnlyAValueForASettledNullTakesOverAField(t *testing.T) {
	t.Parallel()
	s := newScene()
	equal(t, "a managed field", plan.TakesOverField(&s.Record, s.Spec), false)
	equal(t, "a first spec", plan.TakesOverField(&api.Record{}, s.Spec), false)
	s.Spec.AuthorizedIPRanges = []string{}
	equal(t, "null to empty", plan.TakesOverField(&s.Record, s.Spec), true)
}
