package faults_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

const (
	rolloutParallel  = 2
	rolloutOperation = time.Second
	rolloutSoak      = 2 * time.Second
)

// rollOutAgainAndAgain takes one dev cluster and three prod clusters through one rollout after another, until ctx ends.
func rollOutAgainAndAgain(ctx context.Context, t *testing.T, env *rig.Env, meet func()) {
	t.Helper()
	var clusters []*rig.Cluster
	for _, stage := range []string{"dev", "prod", "prod", "prod"} {
		c := env.ActiveCluster(t)
		c.Label("rollout", stage)
		c.Sub.Configure(func(s *emulator.Settings) { s.OperationTime = rolloutOperation })
		clusters = append(clusters, c)
	}
	meet()
	for round := int64(0); round == 0 || ctx.Err() == nil; round++ {
		name := fmt.Sprint("round-", round)
		env.StartRollout(t, name, v1alpha1.RolloutSpec{
			Change: &v1alpha1.Change{
				Pools: []v1alpha1.PoolChange{
					{Match: v1alpha1.PoolMatch{Name: "np2"}, Set: v1alpha1.PoolValues{Count: new(5 + round%2)}},
				},
			},
			Stages: []v1alpha1.Stage{
				{Name: "dev", Selector: rig.Selecting("rollout", "dev"), Soak: &metav1.Duration{Duration: rolloutSoak}},
				{Name: "prod", Selector: rig.Selecting("rollout", "prod"), MaxParallel: new(intstr.FromInt32(rolloutParallel))},
			},
		})
		followRollout(t, env, name)
		expectOneOrderlyWriteEach(t, clusters)
	}
}

// followRollout gives each bit of progress the whole of a test's patience.
func followRollout(t *testing.T, env *rig.Env, name string) {
	t.Helper()
	var last v1alpha1.RolloutStatus
	soaks := sets.New[int64]()
	for !last.Phase.Ended() {
		rig.Eventually(t, func() error {
			now := env.Rollout(t, name).Status
			defer func() { last = now }()
			return rig.Unless(!reflect.DeepEqual(now, last), "rollout %s does not move: %+v", name, now)
		})
		if last.Phase == v1alpha1.Halted {
			t.Fatalf("rollout %s has halted: %s", name, last.Message)
		} else if len(last.Stages) > 0 && last.Stages[0].HealthySince != nil {
			soaks.Insert(last.Stages[0].HealthySince.UnixMicro())
		}
	}
	if soaks.Len() != 1 || last.Done != last.Total {
		t.Errorf("rollout %s began %d soaks, and ended so: %s", name, soaks.Len(), last.Message)
	}
}

func expectOneOrderlyWriteEach(t *testing.T, clusters []*rig.Cluster) {
	t.Helper()
	var sent []time.Time
	for _, c := range clusters {
		c.ExpectWrites("PutPool np2")
		writes := c.Sub.Writes()
		sent = append(sent, writes[len(writes)-1].Time)
		c.Forget()
	}
	dev, prod := sent[0], slices.SortedFunc(slices.Values(sent[1:]), time.Time.Compare)
	if prod[0].Sub(dev) < rolloutOperation+rolloutSoak {
		t.Errorf("prod was written to %s after dev, which is before the soak could end", prod[0].Sub(dev))
	}
	if prod[rolloutParallel].Sub(prod[0]) < rolloutOperation {
		t.Errorf("more than %d operations ran at once: %v", rolloutParallel, prod)
	}
}
