package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// planImages adds a step for each pool that the request is for, listed or not, that lacks the
// latest node image and does not get it otherwise.
func (d *draft) planImages() {
	if !d.Record.Imaging.Open {
		return
	}
	for _, pool := range d.Observed.Pools {
		newNodes := func(s *Step) bool {
			return s.Pool.Name == pool.Name && (s.Kind != UpdatePool || s.Pool.Settings.Text("osSKU") != "")
		}
		switch {
		case d.Record.Imaging.Only != nil && !slices.Contains(d.Record.Imaging.Only, pool.Name):
		case slices.Contains(d.Record.Imaging.Done, pool.Name), d.deletionBegan(&pool),
			slices.ContainsFunc(d.steps, newNodes), d.at.together && !pool.Spot:
		case slices.ContainsFunc(d.Policy.Rollbacks, func(r policy.Rollback) bool {
			return r.Pool == pool.Name && !slices.Contains(d.rolledBackBefore, r.String())
		}):
			record.NoteImageDone(&d.Record, pool.Name) // The old image may be what the rollback was for.
		case pool.Stopped && !d.Observed.Stopped:
			d.drift("node pool [%s] is stopped, so it keeps its node image. Ask for the latest again once it runs", pool.Name)
		case pool.State.Broken() && !d.pending(pool.Name):
			d.drift("node pool [%s] is %s, so it keeps its node image", pool.Name, pool.State)
		default:
			// If Azure does not tell the latest, it gets to judge.
			if latest := d.azure.ReadLatestImage(pool.Name); latest == "" || !strings.EqualFold(latest, pool.NodeImage) {
				edit := aks.PoolEdit{NodePool: api.NodePool{Name: pool.Name}, NodeImage: latest}
				d.add(upgrading, poolStep(UpgradeNodeImage, "upgrade the node image of", api.RiskRolls, edit,
					changed("nodeImageVersion", pool.NodeImage, cmp.Or(latest, "the latest"))))
			}
		}
	}
}
