package driver

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/text"
)

// PreviewMember plans a rollout's edit of one cluster, with notes on what a person should know before it starts.
func (s Store) PreviewMember(ctx context.Context, r *v1alpha1.Rollout, config *api.AKSClusterConfig) *edit.Proposal {
	p := s.ProposeFor(ctx, r, config)
	if !p.Ready() || r.Spec.Releases() {
		return p
	}
	if tool := p.Manager(ctx); tool != "" {
		p.Notes = append(p.Notes, "its spec seems to be managed by "+tool+". If that changes it back, the member fails")
	}
	now := configs.StatusOf(config)
	if r.Spec.Change != nil && (now.State != api.OutcomeSettled || now.Paused || now.Unhealthy != "") {
		p.Notes = append(p.Notes, "the rollout would wait for it as it is now: "+cmp.Or(now.Reason(), "it is paused"))
	}
	for _, step := range p.Steps {
		if step.Risk == api.RiskDisrupts || step.Risk == api.RiskOneWay {
			p.Notes = append(p.Notes, fmt.Sprintf("the step to %s is marked %q", step.Title(), step.Risk))
		}
	}
	if p.Hold != nil && p.Hold.NeedsApproval {
		p.Notes = append(p.Notes, "its steps need an approval of their own")
	}
	return p
}

// Shortages says which quotas are enough for each member, but not for the most demanding ones that update at once.
func Shortages(members []*edit.Proposal, atOnce int) (sentences []string) {
	needs, free := map[string][]int64{}, map[string]int64{}
	for _, p := range collect.Filter(members, (*edit.Proposal).Ready) {
		for _, need := range p.Needs {
			needs[need.Quota] = append(needs[need.Quota], need.VCPUs)
			free[need.Quota] = need.Free
		}
	}
	for _, quota := range slices.Sorted(maps.Keys(needs)) {
		slices.Sort(needs[quota])
		together := needs[quota][max(len(needs[quota])-atOnce, 0):]
		var sum int64
		for _, n := range together {
			sum += n
		}
		if sum > free[quota] {
			sentences = append(sentences, fmt.Sprintf(
				"%s at once need %d more vCPUs of %s; %d are free. Raise that quota, or lower maxParallel",
				text.Count(len(together), "cluster"), sum, quota, free[quota]))
		}
	}
	return sentences
}
