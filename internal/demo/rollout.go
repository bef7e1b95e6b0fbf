package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/internal/text"
)

// RunFleet upgrades six clusters in three stages, with a failure in the first. It fails unless
// that keeps the later stages untouched, and a retry then takes all clusters to the new version.
// A Standard must then bring a new node image to them all, and bring a later cluster in line.
func RunFleet(ctx context.Context, out io.Writer, libraryLog *slog.Logger) error {
	return withSession(ctx, out, libraryLog, pace{rancher: fastRancher, watch: 500 * time.Millisecond, hurried: true},
		rollOut)
}

func rollOut(ctx context.Context, s *session) error {
	if err := s.addFleet(ctx, 2*len(environments)); err != nil {
		return err
	}
	s.start = time.Now()
	r := &v1alpha1.Rollout{Spec: v1alpha1.RolloutSpec{Change: &v1alpha1.Change{KubernetesVersion: "1.33"}}}
	r.Namespace, r.Name = standin.ConfigNamespace, "q1"
	for _, env := range environments {
		r.Spec.Stages = append(r.Spec.Stages, v1alpha1.Stage{
			Name: env.name, Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"env": env.name}},
		})
	}
	r.Spec.Stages[0].Soak = &metav1.Duration{Duration: 3 * time.Second}
	s.subscription.Configure(func(azure *emulator.Settings) { azure.OperationTime = 300 * time.Millisecond })
	s.subscription.Inject(emulator.Fault{
		Effect: emulator.FailOperation, Kind: emulator.PutPool, Times: 1, Code: "UpgradeFailed",
		Message: "Cannot evict pod as it would violate the pod's disruption budget",
	})
	before := len(s.subscription.Writes())
	fmt.Fprint(s.out, "\nRolling Kubernetes 1.33 through dev, staging and prod. The first pool's upgrade will fail.\n\n")
	if err := s.clusters.Rollouts().Create(ctx, r); err != nil {
		return err
	}
	if err := s.followRollout(ctx, r); err != nil {
		return err
	}
	written := sets.New[string]()
	for _, entry := range s.subscription.Writes()[before:] {
		written.Insert(entry.Cluster)
	}
	fmt.Fprintf(s.out, "\nSo far Azure has had writes only for %s.\n", text.List(sets.List(written), 6))
	if written.Len() != 1 || r.Status.Phase != v1alpha1.Halted {
		return errors.New("the rollout did not halt at the first failure")
	}

	fmt.Fprint(s.out, "The disruption budget is fixed, and somebody runs aksflow rollout retry q1.\n\n")
	if err := s.clusters.Rollouts().Submit(ctx, r, rollout.Request{Action: rollout.Retry}); err != nil {
		return err
	}
	if err := s.followRollout(ctx, r); err != nil {
		return err
	}
	if err := s.verifyFleet(ctx); err != nil {
		return err
	}
	return s.keepImages(ctx)
}

func (s *session) followRollout(ctx context.Context, r *v1alpha1.Rollout) error {
	return poll(ctx, func(ctx context.Context) (bool, error) {
		now, err := s.clusters.Rollouts().Find(ctx, r.Namespace, r.Name)
		if err != nil {
			return false, err
		}
		if now.Status.Message != r.Status.Message {
			s.stamp("%-12s %s", now.Status.Phase, text.Clip(now.Status.Message, 200))
		}
		*r = *now
		return r.Status.Phase.Ended() || rollout.NeedsPerson(r), nil
	})
}

func (s *session) verifyFleet(ctx context.Context) error {
	all, err := s.clusters.List(ctx, fleet.Selection{})
	for _, config := range all {
		unmet := sandbox.Unmet(config.Spec, s.subscription)
		if unmet != nil || !strings.HasPrefix(config.Spec.KubernetesVersion, "1.33") {
			return fmt.Errorf("%s has not been upgraded: %s", config.Spec.ClusterName, strings.Join(unmet, "; "))
		}
	}
	if err == nil {
		fmt.Fprintf(s.out,
			"\nAll %d clusters run 1.33 in Azure.\n", len(all))
	}
	return err
}
