package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/text"
)

// StagePreview is what a stage would do if it began now.
type StagePreview struct {
	*v1alpha1.Stage
	Members []*edit.Proposal
}

// Rolls counts the pools whose nodes would be replaced or deleted.
func (s *StagePreview) Rolls() (pools int) {
	for _, p := range s.Members {
		pools += p.Rolls()
	}
	return pools
}

// Shortages says which quotas are enough for each member, but not for the most demanding ones at once.
func (s *StagePreview) Shortages() (sentences []string) {
	needs, free := map[string][]int64{}, map[string]int64{}
	for _, p := range s.Members {
		for _, need := range p.Needs {
			if p.Ready() {
				needs[need.Quota], free[need.Quota] = append(needs[need.Quota], need.VCPUs), need.Free
			}
		}
	}
	for _, quota := range slices.Sorted(maps.Keys(needs)) {
		slices.Sort(needs[quota])
		together := needs[quota][max(len(needs[quota])-rollout.MaxParallel(s.Stage, len(s.Members)), 0):]
		var sum int64
		for _, n := range together {
			sum += n
		}
		if sum > free[quota] {
			sentences = append(sentences,
				fmt.Sprintf("%s at once need %d more vCPUs of %s; %d are free. Raise that quota, or lower maxParallel",
					text.Count(len(together), "cluster"), sum, quota, free[quota]))
		}
	}
	return sentences
}

// PreviewMember is [Fleet.ProposeFor] with notes on what would keep the member from getting the change.
func (f *Fleet) PreviewMember(ctx context.Context, r *v1alpha1.Rollout, config *api.AKSClusterConfig) *edit.Proposal {
	p := f.ProposeFor(ctx, r, config)
	if !p.Ready() {
		return p
	}
	if tool := p.Manager(); tool != "" {
		p.Notes = append(p.Notes, "its spec seems to be managed by "+tool+". If that changes it back, the member fails")
	}
	if status := configs.StatusOf(config); r.Spec.Change != nil &&
		(status.State != api.OutcomeSettled || status.Paused || status.Unhealthy != "") {
		p.Notes = append(p.Notes, "the rollout would wait for it as it is now: "+cmp.Or(status.Reason(), "it is paused"))
	}
	return p
}
