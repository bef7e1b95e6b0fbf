package steps_test

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// managed is a cluster with a spec and a record. It takes an edit through the
// planner, the client and the emulator as a run does, one step at a time.
type managed struct {
	*cloud
	spec        api.Spec
	annotations map[string]string
	record      api.Record
	// checked counts the writes that the test has seen.
	checked int
}

func manage(c *cloud, spec api.Spec) *managed {
	return &managed{cloud: c, spec: spec, annotations: map[string]string{}}
}

// withImport runs a test on the two pools with a merge patch over them, imported and fully listed.
func withImport(t *testing.T, patch string, test func(*testing.T, *managed)) {
	t.Helper()
	inCloud(t, func(t *testing.T, c *cloud) {
		check(c.SeedCluster(group, name, merged(twoPools, strings.ReplaceAll(patch, "{subscription}", c.ID))))
		m := manage(c, api.Spec{
			Imported: true, ResourceLocation: "eastus", ResourceGroup: group, ClusterName: name,
			Tags: map[string]string{"team": "a"},
		})
		m.refresh()
		m.settles()
		test(t, m)
	})
}

// refresh copies Azure's pools into the spec, as Rancher's refresher does.
func (m *managed) refresh() {
	m.spec.NodePools = nil
	for _, pool := range must(m.client.Observe(m.t.Context(), m.id)).Pools {
		m.spec.NodePools = append(m.spec.NodePools, pool.NodePool)
	}
}

func (m *managed) want(pool string) *api.NodePool {
	return &m.spec.NodePools[slices.Index(names(m.spec), pool)]
}

func (m *managed) retry() { m.annotations[api.AnnotationRetry] += "x" }

// run returns nil once the spec has settled.
func (m *managed) run() error {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), 3*time.Hour)
	defer cancel()
	for range 5 {
		result, err := inputs.Make(ctx, m.client, plan.Input{
			Name: name, Spec: m.spec, Record: m.record, Policy: must(policy.Parse(m.annotations, nil)), ID: m.id,
			Observed: must(m.client.Observe(ctx, m.id)),
		}, nil)
		if err != nil {
			return err
		}
		m.record = result.Record
		if result.Empty() {
			record.Settle(&m.record, *m.spec.DeepCopy(), plan.Listed(m.spec), m.annotations[api.AnnotationRetry])
			return nil
		}
		if hold := result.Hold; len(result.Stages) == 0 {
			return &failure.Failure{
				Outcome: cmp.Or(hold.Outcome, api.OutcomeWaiting),
				Reason:  cmp.Or(hold.Failure, hold.Progress(name).Message(name)),
			}
		}
		for _, step := range result.Steps() {
			w := &witness{spec: m.spec, record: m.record}
			err := m.carryOut(ctx, &step, w)
			m.record = w.record
			if err != nil {
				return err
			}
		}
	}
	m.t.Fatalf("the plans do not end; the writes are %q", m.writes())
	return nil
}

// settles runs, and checks the writes that it takes.
func (m *managed) settles(writes ...string) {
	m.t.Helper()
	succeeds(m.t, m.run())
	m.wrote(writes...)
}

// wrote checks the writes since the last check.
func (m *managed) wrote(writes ...string) {
	m.t.Helper()
	equal(m.t, m.writes()[m.checked:], writes)
	m.checked += len(writes)
}

// drifts checks that the last plan left one thing alone for each fragment, and nothing else.
func (m *managed) drifts(fragments ...string) {
	m.t.Helper()
	if drift := m.record.Report.Drift; !slices.EqualFunc(drift, fragments, strings.Contains) {
		m.t.Fatalf("the drift is %q, want %q", drift, fragments)
	}
}

// inPortal makes an outside change, and lets its operation end.
func (m *managed) inPortal(method, below, body string) {
	m.t.Helper()
	m.outside(method, below, body)
	pass(2 * time.Minute)
}
