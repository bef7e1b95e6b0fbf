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
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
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
	// refusal is the failure of a refused run. Every edit is valid and every fault passes, so hardly any may be.
	refusal atomic.Pointer[string]
	// foreign lists what has been made outside, as [holdings] does.
	foreign []string
	faults  []*emulator.Injection
	// deeds is printed if the cluster fails.
	deeds []string
	// sideEdits counts the edits that only start a run.
	sideEdits int
}

func newOwner(t *testing.T, env *rig.Env, random *rand.Rand) *owner {
	t.Helper()
	toss := func() bool { return pick(random, false, true) }
	o := &owner{t: t, random: random, verdicts: make(chan *api.AKSClusterConfig, 1)}
	o.Cluster = env.NewCluster(t, emulator.Settings{
		OperationTime: pick(random, 0, time.Second, 2*time.Second), ClusterViewLag: pick(random, 0, 0, time.Second),
		AsyncTags: toss(), ClusterUpdatesWithPools: toss(), VersionSwitchesAtEnd: toss(), ForgetOperations: toss(),
		RefuseEchoedNodeImage: toss(), RefuseStoppedPoolEdits: toss(),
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
		if opened, err := configs.Open(config); err == nil && opened.Describe().State == api.OutcomeRefused {
			o.answerRefusal(opened)
		}
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s:\n%s\nwrites: %q\nrecord: %s",
				o.Name, strings.Join(o.deeds, "\n"), o.Writes(), storedRecord(o.Cluster))
		}
	})
	o.Create()
	o.WaitSettled()
	o.WaitApplied()
	<-o.verdicts // The creation's, which has just been checked.
	o.faults = beUnreliable(o.Sub, random.Uint64())
	return o
}

// answerRefusal retries the one refusal that is right. If Azure preempts an upgrade while no
// run watches, and then forgets why, aksflow cannot tell that from a person's abort.
func (o *owner) answerRefusal(c *configs.Config) {
	if !strings.Contains(c.Record.Attempt.Failure, "ended as Canceled, and Azure does not tell why") {
		o.refusal.Store(&c.Record.Attempt.Failure)
		return
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, api.AnnotationRetry, c.Record.Attempt.ID)
	if err := o.Env.Kube.Patch(o.t.Context(), c.DeepCopy(), client.RawPatch(types.MergePatchType, patch)); err != nil {
		o.refusal.Store(new("the retry failed: " + err.Error()))
	}
}

// meddle acts at random until ctx ends, and meanwhile judges each claim to have settled.
func (o *owner) meddle(ctx context.Context) {
	// Some deeds come in bursts. Others wait for the cluster to settle, which on
	// a slow machine it otherwise never would.
	var patient bool
	for next := time.After(0); !o.t.Failed(); o.expectNoHarm() {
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
			deed := pick(o.random, o.edit, o.edit, o.edit, o.undo, o.changeOutside, o.refresh, o.upsetAzure)
			if patient && o.random.IntN(3) == 0 {
				deed = o.episode
			}
			o.deeds = append(o.deeds, time.Now().Format(time.TimeOnly)+" "+deed())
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

// refresh runs Rancher's refresher, unless the spec is an edit that is still active.
// That is the known limit, in which it is overwritten: no starter saw it for 10 seconds.
func (o *owner) refresh() string {
	view := o.Management()
	config := o.liveConfig()
	settled := claimsSettled(config) && reflect.DeepEqual(config.Spec, rig.SpecOf(o.t, view.Spec))
	if !settled && view.AppliedSpec != nil && config.Status.Phase == api.PhaseActive {
		return "no refresh"
	}
	// A starter that has just returned needs a moment to put that right.
	rig.Eventually(o.t, func() error {
		return rig.Unless(o.Config().Status.Phase == api.PhaseActive || o.Management().AppliedSpec == nil,
			"the refresher is not kept off an open update")
	})
	if err := o.Env.Rancher.Refresh(o.t.Context(), o.Name); !errors.Is(err, standin.ErrNoUpstreamSpec) {
		rig.Must(o.t, err)
	}
	return "refresh"
}

// undo goes back to the settled spec and has the refresher fire, unless that would lower a version.
func (o *owner) undo() string {
	config, err := configs.Open(o.liveConfig())
	rig.Must(o.t, err)
	versions := func(spec *api.Spec) string {
		all := spec.KubernetesVersion
		for _, pool := range config.Record.Settled.NodePools {
			if lists(spec, pool.Name) {
				pool = *rig.Pool(spec, pool.Name)
			}
			all += " " + pool.OrchestratorVersion
		}
		return all
	}
	var undone bool
	o.Edit(func(spec *api.Spec) {
		if undone = versions(spec) == versions(config.Record.Settled); undone {
			*spec = withForeign(*config.Record.Settled.DeepCopy(), spec)
		}
	})
	if !undone {
		return "no undo"
	}
	return "undo, " + o.refresh()
}

// withForeign adds to a spec what the refresher has since listed in a later one.
// To drop that would ask for its removal.
func withForeign(spec api.Spec, later *api.Spec) api.Spec {
	keep := func(entries *map[string]string, later map[string]string) {
		for key, value := range later {
			if strings.HasPrefix(key, foreignPrefix) {
				*entries = labels.Merge(*entries, map[string]string{key: value})
			}
		}
	}
	keep(&spec.Tags, later.Tags)
	for _, pool := range later.NodePools {
		if lists(&spec, pool.Name) {
			keep(&rig.Pool(&spec, pool.Name).NodeLabels, pool.NodeLabels)
		} else if strings.HasPrefix(pool.Name, foreignPrefix) {
			spec.NodePools = append(spec.NodePools, pool)
		}
	}
	return spec
}

func (o *owner) upsetAzure() string {
	fault := pick(o.random,
		emulator.Fault{Effect: emulator.Drop, Times: 3},
		emulator.Fault{Effect: emulator.LoseAnswer, Kind: emulator.AnyWrite, Times: 2},
		emulator.Fault{Effect: emulator.PreemptOperation, Kind: emulator.PutCluster, Times: 1},
		// Not a deletion: if an edit listed that pool again, it would rightly be refused.
		emulator.Fault{
			Effect: emulator.PreemptOperation, Kind: emulator.PutPool, Pool: pick(o.random, userPools...), Times: 1,
		},
	)
	o.faults = append(o.faults, o.Sub.Inject(fault))
	return fmt.Sprintf("fault: %s %s%s", fault.Effect, fault.Kind, fault.Pool)
}

func (o *owner) liveConfig() *api.AKSClusterConfig {
	config := &api.AKSClusterConfig{}
	rig.Must(o.t, o.Env.Kube.Get(o.t.Context(), client.ObjectKey{Namespace: rig.Namespace, Name: o.Name}, config))
	return config
}
