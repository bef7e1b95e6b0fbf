package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/settings"
)

// leastBatch is less than Azure takes to bring a node up and drain another.
const leastBatch = time.Minute

// size gives each step its rolls, and returns what all steps do to the nodes.
func (k *checker) size(all stages) (size api.Size) {
	f, sizesKnown := k.footprint(), true
	size.Estimate.Measured = true
	for _, stage := range all {
		var atOnce, longest int64
		for _, step := range stage {
			step.Rolls = k.rollsOf(step, f)
			var seconds int64
			for _, roll := range keep(step.Rolls, func(r api.Roll) bool { return !r.Deletes || step.Handover != nil }) {
				size.Rolled, atOnce = size.Rolled+roll.Nodes, atOnce+roll.AtOnce
				seconds = max(seconds, roll.Estimate.Seconds)
				size.Estimate.Measured = size.Estimate.Measured && roll.Estimate.Measured
			}
			longest = max(longest, seconds)
			for _, n := range f.apply(step).lasting {
				vcpus := k.facts.Sizes[strings.ToLower(n.size)].VCPUs
				size.Nodes, size.VCPUs = size.Nodes+n.count, size.VCPUs+n.count*vcpus
				sizesKnown = sizesKnown && (vcpus > 0 || n.count == 0)
			}
		}
		size.AtOnce, size.Estimate.Seconds = max(size.AtOnce, atOnce), size.Estimate.Seconds+longest
	}
	if !sizesKnown {
		size.VCPUs = 0
	}
	if size.Rolled == 0 {
		size.Estimate = api.Estimate{}
	}
	return size
}

// drained returns the pools, of those named, whose nodes a step replaces or removes.
func (s *Step) drained(pools []string) []string {
	switch {
	case s.Risk == api.RiskHarmless, s.Risk == api.RiskDisrupts, s.Kind == AddPool:
		return nil
	case s.Cluster.WithPools, s.Kind.Renewal() != nil, slices.ContainsFunc(s.Cluster.Settings, replacesEveryNode):
		return pools
	}
	return keep(pools, func(pool string) bool { return pool == s.Pool.Name })
}

func replacesEveryNode(s settings.Setting) bool { return settings.Cluster.Know(s.Path).Alone }

// rollsOf is given the pools as they are before the step.
func (k *checker) rollsOf(s *Step, f *footprint) (rolls []api.Roll) {
	for _, pool := range s.drained(collect.Keys(f.pools)) {
		n := f.pools[pool]
		if n.count == 0 || s.Cluster.WithPools && n.spot {
			continue
		}
		roll := api.Roll{
			Pool: pool, Nodes: n.count, AtOnce: min(max(n.share(n.batch), 1), n.count), Deletes: s.Kind == DeletePool,
			PatienceSeconds: int64((n.drainTimeout + n.soak).Seconds()),
		}
		batch, measured := k.Record.BatchSeconds[pool]
		if roll.Deletes {
			roll.AtOnce, batch, measured = n.count, int64(leastBatch.Seconds()), false
		} else if !measured {
			batch = int64((leastBatch + n.soak).Seconds())
		}
		roll.Estimate = api.Estimate{Seconds: batch * roll.Batches(), Measured: measured}
		if live := k.Observed.Pool(pool); live != nil && len(s.Changes) == 1 && s.Changes[0].Field == ImageName {
			roll.OldImage = live.NodeImage
		}
		rolls = append(rolls, roll)
	}
	return rolls
}

// overrunNote says so if the rolls will outlast the window in which they start, or is empty.
func (k *checker) overrunNote(size api.Size, allowed schedule) string {
	start, end := k.Now, allowed.windowEnd
	if !allowed.why.Opens.IsZero() {
		start, end = allowed.why.Opens, k.Policy.Next(k.Now).End
	}
	if size.Rolled == 0 || end.IsZero() || !start.Add(size.Estimate.Duration()).After(end) {
		return ""
	}
	return fmt.Sprintf("the rolls take %s, and so outlast the window, which closes %s. "+
		"A step that has begun runs to its end, and the others wait for the next window",
		DescribeEstimate(size.Estimate), end.Format(policy.TimeLayout))
}

// DescribeEstimate gives a time for people.
func DescribeEstimate(e api.Estimate) string {
	if e.Measured {
		return "about " + duration.HumanDuration(e.Duration())
	}
	return "at least " + duration.HumanDuration(e.Duration())
}
