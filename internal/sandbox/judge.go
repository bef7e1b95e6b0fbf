package sandbox

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// Unmet lists what a spec asks for and the emulator's true state lacks. It
// shares no code with the planner, whose work it judges. What Azure has beyond
// the spec is for the caller to weigh, since only it knows what is foreign.
func Unmet(spec api.Spec, sub *emulator.Subscription) []string {
	cluster, ok := sub.Cluster(spec.ResourceGroup, spec.ClusterName)
	if !ok {
		return []string{"the cluster does not exist"}
	}
	var j judge
	j.version("the control plane", cluster.CurrentVersion, spec.KubernetesVersion)
	for key, value := range spec.Tags {
		got, ok := cluster.Tags[key]
		j.check(ok && got == value, "tag "+key, got, value)
	}
	if want, addOn := spec.HTTPApplicationRouting, cluster.Addon("httpApplicationRouting").Enabled; want != nil {
		j.check(addOn == *want || *want && cluster.WebAppRouting, "routing", addOn, *want)
	}
	if want, got := spec.Monitoring, cluster.Addon("omsagent").Enabled; want != nil {
		j.check(got == *want, "monitoring", got, *want)
	}
	if len(spec.AuthorizedIPRanges) > 0 {
		j.set("the authorized ranges", cluster.AuthorizedIPRanges, spec.AuthorizedIPRanges)
	}
	for _, want := range spec.NodePools {
		pool, ok := cluster.Pool(want.Name)
		if j.check(ok, "pool "+want.Name, "absent", "present"); ok {
			j.pool(pool, want)
		}
	}
	return j
}

type judge []string

func (j *judge) check(ok bool, what string, got, want any) {
	if !ok {
		*j = append(*j, fmt.Sprintf("%s is %v, not %v", what, got, want))
	}
}

func (j *judge) word(what, got, want string) {
	j.check(want == "" || strings.EqualFold(got, want), what, got, want)
}

func (j *judge) number(what string, got int, want *int64) {
	if want != nil {
		j.check(int64(got) == *want, what, got, *want)
	}
}

func (j *judge) version(what, got, want string) {
	j.check(want == "" || got == want || strings.HasPrefix(got, want+"."), "the version of "+what, got, want)
}

func (j *judge) set(what string, got, want []string) {
	j.check(slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))), what, got, want)
}

func (j *judge) pool(got emulator.Pool, want api.NodePool) {
	of := " of pool " + want.Name
	j.version("pool "+want.Name, got.CurrentVersion, want.OrchestratorVersion)
	j.word("the mode"+of, got.Mode, want.Mode)
	j.word("the VM size"+of, got.VMSize, want.VMSize)
	j.word("the disk type"+of, got.OSDiskType, want.OSDiskType)
	if !got.Spot { // Azure allows those none, and Rancher's form gives every pool one.
		j.word("the surge"+of, got.MaxSurge, want.MaxSurge)
	}
	j.number("the disk size"+of, got.OSDiskSizeGB, want.OSDiskSizeGB)
	j.number("max pods"+of, got.MaxPods, want.MaxPods)
	if want.AvailabilityZones != nil {
		j.set("the zones"+of, got.AvailabilityZones, want.AvailabilityZones)
	}
	if want.EnableAutoScaling != nil {
		j.check(got.EnableAutoScaling == *want.EnableAutoScaling, "autoscaling"+of, got.EnableAutoScaling,
			*want.EnableAutoScaling)
	}
	if got.EnableAutoScaling {
		j.number("the minimum"+of, got.MinCount, want.MinCount)
		j.number("the maximum"+of, got.MaxCount, want.MaxCount)
	} else {
		j.number("the count"+of, got.Count, want.Count)
	}
	// Azure puts these on Spot pools alone, and Rancher leaves them in the spec of one that is no longer Spot.
	formerSpot := func(name string) bool {
		return !got.Spot && strings.HasPrefix(name, "kubernetes.azure.com/scalesetpriority")
	}
	for key, value := range want.NodeLabels {
		label, ok := got.NodeLabels[key]
		j.check(ok && label == value || formerSpot(key), "label "+key+of, label, value)
	}
	for _, taint := range want.NodeTaints {
		j.check(slices.Contains(got.NodeTaints, taint) || formerSpot(taint), "taint "+taint+of, "absent", "present")
	}
}
