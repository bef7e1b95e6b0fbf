package faults_test

import (
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// claimsSettled leaves out the grace period, in which the phase is still about the spec before.
func claimsSettled(config *api.AKSClusterConfig) bool {
	return config.Status.Phase == api.PhaseActive && config.Status.ObservedGeneration == config.Generation
}

// judge compares Azure with a config that claimed to have settled. The verdict
// counts only if the spec is still the same afterwards: a later one may have
// changed Azure already.
func (o *owner) judge(config *api.AKSClusterConfig) {
	differences := o.differences(config.Spec)
	if o.liveConfig().Generation != config.Generation {
		return
	}
	if o.judged++; differences != nil {
		o.t.Errorf("%s generation %d is active, but %s",
			time.Now().Format(time.TimeOnly), config.Generation, strings.Join(differences, "; "))
	}
}

// differences lists what Azure lacks of a spec, and what it has beyond it that is not foreign.
func (o *owner) differences(spec api.Spec) []string {
	differences, cluster := sandbox.Unmet(spec, o.Sub), o.Azure()
	var listed emulator.Cluster
	listed.Tags, listed.AuthorizedIPRanges = spec.Tags, spec.AuthorizedIPRanges
	for _, pool := range spec.NodePools {
		listed.Pools = append(listed.Pools, emulator.Pool{Name: pool.Name, NodeLabels: pool.NodeLabels})
	}
	wanted := slices.Concat(holdings(listed), o.foreign)
	for _, thing := range holdings(cluster) {
		if !slices.Contains(wanted, thing) {
			differences = append(differences, "Azure still has "+thing)
		}
	}
	return differences
}

// holdings lists the things of a cluster that can be removed.
func holdings(cluster emulator.Cluster) []string {
	var things []string
	for key := range cluster.Tags {
		things = append(things, "tag "+key)
	}
	for _, addresses := range cluster.AuthorizedIPRanges {
		things = append(things, "range "+addresses)
	}
	for _, pool := range cluster.Pools {
		things = append(things, "pool "+pool.Name)
		for key := range pool.NodeLabels {
			things = append(things, "label "+key+" of "+pool.Name)
		}
	}
	return things
}

func (o *owner) expectNoHarm() {
	if failure := o.refusal.Swap(nil); failure != nil {
		o.t.Errorf("a run was refused: %s", *failure)
	}
	held := holdings(o.Azure())
	for _, thing := range o.foreign {
		if !slices.Contains(held, thing) {
			o.t.Errorf("the foreign %s was removed", thing)
		}
	}
}

// expectAllMet lets Azure behave, and checks the end state against both the
// config's spec and the user's last edit, which the refresher must not have cost anything.
func (o *owner) expectAllMet() {
	for _, fault := range o.faults {
		fault.Remove()
	}
	// One that was started outside does not keep the config from settling.
	rig.Eventually(o.t, func() error { return rig.Unless(!o.Azure().Busy, "an operation is still running") })
	waitAtRest(o.t, o.Cluster)
	for _, spec := range []api.Spec{o.Config().Spec, o.Spec} {
		if differences := o.differences(spec); differences != nil {
			o.t.Errorf("in the end %s", strings.Join(differences, "; "))
		}
	}
	o.expectNoHarm()
	expectHealthy(o.t, o.Azure())
	o.t.Logf("%d deeds, %d writes, %d claims to have settled judged", len(o.deeds), len(o.Writes()), o.judged)
}
