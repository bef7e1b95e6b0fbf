package web

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/status"
)

const (
	pageSize = 100
	// maxEnvironments bounds the picture, for a label that has a value for each cluster.
	maxEnvironments = 12
	// versionColors is how many the style sheet has.
	versionColors = 6
)

type fleetPage struct {
	Filter            filter
	Total, Matching   int
	Tiles             []tile
	Environments      []environment
	Versions, Regions []string
	// Rollouts are those that have not ended.
	Rollouts []*v1alpha1.Rollout
	Rows     []row
	// Oldest is the reading of Azure that is most out of date, and Unread counts the clusters whose reading is stale.
	Oldest *status.Reading
	Unread int
	paging
}

// paging is the part of a list that one page shows.
type paging struct {
	// First and Last count the rows from one. Previous and Next are pages, or "".
	First, Last    int
	Previous, Next string
}

func pagingOf(rows, page int) paging {
	pages := (rows + pageSize - 1) / pageSize
	page = max(min(page, pages), 1)
	p := paging{First: (page-1)*pageSize + 1, Last: min(page*pageSize, rows)}
	if page > 1 {
		p.Previous = strconv.Itoa(page - 1)
	}
	if page < pages {
		p.Next = strconv.Itoa(page + 1)
	}
	return p
}

type tile struct {
	Group status.Group
	Count int
}

type row struct {
	*fleet.Entry
	Environment, Version, Region string
}

// environment is one bar of the picture.
type environment struct {
	Name, Selector string
	Shares         []share
}

// share is the clusters whose oldest part is at one minor version. Start and Width are percentages.
type share struct {
	Version      string
	Count, Color int
	Start, Width float64
}

func (s *site) showFleet(r *http.Request) (view, error) {
	all := s.live.Clusters()
	p := &fleetPage{Filter: filterOf(r.URL.Query()), Total: len(all)}
	p.Rollouts = slices.DeleteFunc(s.live.Rollouts(), func(r *v1alpha1.Rollout) bool { return r.Status.Phase.Ended() })
	p.offerChoices(all)
	readings := s.fleet.Configs.Readings(r.Context(), s.live.Namespace)
	p.noteReadings(all, readings)
	if why := s.live.Freshness().NoLabels; why != "" && p.Filter.Labels != "" {
		p.Filter.selector, p.Filter.Mistake = labels.Nothing(), "The labels choose nothing, because "+why
	}

	all = collect.Filter(all, p.Filter.matches)
	for _, group := range status.Groups {
		p.Tiles = append(p.Tiles, tile{Group: group})
	}
	for _, e := range all {
		p.Tiles[e.Urgency()].Count++
	}
	all = collect.Filter(all, p.Filter.matchesState)
	p.drawVersions(all)
	p.fillRows(all, readings)
	return view{template: "fleet", Title: "Clusters", Section: "clusters", Content: p, Live: true}, nil
}

func (p *fleetPage) noteReadings(all []*fleet.Entry, readings configs.FleetReadings) {
	for _, e := range all {
		reading := readings.Of(e.Config)
		if reading.Stale() {
			p.Unread++
		}
		p.Oldest = status.Older(p.Oldest, reading)
	}
}

// offerChoices keeps what the address names, even if no cluster has it.
func (p *fleetPage) offerChoices(all []*fleet.Entry) {
	versions, regions := sets.New(p.Filter.Version), sets.New(p.Filter.Region)
	for _, e := range all {
		versions.Insert(collect.Map(versionsOf(e), minorOf)...)
		regions.Insert(regionOf(e))
	}
	p.Regions = sets.List(regions.Delete(""))
	p.Versions = slices.SortedFunc(maps.Keys(versions.Delete("")), aks.OrderVersions)
}

func (p *fleetPage) drawVersions(clusters []*fleet.Entry) {
	counts, totals := map[[2]string]int{}, map[string]int{}
	for _, e := range clusters {
		counts[[2]string{e.Labels[p.Filter.By], minorOf(versionsOf(e)[0])}]++
		totals[e.Labels[p.Filter.By]]++
	}
	names := slices.SortedFunc(maps.Keys(totals), func(a, b string) int {
		return cmp.Or(totals[b]-totals[a], cmp.Compare(a, b))
	})
	for _, name := range slices.Sorted(slices.Values(names[:min(len(names), maxEnvironments)])) {
		bar, start := environment{Name: name, Selector: p.Filter.By + "=" + name}, 0.0
		if name == "" {
			bar.Name, bar.Selector = "no "+p.Filter.By, "!"+p.Filter.By
		}
		for i, version := range p.Versions {
			if n := counts[[2]string{name, version}]; n > 0 {
				width := 100 * float64(n) / float64(totals[name])
				bar.Shares = append(bar.Shares, share{version, n, i % versionColors, start, width})
				start += width
			}
		}
		p.Environments = append(p.Environments, bar)
	}
}

func (p *fleetPage) fillRows(clusters []*fleet.Entry, readings configs.FleetReadings) {
	exposedFirst := map[bool]int{true: -1}
	slices.SortFunc(clusters, func(a, b *fleet.Entry) int {
		return cmp.Or(a.Urgency()-b.Urgency(), exposedFirst[a.Exposed]-exposedFirst[b.Exposed],
			cmp.Compare(a.ClusterName, b.ClusterName),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	p.Matching, p.paging = len(clusters), pagingOf(len(clusters), p.Filter.Page)
	for _, shared := range clusters[p.First-1 : p.Last] {
		e := new(*shared)
		e.Reading = readings.Of(e.Config)
		p.Rows = append(p.Rows, row{e, e.Labels[p.Filter.By], cmp.Or(e.Versions(), unknown), regionOf(e)})
	}
}
