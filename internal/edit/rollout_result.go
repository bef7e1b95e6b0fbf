package edit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/configs"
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
		if aks.Rises(pool.Version, r.Spec.Change.KubernetesVersion) {
			lacks = append(lacks, fmt.Sprintf("node pool [%s] runs %s", pool.Name, pool.Version))
		}
		if slices.Contains(r.Spec.Change.RemovePools, pool.Name) {
			lacks = append(lacks, fmt.Sprintf("node pool [%s] still exists", pool.Name))
		}
		if asksForImageOf(r.Spec.Change, pool) && slices.Contains(now.OwedImages, pool.Name) {
			lacks = append(lacks, fmt.Sprintf("node pool [%s] has yet to get the latest node image, "+
				"since it was stopped or had failed", pool.Name))
		}
		if asksForImageOf(r.Spec.Change, pool) && slices.Contains(now.WithdrawnImages, pool.Name) {
			lacks = append(lacks, fmt.Sprintf("node pool [%s] was rolled back before it got the latest node image",
				pool.Name))
		}
	}
	return lacks
}

func asksForImageOf(c *v1alpha1.Change, pool status.Pool) bool {
	return asksForImage(c, &api.NodePool{Name: pool.Name, VMSize: pool.VMSize})
}

// Runs returns the version and the node images of a cluster, as far as the change is about those.
func Runs(c *v1alpha1.Change, now *status.Status) (runs []string) {
	if c == nil {
		return nil
	}
	if c.KubernetesVersion != "" && now.KubernetesVersion != "" {
		runs = append(slices.Clone(now.NodeVersions), now.KubernetesVersion)
		runs = slices.DeleteFunc(runs, func(version string) bool { return aks.Rises(version, c.KubernetesVersion) })
	}
	for _, pool := range now.Pools {
		lacks := slices.Contains(now.OwedImages, pool.Name) || slices.Contains(now.WithdrawnImages, pool.Name)
		if asksForImageOf(c, pool) && pool.NodeImage != "" && !lacks {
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
	_ = Set{Change: r.Spec.Change}.draft(ctx, p) // If it would be refused now, the fields so far are all that is known.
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
