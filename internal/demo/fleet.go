package demo

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/internal/text"
)

// MaxClusters is the largest fleet that the sandbox makes.
const MaxClusters = 2000

// environments differ as those of a real fleet do.
var environments = []struct{ name, region, version string }{
	{"dev", "westeurope", "1.32.7"}, {"staging", "westeurope", "1.31.8"}, {"prod", "eastus", "1.31.8"},
}

// addFleet creates that many clusters through Rancher, and waits until they are active.
func (s *session) addFleet(ctx context.Context, clusters int) error {
	if clusters == 0 {
		return nil
	}
	fmt.Fprintf(s.out, "Creating %s…\n", text.Count(clusters, "more cluster"))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(20)
	for i := range clusters {
		group.Go(func() error { return s.addMember(ctx, i) })
	}
	return group.Wait()
}

func (s *session) addMember(ctx context.Context, i int) error {
	env := environments[i%len(environments)]
	name := fmt.Sprintf("c-%05d", i+1)
	spec := sandbox.Example(fmt.Sprintf("%s-%d", env.name, i/len(environments)+1), s.spec.AzureCredentialSecret)
	spec.ResourceLocation = env.region
	setVersion(&spec, env.version)
	if err := s.Rancher.CreateCluster(ctx, name, spec); err != nil {
		return err
	}
	metadata := standin.Metadata{Labels: map[string]string{"env": env.name}}
	if err := standin.Save(ctx, s.Rancher, name, metadata, func(*api.Spec) {}); err != nil {
		return err
	}
	return s.await(ctx, name, func(standin.ManagementView) {})
}

const fleetGuide = `
Look after the fleet:

  aksflow versions
  aksflow rollout start q1 --kubernetes 1.33 --stage env=dev --soak 30s --stage env=prod
  aksflow rollout status q1 --watch
  aksflow stop -l env=staging
  aksflow plan -f examples/standard-patched.yaml
`
