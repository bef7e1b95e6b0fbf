package demo

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/internal/text"
)

const newImage = "AKSUbuntu-2204gen2containerd-202512.06.0"

// keepImages shows a Standard at work, with nobody at the keyboard after it is applied.
func (s *session) keepImages(ctx context.Context) error {
	kept := &v1alpha1.Standard{Spec: v1alpha1.StandardSpec{
		Require:  v1alpha1.Change{NodeImage: v1alpha1.LatestImage, Tags: map[string]*string{"owner": new("platform")}},
		Schedule: "always",
		Stages: []v1alpha1.Stage{
			{Name: "dev", Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"env": "dev"}}},
			{Name: "others", MaxParallel: new(intstr.FromInt(4))},
		},
	}}
	kept.Namespace, kept.Name = standin.ConfigNamespace, "current"
	size := 2 * len(environments)
	for _, act := range []struct {
		news string
		do   func() error
	}{
		{"A Standard asks for the latest node image and an owner tag, in dev first.", func() error {
			return s.clusters.Kube.Create(ctx, kept)
		}},
		{"Azure releases a new node image. Nobody does anything.", func() error {
			s.subscription.Configure(func(azure *emulator.Settings) { azure.LatestNodeImage = newImage })
			return nil
		}},
		{"Somebody creates another cluster, and forgets the tag.", func() error {
			size++
			return s.addMember(ctx, size+1)
		}},
	} {
		fmt.Fprintf(s.out, "\n%s\n\n", act.news)
		if err := act.do(); err != nil {
			return err
		}
		if err := s.followStandard(ctx, kept, size); err != nil {
			return err
		}
	}
	return s.verifyImages(ctx)
}

// followStandard returns once another rollout has brought that many clusters in line.
func (s *session) followStandard(ctx context.Context, kept *v1alpha1.Standard, size int) error {
	rollouts := len(kept.Status.Rollouts)
	return poll(ctx, func(ctx context.Context) (bool, error) {
		now := &v1alpha1.Standard{}
		if err := s.clusters.Kube.Get(ctx, client.ObjectKeyFromObject(kept), now); err != nil {
			return false, err
		}
		if now.Status.Message != kept.Status.Message {
			s.stamp("%s", text.Clip(now.Status.Message, 200))
		}
		*kept = *now
		started := kept.Status.Rollouts
		return kept.Status.Met == size && len(started) > rollouts && started[len(started)-1].Phase.Ended(), nil
	})
}

func (s *session) verifyImages(ctx context.Context) error {
	all, err := s.clusters.List(ctx, fleet.Selection{})
	for _, config := range all {
		cluster, _ := s.subscription.Cluster(config.Spec.ResourceGroup, config.Spec.ClusterName)
		old := func(pool emulator.Pool) bool { return pool.NodeImage != newImage }
		if cluster.Tags["owner"] != "platform" || slices.ContainsFunc(cluster.Pools, old) {
			return fmt.Errorf("%s lacks the tag or the new image in Azure", config.Spec.ClusterName)
		}
	}
	if err == nil {
		fmt.Fprintf(s.out, "\nAll %d clusters have the new image and the tag in Azure. "+
			"To try it yourself, run aksflow sandbox --clusters 6.\n", len(all))
	}
	return err
}
