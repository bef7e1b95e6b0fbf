package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/history"
	"github.com/aksflow/aksflow/internal/status"
)

const (
	pastRuns = 10
	// azurePatience is how long a person looks at an empty page, if this machine has no route to Azure.
	azurePatience = 15 * time.Second
)

type clusterPage struct {
	fleet.Details
	Spec   api.Spec
	Labels labels.Set
	// Missing names the pools that the spec lists and Azure was not seen to have.
	Missing []string
	Buttons []button
}

// withCluster gives a handler the cluster that the address names.
func (s *site) withCluster(handle func(*http.Request, *fleet.Entry) (view, error)) handler {
	return func(r *http.Request) (view, error) {
		if e := s.live.Cluster(keyOf(r)); e != nil {
			return handle(r, e)
		}
		return view{}, notFound("There is no config " + keyOf(r).String() +
			". If it has been deleted, aksflow history still has its runs.")
	}
}

func (s *site) showCluster(r *http.Request, e *fleet.Entry) (view, error) {
	p := &clusterPage{
		Details: fleet.DetailsOf(e.Config), Spec: e.Config.Spec, Labels: e.Labels,
		Buttons: s.clusterButtons(r.Context(), e),
	}
	p.Reading = s.fleet.Configs.Readings(r.Context(), e.Namespace).Of(e.Config)
	p.Misses = fleet.MissesOf(e.Config, s.live.Standards())
	for _, pool := range p.Spec.NodePools {
		if !slices.ContainsFunc(p.Pools, func(seen status.Pool) bool { return seen.Name == pool.Name }) {
			p.Missing = append(p.Missing, pool.Name)
		}
	}
	return view{template: "cluster", Title: e.Title(), Section: "clusters", Content: p, Live: true, Scope: keyOf(r)}, nil
}

type runsPage struct {
	status.Names
	Last     *history.Run
	Timeline []span
	Past     []*history.Run
	// Trouble says why Temporal has told nothing.
	Trouble string
}

// span is a step on the run's time line. Start and Width are percentages.
type span struct {
	*status.Step
	Start, Width float64
}

// showRuns is a page of its own, which the cluster's takes in later, so that Temporal cannot hold that up.
func (s *site) showRuns(r *http.Request, e *fleet.Entry) (view, error) {
	p := &runsPage{Names: e.Names}
	if err := p.read(r.Context(), s.fleet.Temporal, e); err != nil {
		p.Trouble = err.Error()
	}
	return view{template: "runs", Title: "Runs of " + e.Title(), Section: "clusters", Content: p}, nil
}

func (p *runsPage) read(ctx context.Context, temporal history.Temporal, e *fleet.Entry) error {
	runs, err := temporal.Dial(ctx)
	if err != nil {
		return err
	}
	defer runs.Close()
	if c, err := configs.Open(e.Config); err == nil { // The cluster's page says what is wrong with a record.
		p.Last, err = runs.Last(ctx, c)
		if err != nil {
			return err
		}
	}
	p.Past, err = runs.List(ctx, []status.Names{e.Names}, history.Period{Limit: pastRuns})
	if p.Last != nil {
		p.Timeline = timeline(p.Last, time.Now())
		p.Past = slices.DeleteFunc(p.Past, func(run *history.Run) bool { return run.ID == p.Last.ID })
	}
	return err
}

func timeline(run *history.Run, now time.Time) (spans []span) {
	const thinnest = 1.0
	end := cmp.Or(run.Ended, now)
	at := func(t time.Time) float64 {
		return min(max(100*t.Sub(run.Started).Seconds()/max(end.Sub(run.Started).Seconds(), 0.001), 0), 100)
	}
	for i := range run.Steps {
		s := span{Step: &run.Steps[i]}
		if !s.Started.IsZero() {
			s.Start = min(at(s.Started), 100-thinnest)
			s.Width = max(at(cmp.Or(s.Ended, end))-s.Start, thinnest)
		}
		spans = append(spans, s)
	}
	return spans
}

// showPlan asks Azure, and so is never loaded again by itself.
func (s *site) showPlan(r *http.Request, e *fleet.Entry) (view, error) {
	ctx, cancel := context.WithTimeout(r.Context(), azurePatience)
	defer cancel()
	return view{
		template: "plan", Title: "Plan for " + e.Title(), Section: "clusters",
		Content: new(s.fleet.Preview(ctx, edit.Subject{Config: e.Config})),
	}, nil
}
