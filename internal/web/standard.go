package web

import (
	"net/http"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/standard"
	"github.com/aksflow/aksflow/internal/status"
)

type standardPage struct {
	*v1alpha1.Standard
	// Require is the Standard's, as YAML.
	Require string
	Filter  filter
	Tiles   []standingTile
	Rows    []standard.Row
	paging
	Reading *status.Reading
}

type standingTile struct {
	State v1alpha1.Standing
	Count int
}

func (s *site) showStandards(*http.Request) (view, error) {
	return view{
		template: "standards", Title: "Standards", Section: "standards", Content: s.live.Standards(),
		Live: true,
	}, nil
}

func (s *site) showStandard(r *http.Request) (view, error) {
	found := collect.Find(s.live.Standards(),
		func(of *v1alpha1.Standard) bool { return client.ObjectKeyFromObject(of) == keyOf(r) })
	if found == nil {
		return view{}, notFound("There is no Standard " + keyOf(r).String() + ".")
	}
	p := &standardPage{Standard: *found, Filter: filterOf(r.URL.Query())}
	require, _ := yaml.Marshal(p.Spec.Require) // It has just been decoded.
	p.Require = string(require)
	clusters := s.live.Clusters()
	p.Reading = fleet.OldestReading(p.Standard, clusters, s.fleet.Configs.Readings(r.Context(), p.Namespace))
	rows := fleet.RowsOf(p.Standard, clusters)
	for _, state := range standard.Standings {
		in := collect.Filter(rows, func(row standard.Row) bool { return row.State == state })
		if in != nil || state == v1alpha1.Met || state == v1alpha1.Unmet {
			p.Tiles = append(p.Tiles, standingTile{state, len(in)})
		}
		if p.Filter.State == "" || p.Filter.State == string(state) {
			p.Rows = append(p.Rows, in...)
		}
	}
	p.paging = pagingOf(len(p.Rows), p.Filter.Page)
	p.Rows = p.Rows[p.First-1 : p.Last]
	return view{template: "standard", Title: "Standard " + p.Name, Section: "standards", Content: p, Live: true}, nil
}

// standingOf is the one word for a whole Standard.
func standingOf(s *v1alpha1.Standard) string {
	switch {
	case !standard.Judged(s):
		return "not judged"
	case meta.IsStatusConditionTrue(s.Status.Conditions, api.ConditionStalled):
		return "needs a person"
	case s.Status.Unmet > 0:
		return string(v1alpha1.Unmet)
	case s.Status.Unknown > 0:
		return string(v1alpha1.Unknown)
	}
	return string(v1alpha1.Met)
}
