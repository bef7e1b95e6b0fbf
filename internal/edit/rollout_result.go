package edit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/status"
)

// Lacks says what of a rollout's change the member does not have, although its edit has settled.
func (m Member) Lacks(r *v1alpha1.Rollout, now *status.Status) (lacks []string) {
	if made := editBy(m.AKSClusterConfig, r.UID); made != nil {
		lacks = made.Lacks
	}
	if r.Spec.Change == nil {
		return lacks
	}
	for _, pool := range now.Pools {
		asked := r.Spec.Change.VersionFor(matchable(pool))
		if listed := plan.FindPool(m.Spec.NodePools, pool.Name); listed != nil && aks.IsChannel(asked) {
			asked = listed.OrchestratorVersion
		}
		if aks.Rises(pool.Version, asked) {
			lacks = append(lacks, fmt.Sprintf("node pool [%s] runs %s", pool.Name, pool.Version))
		}
		if slices.Contains(r.Spec.Change.RemovePools, pool.Name) {
			lacks = append(lacks, fmt.Sprintf("node pool [%s] still exists", pool.Name))
		}
		if why := whyNoImage(now, pool.Name); why != "" && r.Spec.Change.AsksForImage(matchable(pool)) {
			lacks = append(lacks, fmt.Sprintf("node pool [%s] %s", pool.Name, why))
		}
	}
	return lacks
}

// matchable returns as much of a pool as a change can choose it by.
func matchable(pool status.Pool) *api.NodePool {
	return &api.NodePool{Name: pool.Name, VMSize: pool.VMSize}
}

// whyNoImage says why the last request for node images has passed a pool over, or is empty.
func whyNoImage(now *status.Status, pool string) string {
	switch {
	case slices.Contains(now.OwedImages, pool):
		return "has yet to get the latest node image, since it was stopped or had failed"
	case slices.Contains(now.WithdrawnImages, pool):
		return "did not get the latest node image, since the request was taken back"
	}
	return ""
}

// Runs returns the versions and the node images of a member, as far as the change is about those.
func (m Member) Runs(r *v1alpha1.Rollout, now *status.Status) (runs []string) {
	c := r.Spec.Change
	if c == nil {
		return nil
	} else if c.Held {
		return versionsIn(cmp.Or(editBy(m.AKSClusterConfig, r.UID), &rolloutEdit{}).Fields)
	}
	reached := func(running, asked string) {
		if running != "" && asked != "" && !aks.Rises(running, asked) {
			runs = append(runs, running)
		}
	}
	reached(now.KubernetesVersion, c.KubernetesVersion)
	for _, pool := range now.Pools {
		reached(pool.Version, c.VersionFor(matchable(pool)))
		if c.AsksForImage(matchable(pool)) && pool.NodeImage != "" && whyNoImage(now, pool.Name) == "" {
			runs = append(runs, pool.NodeImage)
		}
	}
	return runs
}

// Verification is what Azure has of a member now.
type Verification struct {
	Seen api.Seen
	// Drift says which fields of the change have other values there, or is empty.
	Drift string
}

// Verify reads a member from Azure.
func (e *Editor) Verify(ctx context.Context, r *v1alpha1.Rollout, m Member) (Verification, error) {
	config, err := e.Open(ctx, m.AKSClusterConfig)
	if err != nil {
		return Verification{}, err
	}
	result, err := e.plan(ctx, config)
	found := Verification{Seen: result.Record.Seen}
	if result.Observed == nil && !found.Seen.Gone {
		return found, err
	}
	if r.Spec.Change == nil || len(result.Findings) == 0 {
		return found, nil
	}
	// Drafting the change again tells which fields it names.
	now := stateOf(config)
	p := &Proposal{editor: e, config: config, live: result.Observed, before: now, after: now.clone()}
	if made := editBy(m.AKSClusterConfig, r.UID); made != nil && r.Spec.Releases() {
		p.named = collect.Map(made.Fields, func(a alteration) api.Field {
			return api.Field(strings.TrimPrefix(string(a.field), "fields."))
		})
	} else {
		// If it would be refused now, the fields so far are all that is known.
		_ = Set{Change: r.Spec.Change, standing: r.Spec.Standard != nil}.draft(ctx, p)
	}
	var drift []string
	for _, finding := range result.Findings {
		if slices.Contains(p.named, finding.Field) {
			drift = append(drift, finding.String())
		}
	}
	found.Drift = strings.Join(drift, "; ")
	return found, nil
}

// HasEdit reports whether a member needs only a retry, since neither its spec nor Azure has lost the rollout's edit.
func (e *Editor) HasEdit(ctx context.Context, r *v1alpha1.Rollout, m Member) bool {
	if _, overwritten, _ := m.Check(r); overwritten != "" {
		return false
	}
	if configs.StatusOf(m.AKSClusterConfig).State != api.OutcomeSettled {
		return true
	}
	found, _ := e.Verify(ctx, r, m) // If Azure does not tell, the member fails again once it does.
	return found.Drift == ""
}
