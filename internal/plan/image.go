package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// planImages returns a step for each pool that the request is for, listed or not, that lacks the
// latest node image and does not get it otherwise.
func (p *planner) planImages(s *poolStages, at versions) (steps []Step) {
	if !p.Record.Imaging.Open {
		return nil
	}
	others := slices.Concat(slices.Concat(p.stages...), s.back, s.clear, s.upgrade, s.rotate, s.shrink)
	for _, pool := range p.Observed.Pools {
		newNodes := func(s Step) bool {
			return s.Pool.Name == pool.Name && (s.Kind != UpdatePool || s.Pool.Settings.Text("osSKU") != "")
		}
		_, ours := p.pending(pool.Name)
		switch {
		case p.Record.Imaging.Only != nil && !slices.Contains(p.Record.Imaging.Only, pool.Name):
		case slices.Contains(p.Record.Imaging.Done, pool.Name), p.condemned(&pool), slices.ContainsFunc(others, newNodes),
			at.together && !pool.Spot:
		case slices.ContainsFunc(p.Policy.Rollbacks, func(r policy.Rollback) bool {
			return r.Pool == pool.Name && !slices.Contains(p.rolledBackBefore, r.String())
		}):
			record.Imaged(&p.record, pool.Name) // The old image may be what the rollback was for.
		case pool.Stopped && !p.Observed.Stopped:
			p.drift("node pool [%s] is stopped, so it keeps its node image. Ask for the latest again once it runs", pool.Name)
		case pool.State.Broken() && !ours:
			p.drift("node pool [%s] is %s, so it keeps its node image", pool.Name, pool.State)
		default:
			p.need.Images = append(p.need.Images, pool.Name)
			// If Azure does not tell the latest, it gets to judge.
			if latest := p.LatestImages[pool.Name]; latest == "" || !strings.EqualFold(latest, pool.NodeImage) {
				edit := aks.PoolEdit{NodePool: api.NodePool{Name: pool.Name}, NodeImage: latest}
				steps = append(steps, poolStep(UpgradeNodeImage, "upgrade the node image of", api.RiskRolls, edit,
					[]api.Change{changed("nodeImageVersion", pool.NodeImage, cmp.Or(latest, "the latest"))}))
			}
		}
	}
	return steps
}

// imageDate matches the end of an image's name: 202511.07.0 or 2020.06.10 for Linux, and 20348.2700.240911 for Windows.
var imageDate = regexp.MustCompile(`-20(\d\d)\.?(\d\d)\.(\d\d)(?:\.\d+)?$|-\d{5}\.\d+\.(\d{6})$`)

// ImageDate returns the day on which a node image was built, or zero if its name does not tell.
func ImageDate(image string) time.Time {
	parts := imageDate.FindStringSubmatch(image)
	if parts == nil {
		return time.Time{}
	}
	date, _ := time.Parse("060102", strings.Join(parts[1:], "")) // Zero if the digits are no date.
	return date
}
