package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// These bound what is drawn of one stage, and how many clusters are named that are in none.
const (
	maxCells   = 2000
	maxLeftOut = 50
)

type rolloutPage struct {
	*v1alpha1.Rollout
	// Change is the rollout's, as YAML.
	Change  string
	Stages  []stageCard
	Buttons []button
	// Members are those that are awaited, updating, failed, partial or skipped.
	Members []memberRow
	// Novelties says which stages run what was not tried.
	Novelties []string
	// LeftOut names the clusters that match the selector and are no members, as a sentence.
	LeftOut string
}

type stageCard struct {
	Name, State          string
	Done, Size, Parallel int
	Cells                []cell
	Hidden               int
	// Before and After are the gates on each side of it.
	Before, After []gate
}

// cell is one member.
type cell struct{ Name, Title, State string }

func cellOf(m v1alpha1.Member) cell { return cell{m.Name, rollout.Title(&m), rollout.StateOf(&m)} }

type gate struct{ Name, State, Detail string }

type memberRow struct {
	cell
	Stage, Reason string
	Buttons       []button
}

func (s *site) showRollouts(*http.Request) (view, error) {
	return view{template: "rollouts", Title: "Rollouts", Section: "rollouts", Content: s.live.Rollouts(), Live: true}, nil
}

// withRollout gives a handler the rollout that the address names.
func (s *site) withRollout(handle func(*http.Request, *v1alpha1.Rollout) (view, error)) handler {
	return func(req *http.Request) (view, error) {
		if r := s.live.Rollout(keyOf(req)); r != nil {
			return handle(req, r)
		}
		if why := s.live.Freshness().NoRollouts; why != "" {
			return view{}, notFound("Rollouts cannot be followed: " + why)
		}
		return view{}, notFound("There is no rollout " + keyOf(req).String() + ".")
	}
}

func (s *site) showRollout(req *http.Request, r *v1alpha1.Rollout) (view, error) {
	p := &rolloutPage{
		Rollout: r, Buttons: s.rolloutButtons(req.Context(), r), Novelties: rollout.Novelties(r), LeftOut: s.leftOut(r),
	}
	if r.Spec.Change != nil {
		change, _ := yaml.Marshal(r.Spec.Change) // It has just been decoded.
		p.Change = string(change)
	}
	for i := range r.Spec.Stages {
		p.Stages = append(p.Stages, s.stageCard(r, &r.Spec.Stages[i]))
	}
	for i := range r.Status.Stages {
		for _, m := range slices.Concat(r.Status.Stages[i].Members, r.Status.Stages[i].PartialAs) {
			p.Members = append(p.Members, memberRow{
				cellOf(m), r.Status.Stages[i].Name, m.Reason,
				s.memberButtons(req.Context(), r, &m),
			})
		}
		for _, m := range r.Status.Stages[i].SkippedAs {
			skipped := cell{m.Name, rollout.Title(&m), "skipped"}
			p.Members = append(p.Members, memberRow{cell: skipped, Stage: r.Status.Stages[i].Name, Reason: m.Reason})
		}
	}
	slices.SortStableFunc(p.Members, func(a, b memberRow) int {
		return cmp.Compare(min(len(b.Reason), 1), min(len(a.Reason), 1))
	})
	return view{template: "rollout", Title: "Rollout " + r.Name, Section: "rollouts", Content: p, Live: true}, nil
}

func (s *site) leftOut(r *v1alpha1.Rollout) string {
	if r.Status.Started == nil || r.Spec.Change == nil {
		return ""
	}
	var clusters []rollout.Cluster
	for _, e := range s.live.Clusters() {
		if e.Namespace == r.Namespace {
			clusters = append(clusters, rollout.Cluster{Name: e.Name, Labels: e.Labels})
		}
	}
	titles := collect.Map(rollout.Outsiders(r, clusters), func(name string) string { return s.titleOf(r, name) })
	return text.List(collect.Union(titles), maxLeftOut)
}

func (s *site) titleOf(r *v1alpha1.Rollout, member string) string {
	if e := s.live.Cluster(client.ObjectKey{Namespace: r.Namespace, Name: member}); e != nil {
		return e.Title()
	}
	return member
}

func (s *site) stageCard(r *v1alpha1.Rollout, spec *v1alpha1.Stage) stageCard {
	stage := rollout.StageNamed(r, spec.Name) // One that waits to start has no members yet.
	card := stageCard{Name: spec.Name, State: "not begun", Done: len(stage.Done), Size: rollout.Size(stage)}
	card.Parallel = rollout.MaxParallel(spec, card.Size)
	if stage.Passed != nil {
		card.State = "passed"
	} else if stage.Began != nil {
		card.State = string(r.Status.Phase)
	}
	// Those that need a look come first, so that they are never among the hidden.
	card.Cells = collect.Map(stage.Members, cellOf)
	add := func(state string, names []string) {
		for _, name := range names[:min(len(names), maxCells-len(card.Cells))] {
			card.Cells = append(card.Cells, cell{name, s.titleOf(r, name), state})
		}
	}
	add("partial", stage.Partial)
	add("skipped", stage.Skipped)
	add("done", stage.Done)
	add("pending", stage.Pending)
	card.Hidden = card.Size - len(card.Cells)
	// A cell keeps its place as its state changes.
	slices.SortFunc(card.Cells, func(a, b cell) int { return cmp.Compare(a.Name, b.Name) })
	card.Before, card.After = gatesOf(r, spec, stage)
	return card
}

func gatesOf(r *v1alpha1.Rollout, spec *v1alpha1.Stage, stage *v1alpha1.StageStatus) (before, after []gate) {
	switch lacks := rollout.LacksApproval(r, spec); {
	case lacks && stage.Question != nil:
		before = []gate{{"Approval", string(status.GroupApproval), "needed because " + stage.Question.Why}}
	case lacks:
		before = []gate{{"Approval", string(status.GroupApproval), "not given yet"}}
	case spec.Approval || stage.Accepted != nil:
		before = []gate{{"Approval", "passed", strings.TrimSpace("given " + rollout.Credit(stage.Approval))}}
	}

	state, detail := "pending", ""
	if stage.Passed != nil {
		state, detail = "passed", "passed"
	} else if stage.HealthySince != nil && !r.Status.Phase.Ended() {
		state, detail = "waiting", "healthy so far"
	}
	if spec.HealthQuery != "" {
		after = append(after, gate{"Health query " + spec.HealthQuery, state, detail})
	}
	if spec.Soak == nil {
		return before, after
	} else if stage.Passed != nil && rollout.Soak(r, spec) == 0 {
		detail = "not needed"
	}
	if state == "waiting" {
		switch end := rollout.SoakEnd(r); {
		case rollout.SoakPause(r) != nil:
			detail = "not counting now"
		case time.Until(end) > 0:
			detail = text.Elapsed(time.Now(), end) + " left"
		default:
			state, detail = "passed", "passed"
		}
	}
	return before, append(after, gate{"Soak of " + duration.HumanDuration(spec.Soak.Duration), state, detail})
}
