package faults_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// foreignPrefix starts the name of each pool, tag and label that is made outside
// aksflow. The refresher may list those in the spec, but no edit drops one.
const foreignPrefix = "ext"

// owner is everybody who touches one cluster in the soak, and its judge.
type owner struct {
	*rig.Cluster
	t      *testing.T
	random *rand.Rand

	// verdicts has the newest config that claims to meet its spec.
	verdicts chan *api.AKSClusterConfig
	judged   int
	// foreign lists what has been made outside, as [holdings] does.
	foreign []string
	faults  []*emulator.Injection
	// deeds is printed if the cluster fails.
	deeds []string
}

func newOwner(t *testing.T, env *rig.Env, random *rand.Rand) *owner {
	t.Helper()
	toss := func() bool { return pick(random, false, true) }
	o := &owner{t: t, random: random, verdicts: make(chan *api.AKSClusterConfig, 1)}
	o.Cluster = env.NewCluster(t, emulator.Settings{
		OperationTime: pick(random, 0, time.Second, 2*time.Second), ClusterViewLag: pick(random, 0, 0, time.Second),
		AsyncTags: toss(), ClusterUpdatesWithPools: toss(), VersionSwitchesAtEnd: toss(), ForgetOperations: toss(),
	})
	system := rig.Pool(&o.Spec, "np1")
	system.EnableAutoScaling, system.MinCount, system.MaxCount = new(true), new(int64(1)), new(int64(5))
	o.Observe(func(config *api.AKSClusterConfig) {
		if claimsSettled(config) {
			select {
			case <-o.verdicts:
			default:
			}
			o.verdicts <- config
		}
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s:\n%s\nwrites: %q\nrecord: %s", o.Name, strings.Join(o.deeds, "\n"), o.Writes(), storedRecord(o.Cluster))
		}
	})
	o.Create()
	o.WaitSettled()
	o.WaitApplied()
	<-o.verdicts // The creation's, which has just been checked.
	o.faults = beUnreliable(o.Sub, random.Uint64())
	return o
}

// claimsSettled leaves out the grace period, in which the phase is still about the spec before.
func claimsSettled(config *api.AKSClusterConfig) bool {
	return config.Status.Phase == api.PhaseActive && config.Status.ObservedGeneration == config.Generation
}

// meddle acts at random until ctx ends, and meanwhile judges each claim to have settled.
func (o *owner) meddle(ctx context.Context) {
	// Some deeds come in bursts. Others wait for the cluster to settle, which on
	// a slow machine it otherwise never would.
	var patient bool
	for next := time.After(0); !o.t.Failed(); o.expectForeignKept() {
		select {
		case <-ctx.Done():
			return
		case config := <-o.verdicts:
			o.judge(config)
		case <-next:
			if patient && !claimsSettled(o.Config()) {
				next = time.After(time.Second)
				continue
			}
			deed := pick(o.random, o.edit, o.edit, o.edit, o.changeOutside, o.refresh, o.upsetAzure)()
			o.deeds = append(o.deeds, time.Now().Format(time.TimeOnly)+" "+deed)
			next, patient = upTo(o.random, pick(o.random, time.Second, 5*time.Second)), o.random.IntN(5) == 0
		}
	}
	o.t.FailNow()
}

func (o *owner) edit() string {
	var names []string
	var changes []func(*api.Spec)
	for range 1 + o.random.IntN(3) {
		name, change := randomEdit(o.random)
		names, changes = append(names, name), append(changes, change)
	}
	o.Edit(func(spec *api.Spec) {
		for _, change := range changes {
			change(spec)
		}
	})
	return "edit: " + strings.Join(names, ", ")
}

// changeOutside does what the autoscaler or a person in the portal would.
func (o *owner) changeOutside() string {
	// Keeps aksflow from writing between this read and write, which would undo its change.
	defer o.Sub.Inject(emulator.Fault{Effect: emulator.Drop, Kind: emulator.AnyWrite}).Remove()
	cluster := o.Azure()
	system, _ := cluster.Pool("np1")
	name, nodes := fmt.Sprint(foreignPrefix, o.random.IntN(4)), 1+o.random.IntN(5)
	with := func(entries map[string]string) []byte {
		merged := map[string]string{name: "portal"}
		maps.Copy(merged, entries)
		data, err := json.Marshal(merged)
		rig.Must(o.t, err)
		return data
	}
	kind := pick(o.random, "pool", "tag", "label", "scale")
	made := kind + " " + name
	if kind == "label" {
		made += " of " + system.Name
	}
	var err error
	switch {
	case kind == "scale" || slices.Contains(o.foreign, made):
		rig.Must(o.t, o.Sub.SetNodeCount(o.Spec.ResourceGroup, o.Spec.ClusterName, system.Name, nodes))
		return "the autoscaler acts"
	case kind == "pool":
		_, err = o.Sub.Outside(http.MethodPut, cluster.ID+"/agentPools/"+name, `{"properties":{"count":1,"mode":"User"}}`)
	case kind == "tag":
		_, err = o.Sub.Outside(http.MethodPatch, cluster.ID, fmt.Sprintf(`{"tags":%s}`, with(cluster.Tags)))
	case kind == "label":
		_, err = o.Sub.Outside(http.MethodPut, cluster.ID+"/agentPools/"+system.Name,
			fmt.Sprintf(`{"properties":{"enableAutoScaling":true,"nodeLabels":%s}}`, with(system.NodeLabels)))
	}
	if err != nil && cluster.Busy {
		return "outside: Azure is too busy for " + made
	}
	rig.Must(o.t, err)
	o.foreign = append(o.foreign, made)
	return "outside: " + made
}

// refresh runs Rancher's refresher, unless Rancher may have taken an unfinished
// edit as applied. That is the known limit, in which it overwrites the edit: the
// edit was an undo, or no starter saw it for 10 seconds.
func (o *owner) refresh() string {
	view, err := o.Env.Rancher.Management(o.t.Context(), o.Name)
	rig.Must(o.t, err)
	var spec api.Spec
	data, err := json.Marshal(view.Spec)
	rig.Must(o.t, errors.Join(err, json.Unmarshal(data, &spec)))
	config := o.liveConfig()
	settled := claimsSettled(config) && reflect.DeepEqual(config.Spec, spec)
	shielded := config.Status.Phase != api.PhaseActive && !reflect.DeepEqual(view.Spec, view.AppliedSpec)
	if !settled && !shielded {
		return "no refresh"
	}
	if err := o.Env.Rancher.Refresh(o.t.Context(), o.Name); !errors.Is(err, standin.ErrNoUpstreamSpec) {
		rig.Must(o.t, err)
	}
	return "refresh"
}

func (o *owner) upsetAzure() string {
	fault := pick(o.random,
		emulator.Fault{Effect: emulator.Drop, Times: 3},
		emulator.Fault{Effect: emulator.LoseAnswer, Kind: emulator.AnyWrite, Times: 2},
		emulator.Fault{Effect: emulator.PreemptOperation, Kind: emulator.PutCluster, Times: 1},
		emulator.Fault{Effect: emulator.PreemptOperation, Pool: pick(o.random, userPools...), Times: 1},
	)
	o.faults = append(o.faults, o.Sub.Inject(fault))
	return fmt.Sprintf("fault: %s %s%s", fault.Effect, fault.Kind, fault.Pool)
}

func (o *owner) liveConfig() *api.AKSClusterConfig {
	config := &api.AKSClusterConfig{}
	rig.Must(o.t, o.Env.Kube.Get(o.t.Context(), client.ObjectKey{Namespace: rig.Namespace, Name: o.Name}, config))
	return config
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
		o.t.Errorf("%s generation %d is active, but %s", time.Now().Format(time.TimeOnly), config.Generation, strings.Join(differences, "; "))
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

func (o *owner) expectForeignKept() {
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
	o.expectForeignKept()
	expectHealthy(o.t, o.Azure())
	o.t.Logf("%d deeds, %d writes, %d claims to have settled judged", len(o.deeds), len(o.Writes()), o.judged)
}
