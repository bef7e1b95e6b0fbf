package plan_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

const (
	label = "[aks (id: c-1)]"
	small = "Standard_DS2_v2"
	large = "Standard_D8s_v5"

	notInAzure = "cluster " + label + " does not exist in Azure " +
		"(/subscriptions/sub/resourceGroups/rg/providers/Microsoft.ContainerService/managedClusters/aks), " +
		"and aksflow will not create it. Check the names and the credential, or delete the config"
)

// scene builds a planner's input. It starts as a settled cluster at 1.32.7 with
// the System pool sys and the User pool work, on a Wednesday at noon.
type scene struct{ plan.Input }

func newScene() *scene {
	s := &scene{plan.Input{
		Name: "c-1", ID: aks.ID{Subscription: "sub", Group: "rg", Name: "aks"},
		Now: time.Date(2026, time.June, 3, 12, 0, 0, 0, time.UTC), Policy: must(policy.Parse(nil, nil)),
		Readings: plan.Readings{Region: aks.Region{
			Releases: releases("1.30.6", "1.30.14", "1.31.13", "1.32.7", "1.32.9", "1.33.2", "1.33.5", "1.34.2"),
		}},
		Spec: api.Spec{
			ResourceLocation: "eastus", ResourceGroup: "rg", ClusterName: "aks", AzureCredentialSecret: "ns:cc",
			KubernetesVersion: "1.32.7", DNSPrefix: "aks", NetworkPlugin: "kubenet", Tags: map[string]string{"team": "a"},
			NodePools: []api.NodePool{pool("sys", api.ModeSystem), pool("work", api.ModeUser)},
		},
	}}
	s.Record.Cluster, s.Record.Created = s.ID.String(), true
	s.settle()
	return s
}

func pool(name, mode string) api.NodePool {
	return api.NodePool{
		Name: name, Mode: mode, Count: new(int64(2)), VMSize: small, MaxPods: new(int64(110)),
		OSDiskSizeGB: new(int64(128)), OSDiskType: "Managed",
		OSType: "Linux", OrchestratorVersion: "1.32.7",
	}
}

// releases lists, as Azure does, also the upgrades that only long-term support allows.
func releases(versions ...string) []aks.Release {
	var all []aks.Release
	for i, v := range versions {
		all = append(all, aks.Release{Version: v, Standard: true, LongTerm: true, Upgrades: versions[i+1:]})
	}
	return all
}

// settle makes Azure and the record agree with the spec, so that what follows is an edit.
func (s *scene) settle() {
	spec := aks.Normalize(s.Spec)
	s.Observed = &aks.Cluster{Spec: spec, State: aks.Succeeded}
	s.Observed.NodePools, s.Observed.ManagedIdentity = nil, new(true)
	for _, p := range spec.NodePools {
		s.inAzure(p)
	}
	s.settleSpec()
}

// settleSpec is settle for a spec that leaves Azure as it is.
func (s *scene) settleSpec() {
	s.Record.Settled, s.Record.Owned = s.Spec.DeepCopy(), plan.Listed(s.Spec)
}

// claim stores the record as a run does by the time that its steps have sent their requests.
func (s *scene) claim() plan.Plan {
	p, planned, err := plan.Make(s.Input)
	s.Record = must(planned, err)
	for _, step := range p.Steps() {
		record.Open(&s.Record, step.Opens...)
	}
	return p
}

func (s *scene) undo() { s.Spec = *s.Record.Settled.DeepCopy() }

func (s *scene) want(name string) *api.NodePool {
	return &s.Spec.NodePools[slices.IndexFunc(s.Spec.NodePools, func(p api.NodePool) bool { return p.Name == name })]
}

func (s *scene) live(name string) *aks.Pool { return s.Observed.Pool(name) }

func (s *scene) add(name, mode string) *api.NodePool {
	s.Spec.NodePools = append(s.Spec.NodePools, pool(name, mode))
	return s.want(name)
}

func (s *scene) drop(name string) {
	s.Spec.NodePools = slices.DeleteFunc(s.Spec.NodePools, func(p api.NodePool) bool { return p.Name == name })
}

func (s *scene) inAzure(p api.NodePool) *aks.Pool {
	s.vanish(p.Name)
	s.Observed.Pools = append(s.Observed.Pools, aks.Pool{NodePool: *p.DeepCopy(), State: aks.Succeeded})
	slices.SortFunc(s.Observed.Pools, func(a, b aks.Pool) int { return strings.Compare(a.Name, b.Name) })
	return s.live(p.Name)
}

// buildX adds the User pool x by an edit that has reached Azure and not yet settled.
func (s *scene) buildX() *aks.Pool {
	s.add("x", api.ModeUser)
	s.claim()
	return s.inAzure(*s.want("x"))
}

func (s *scene) vanish(name string) {
	s.Observed.Pools = slices.DeleteFunc(s.Observed.Pools, func(p aks.Pool) bool { return p.Name == name })
}

// versions sets the control plane's version and every pool's.
func (s *scene) versions(v string) {
	s.Spec.KubernetesVersion = v
	for i := range s.Spec.NodePools {
		s.Spec.NodePools[i].OrchestratorVersion = v
	}
}

// at settles the cluster at a version.
func (s *scene) at(v string) {
	s.versions(v)
	s.settle()
}

// sent leaves a write to a pool, or to the cluster for "", unfinished. One that has failed has been retried since.
func (s *scene) sent(pool string, risk api.Risk, state aks.State) {
	s.Record.Pending = append(s.Record.Pending, api.Pending{Pool: pool, Risk: risk})
	if state.Broken() {
		record.Release(&s.Record, pool)
	}
	if pool == "" {
		s.Observed.State = state
	} else {
		s.live(pool).State = state
	}
}

// fresh makes the config a new one, of a cluster that Azure lacks.
func (s *scene) fresh() { s.Record, s.Observed = api.Record{}, nil }

// importing makes the config a new one, of the cluster that Azure has.
func (s *scene) importing() { s.Record, s.Spec.Imported = api.Record{}, true }

func (s *scene) window(value string) {
	s.Policy.Window = must(policy.Parse(map[string]string{api.AnnotationWindow: value}, nil)).Window
}

// story is a scene and all that the planner must make of it.
type story struct {
	name  string
	given func(*scene)
	// stages has one entry for each stage, with its steps joined by " + ".
	stages []string
	held   []string
	// problems are those of a refusal, and blocked is the text of a failure that may pass.
	problems []string
	blocked  string
	report   api.Report
	then     func(*testing.T, plan.Plan, api.Record)
}

func tell(t *testing.T, stories []story) {
	t.Helper()
	t.Parallel()
	for _, story := range stories {
		t.Run(story.name, func(t *testing.T) {
			t.Parallel()
			s := newScene()
			story.given(s)
			before := string(must(json.Marshal(s.Input)))
			p, record, err := plan.Make(s.Input)
			equal(t, "the input", string(must(json.Marshal(s.Input))), before)

			var failed *failure.Failure
			if story.problems != nil {
				failed = &failure.Failure{Outcome: api.OutcomeRefused, Reason: strings.Join(story.problems, "; ")}
			} else if story.blocked != "" {
				failed = &failure.Failure{Outcome: api.OutcomeBlocked, Reason: story.blocked}
			}
			equal(t, "the failure", asText(failure.Of(err)), failed)
			if err != nil {
				learnt := s.Record // What was found out about each field holds all the same.
				learnt.Fields, learnt.Ours, learnt.Imported, learnt.LastWrite = record.Fields, record.Ours, record.Imported,
					record.LastWrite
				learnt.Edits = record.Edits
				equal(t, "the record after a failure", record, learnt)
			}
			var stages []string
			for _, stage := range p.Stages {
				stages = append(stages, strings.Join(describe(stage), " + "))
			}
			equal(t, "the stages", stages, story.stages)
			equal(t, "the held steps", held(p), story.held)
			story.report.Exposed = strings.HasPrefix(strings.Join(story.report.Drift, ""), "the API server is open")
			equal(t, "the report", p.Report, story.report)
			if story.then != nil {
				story.then(t, p, record)
			}
		})
	}
}

// describe shortens "update node pool [work]" to "update work", and adds what changes.
func describe(steps []plan.Step) []string {
	var all []string
	for _, step := range steps {
		text := step.Action
		if step.Pool.Name != "" {
			text = strings.NewReplacer("node pool ", "", "[", "", "]", "").Replace(text)
		}
		switch step.Kind {
		case plan.AddPool:
			if step.Pool.CopyOf == "" {
				text += " at " + step.Pool.OrchestratorVersion
			} else {
				text += " as " + step.Pool.VMSize
			}
		case plan.UpgradePool:
			text += " to " + step.Pool.OrchestratorVersion
		case plan.CreateCluster, plan.UpgradeControlPlane:
		default:
			for _, change := range step.Changes {
				text += fmt.Sprintf(" (%s)", change)
			}
		}
		all = append(all, text)
	}
	return all
}

func held(p plan.Plan) []string {
	if p.Hold == nil {
		return nil
	}
	return describe(p.Hold.Steps)
}

func drift(sentences ...string) api.Report { return api.Report{Drift: sentences} }

func owns(want api.Names) func(*testing.T, plan.Plan, api.Record) {
	return func(t *testing.T, _ plan.Plan, record api.Record) { equal(t, "the owned names", record.Owned, want) }
}

func pools(names ...string) map[string]api.PoolNames {
	all := map[string]api.PoolNames{}
	for _, name := range names {
		all[name] = api.PoolNames{}
	}
	return all
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// asText returns the failure with its remedy as part of its reason, which is how stories tell it.
func asText(f *failure.Failure) *failure.Failure {
	if f == nil {
		return nil
	}
	return &failure.Failure{Outcome: f.Outcome, Reason: f.Error()}
}
