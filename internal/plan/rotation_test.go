package plan_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
)

const (
	addStandIn = "add worktmp to stand in for work as " + large
	addAgain   = "add work as " + large
)

// rotate gives work a larger size, and carries out so many steps of its rotation.
func (s *scene) rotate(done int) {
	s.Policy.Rotate, s.want("work").VMSize = true, large
	s.claim()
	standIn := *s.want("work")
	standIn.Name = "worktmp"
	for _, step := range []func(){
		func() { s.inAzure(standIn) },
		func() { s.vanish("work") },
		func() { s.inAzure(*s.want("work")) },
		func() { s.vanish("worktmp") },
	}[:done] {
		step()
	}
}

func TestARotationReplacesAPoolByWayOfAStandIn(t *testing.T) {
	tell(t, []story{
		{
			name:  "without the policy the refusal names it",
			given: func(s *scene) { s.want("work").AvailabilityZones = []string{"1"} },
			problems: []string{
				"changing availability zones for node pool [work] in cluster " + label + " is not permitted, since Azure " +
					"cannot do it in place (availabilityZones: 1). To have the pool replaced, set the annotation " +
					"aksflow.io/rotation to allow on the config",
			},
		},
		{
			name:   "the temporary pool's name is recorded first",
			given:  func(s *scene) { s.Policy.Rotate, s.want("work").VMSize = true, large },
			stages: []string{addStandIn, "delete work", addAgain, "delete worktmp"},
			then: func(t *testing.T, _ plan.Plan, record api.Record) {
				equal(t, "the rotations", record.Rotations, []api.Rotation{{Pool: "work", Temporary: "worktmp"}})
			},
		},
		{
			name: "a foreign pool's name is not taken",
			given: func(s *scene) {
				s.inAzure(pool("worktmp", api.ModeUser))
				s.rotate(0)
			},
			stages: []string{"add workt1 to stand in for work as Standard_D8s_v5", "delete work", addAgain, "delete workt1"},
			report: api.Report{ForeignPools: []string{"worktmp"}},
		},
		{
			name: "long names that start alike get temporary pools of their own",
			given: func(s *scene) {
				s.want("sys").Name, s.want("work").Name = "productiona", "productionb"
				s.settle()
				s.Policy.Rotate, s.want("productiona").MaxPods, s.want("productionb").MaxPods = true, new(int64(50)),
					new(int64(50))
			},
			stages: []string{
				"add productiotmp to stand in for productiona as Standard_DS2_v2",
				"delete productiona",
				"add productiona as Standard_DS2_v2",
				"delete productiotmp",
				"add productiont1 to stand in for productionb as Standard_DS2_v2",
				"delete productionb",
				"add productionb as Standard_DS2_v2",
				"delete productiont1",
			},
		},
		{
			name: "a new version comes with the new nodes",
			given: func(s *scene) {
				s.versions("1.33.5")
				s.rotate(0)
			},
			stages: []string{
				"upgrade the control plane to 1.33.5", "upgrade sys to 1.33.5", addStandIn, "delete work",
				addAgain, "delete worktmp",
			},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "its version", p.Steps()[2].Pool.OrchestratorVersion, "1.33.5")
			},
		},
		{
			name: "a demoted pool is replaced only after another is promoted",
			given: func(s *scene) {
				s.Policy.Rotate, s.want("sys").VMSize, s.want("sys").Mode, s.want("work").Mode = true, large, api.ModeUser,
					api.ModeSystem
			},
			stages: []string{
				"update work (mode: User → System)",
				"add systmp to stand in for sys as Standard_D8s_v5",
				"delete sys",
				"add sys as Standard_D8s_v5",
				"delete systmp",
			},
		},
		{
			name: "drift in another fixed setting is kept by the rotation",
			given: func(s *scene) {
				s.live("work").MaxPods, s.Policy.Rotate, s.want("work").VMSize = new(int64(30)), true, large
			},
			stages: []string{addStandIn, "delete work", addAgain, "delete worktmp"},
			report: drift(`maxPods of node pool [work] is "30" in Azure and "110" in the spec`),
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "its maxPods", p.Steps()[0].Pool.MaxPods, new(int64(30)))
			},
		},
		{
			name: "the form's empty zones and a disk of 0 keep what the pool has",
			given: func(s *scene) {
				s.rotate(2)
				s.live("worktmp").AvailabilityZones, s.want("work").AvailabilityZones,
					s.want("work").OSDiskSizeGB = []string{"1"}, []string{}, new(int64(0))
			},
			stages: []string{addAgain, "delete worktmp"},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "its zones", p.Steps()[0].Pool.AvailabilityZones, []string{"1"})
				equal(t, "its disk", p.Steps()[0].Pool.OSDiskSizeGB, new(int64(128)))
			},
		},
		{
			name: "a version that new pools cannot have is refused",
			given: func(s *scene) {
				s.want("work").OrchestratorVersion = "1.31.2"
				s.settle()
				s.Policy.Rotate, s.want("work").VMSize = true, large
			},
			problems: []string{
				"node pool [work] cannot be replaced at Kubernetes 1.31.2, which Azure does not offer. " +
					"Set its orchestratorVersion to 1.32.7",
			},
		},
	})
}

func TestARotationResumesWhereItStopped(t *testing.T) {
	tell(t, []story{
		{
			name: "the temporary pool is being built",
			given: func(s *scene) {
				s.rotate(1)
				s.sent("worktmp", api.RiskRolls, "Creating")
			},
			stages: []string{addStandIn, "delete work", addAgain, "delete worktmp"},
		},
		{
			name: "the temporary pool failed",
			given: func(s *scene) {
				s.rotate(1)
				s.sent("worktmp", api.RiskRolls, aks.Failed)
			},
			stages: []string{addStandIn, "delete work", addAgain, "delete worktmp"},
		},
		{
			name:   "the temporary pool is ready",
			given:  func(s *scene) { s.rotate(1) },
			stages: []string{"delete work", addAgain, "delete worktmp"},
		},
		{
			name: "the drain failed",
			given: func(s *scene) {
				s.rotate(1)
				s.sent("work", api.RiskDeletes, aks.Failed)
			},
			stages: []string{"delete work", addAgain, "delete worktmp"},
		},
		{
			name: "the pool is being deleted",
			given: func(s *scene) {
				s.rotate(1)
				s.sent("work", api.RiskDeletes, aks.Deleting)
			},
			stages: []string{addAgain, "delete worktmp"},
		},
		{
			name: "the pool is gone, and so is the policy",
			given: func(s *scene) {
				s.rotate(2)
				s.Policy.Rotate = false
			},
			stages: []string{addAgain, "delete worktmp"},
		},
		{
			name: "the new pool failed",
			given: func(s *scene) {
				s.rotate(3)
				s.sent("work", api.RiskHarmless, aks.Failed)
			},
			stages: []string{"update work (the last operation is Failed: send it again)", "delete worktmp"},
		},
		{
			name:   "the new pool is ready",
			given:  func(s *scene) { s.rotate(3) },
			stages: []string{"delete worktmp"},
		},
		{
			name:  "it is finished",
			given: func(s *scene) { s.rotate(4) },
		},
	})
}

func TestARotationFollowsAnEditMadeHalfWay(t *testing.T) {
	tell(t, []story{
		{
			name: "undone with the temporary pool ready",
			given: func(s *scene) {
				s.rotate(1)
				s.undo()
			},
			stages: []string{"delete worktmp"},
		},
		{
			name: "undone after a failed drain, which Azure cannot take back",
			given: func(s *scene) {
				s.rotate(1)
				s.sent("work", api.RiskDeletes, aks.Failed)
				s.undo()
			},
			stages: []string{"delete work", "add work as Standard_DS2_v2", "delete worktmp"},
		},
		{
			name: "undone after a failed drain, with the temporary pool failed too",
			given: func(s *scene) {
				s.rotate(1)
				s.sent("work", api.RiskDeletes, aks.Failed)
				s.sent("worktmp", api.RiskHarmless, aks.Failed)
				s.undo()
			},
			stages: []string{ // It has the load, so it is repaired and not replaced.
				"update worktmp (the last operation is Failed: send it again)",
				"delete work",
				"add work as Standard_DS2_v2",
				"delete worktmp",
			},
		},
		{
			name: "undone with the pool gone",
			given: func(s *scene) {
				s.rotate(2)
				s.undo()
			},
			stages: []string{"add work as Standard_DS2_v2", "delete worktmp"},
		},
		{
			name: "undone at its end",
			given: func(s *scene) {
				s.rotate(4)
				s.undo()
			},
			stages: []string{
				"add worktmp to stand in for work as Standard_DS2_v2",
				"delete work", "add work as Standard_DS2_v2", "delete worktmp",
			},
		},
		{
			name: "a temporary pool of the wrong size is replaced",
			given: func(s *scene) {
				s.rotate(1)
				s.live("worktmp").VMSize = "Standard_E4s_v5"
			},
			stages: []string{"delete worktmp", addStandIn, "delete work", addAgain, "delete worktmp"},
		},
		{
			name: "unless it has the only nodes, even while the cluster keeps it busy",
			given: func(s *scene) {
				s.rotate(3)
				s.sent("work", api.RiskHarmless, aks.Failed)
				s.live("worktmp").State = "Updating"
				s.undo()
			},
			stages: []string{"delete work", "add work as Standard_DS2_v2", "delete worktmp"},
		},
		{
			name: "a new pool that failed is repaired before the temporary one goes, also if the edit demotes it",
			given: func(s *scene) {
				s.want("work").Mode = api.ModeSystem
				s.settle()
				s.rotate(3)
				s.sent("work", api.RiskHarmless, aks.Failed)
				s.want("work").Mode = api.ModeUser
			},
			stages: []string{
				"update work (mode: System → User) (the last operation is Failed: send it again)", "delete worktmp",
			},
		},
		{
			name: "a temporary pool that has only failed along with the cluster's upgrade keeps the load",
			given: func(s *scene) {
				s.rotate(1)
				s.sent("work", api.RiskDeletes, aks.Failed)
				s.sent("", api.RiskRolls, aks.Failed)
				s.live("worktmp").State = aks.Failed
			},
			stages: []string{
				"repeat its failed operation (the last operation is Failed: upgrade again)",
				"delete work", addAgain, "delete worktmp",
			},
			report: drift("node pool [worktmp] is Failed after an operation that aksflow did not start; a retry or an edit " +
				"of the pool sends it again"),
		},
		{
			name: "a temporary pool whose deletion failed is not used again",
			given: func(s *scene) {
				s.rotate(1)
				s.sent("worktmp", api.RiskDeletes, aks.Failed)
			},
			stages: []string{"delete worktmp", addStandIn, "delete work", addAgain, "delete worktmp"},
		},
		{
			name: "the temporary pool grows with the pool",
			given: func(s *scene) {
				s.rotate(1)
				s.want("work").Count = new(int64(5))
			},
			stages: []string{
				"update work (count: 2 → 5) + update worktmp (count: 2 → 5)", "delete work", addAgain, "delete worktmp",
			},
		},
		{
			name: "the temporary pool is promoted with the pool",
			given: func(s *scene) {
				s.rotate(1)
				s.want("work").Mode, s.want("sys").Mode = api.ModeSystem, api.ModeUser
			},
			stages: []string{
				"update work (mode: User → System) + update worktmp (mode: User → System)",
				"delete work",
				addAgain,
				"delete worktmp",
				"update sys (mode: System → User)",
			},
		},
		{
			name: "a dropped label does not come back by way of the temporary pool",
			given: func(s *scene) {
				s.want("work").NodeLabels = map[string]string{"k": "v"}
				s.settle()
				s.rotate(1)
				s.want("work").NodeLabels, s.live("work").NodeLabels = nil, nil
				s.claim()
			},
			stages: []string{`update worktmp (nodeLabels[k]: "v" → none)`, "delete work", addAgain, "delete worktmp"},
		},
		{
			name: "the temporary pool is kept within skew",
			given: func(s *scene) {
				s.at("1.30.6")
				s.rotate(2)
				s.versions("1.34.2")
				s.Policy.ParallelUpgrades, s.Observed.LongTermSupport = true, true
			},
			stages: []string{
				"upgrade the control plane to 1.33.5",
				"upgrade sys to 1.33.5 + upgrade worktmp to 1.33.5",
				"upgrade the control plane to 1.34.2",
				"upgrade sys to 1.34.2",
				addAgain,
				"delete worktmp",
			},
		},
		{
			name: "the pool is dropped",
			given: func(s *scene) {
				s.rotate(1)
				s.drop("work")
			},
			stages: []string{"delete work + delete worktmp"},
		},
		{
			name: "the pools become unmanaged",
			given: func(s *scene) {
				s.rotate(2)
				s.Spec.NodePools = nil
			},
			stages: []string{addAgain, "delete worktmp"},
		},
	})
}
