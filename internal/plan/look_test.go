package plan_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/plan"
)

func TestALookTellsOthersChangesFromOurs(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		change func(*scene)
		// concerns has a star after each that may be fixed without a person.
		concerns, changes []string
	}{
		"nothing": {change: func(*scene) {}},
		"a count": {
			change: func(s *scene) { s.live("work").Count = new(int64(9)) }, concerns: []string{"nodePools.work.count*"},
		},
		"a count that is still changing": {
			change: func(s *scene) { s.live("work").Count, s.live("work").State = new(int64(9)), aks.Upgrading },
		},
		"a count that has failed": {
			change:   func(s *scene) { s.live("work").Count, s.live("work").State = new(int64(9)), aks.Failed },
			concerns: []string{"nodePools.work.count", "nodePools.work.provisioningState"},
		},
		"our own failed write": {change: func(s *scene) { s.sent("work", api.RiskRolls, aks.Failed) }},
		"a size": {
			change:   func(s *scene) { s.live("work").VMSize = "Standard_E8s_v5" },
			concerns: []string{"nodePools.work.vmSize"}, changes: []string{"nodePools.work.vmSize"},
		},
		"a version": {
			change:   func(s *scene) { s.Observed.KubernetesVersion = "1.32.9" },
			concerns: []string{"kubernetesVersion"}, changes: []string{"kubernetesVersion"},
		},
		"a foreign pool": {
			change: func(s *scene) { s.inAzure(pool("gpu", api.ModeUser)) }, changes: []string{"nodePools.gpu"},
		},
		"ranges that no spec lists": {
			change: func(s *scene) { s.Record.Seen.Restricted = true }, concerns: []string{"authorizedIpRanges"},
		},
		"a deleted pool": {
			change: func(s *scene) { s.vanish("work") }, concerns: []string{"nodePools.work"},
			changes: []string{"nodePools.work"},
		},
		"a stop": {change: func(s *scene) { s.Observed.Stopped = true }, concerns: []string{"powerState"}},
		"a rebuild": {
			change: func(s *scene) { s.Record.ClusterUID, s.Observed.UID = "old", "new" }, concerns: []string{"cluster"},
		},
	} {
		s := newScene()
		s.Record.Seen = s.Observed.Seen()
		test.change(s)
		sight := plan.Look(s.Input, s.Readings)
		equal(t, name+": the concerns", collect.Map(sight.Concerns, func(c plan.Concern) string {
			return c.Field + map[bool]string{true: "*"}[c.Fixable]
		}), test.concerns)
		equal(t, name+": the changes", collect.Map(sight.Changes, func(c api.Change) string { return c.Field }),
			test.changes)
	}
}
