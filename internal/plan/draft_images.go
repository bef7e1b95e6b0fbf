package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// planImages adds a step for each pool that is to get the latest node image, listed or not,
// if it lacks that image and does not get it otherwise.
func (d *draft) planImages() {
	d.Record.Imaging.Owed = collect.Filter(d.Record.Imaging.Owed, func(pool string) bool { return d.source(pool) != nil })
	for _, pool := range d.Observed.Pools {
		newNodes := func(s *Step) bool {
			return s.Pool.Name == pool.Name && (s.Kind != UpdatePool || s.Pool.Settings.Text("osSKU") != "")
		}
		rollsBack := func(r policy.Rollback) bool { return r.Pool == pool.Name }
		switch {
		case !record.WantsImage(&d.Record, pool.Name):
		case slices.ContainsFunc(d.openRollbacks, rollsBack):
			record.WithdrawImage(&d.Record, pool.Name) // The old image may be what the rollback was for.
			d.warn("node pool [" + pool.Name + "] is being rolled back, so it does not get the latest node image")
		case d.deletionBegan(&pool), slices.ContainsFunc(d.steps, newNodes), d.at.together && !pool.Spot:
		default:
			d.planImage(&pool)
		}
		d.holdUntried(&pool)
	}
}

// holdUntried is for a request whose steps have waited, such as for a window, while Azure has released another image.
func (d *draft) holdUntried(pool *aks.Pool) {
	if d.Record.Imaging.Tried == nil || !record.WantsImage(&d.Record, pool.Name) || pool.State.Busy() {
		return
	}
	for _, step := range d.steps {
		// Whatever replaces nodes may bring the latest image, also an upgrade that is only sent again.
		replaces := step.Risk == api.RiskRolls && (step.Pool.Name == pool.Name || step.Kind == ReconcileCluster)
		if !replaces && !step.Cluster.WithPools {
			continue
		}
		latest := d.azure.ReadLatestImage(pool.Name)
		if latest != "" && !collect.ContainsFold(d.Record.Imaging.Tried, latest) {
			step.needsPerson = cmp.Or(step.needsPerson, "no earlier stage of its rollout runs the node image "+latest)
		}
	}
}

func (d *draft) planImage(pool *aks.Pool) {
	// If Azure does not tell the latest, it gets to judge.
	switch latest := d.azure.ReadLatestImage(pool.Name); {
	case latest != "" && strings.EqualFold(latest, pool.NodeImage):
		if pool.State == aks.Succeeded {
			record.ForgetOwedImage(&d.Record, pool.Name)
		}
	case pool.Stopped && !d.Observed.Stopped:
		record.OweImage(&d.Record, pool.Name)
		d.warn("node pool [" + pool.Name + "] is stopped, so it gets the latest node image when it runs again")
	case pool.State.Broken() && !d.pending(pool.Name):
		record.OweImage(&d.Record, pool.Name)
		d.warn("node pool [" + pool.Name + "] has failed, so it gets the latest node image when it is repaired")
	default:
		edit := aks.PoolEdit{NodePool: api.NodePool{Name: pool.Name}, NodeImage: latest}
		d.add(upgrading, poolStep(UpgradeNodeImage, "upgrade the node image of", api.RiskRolls, edit,
			changed(ImageName, pool.NodeImage, cmp.Or(latest, "the latest"))))
	}
}
