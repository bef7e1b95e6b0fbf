package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"

	temporalclient "go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/deploy"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/operator"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/internal/text"
)

// life is the cluster as aksflow manages it.
type life struct {
	*trial
	reader *inputs.Reader
	config *api.AKSClusterConfig
	// The cluster begins at first, which is two minor versions below last. Newest is a later patch of last, or is last.
	first, last, newest string
}

// live runs aksflow on servers of its own, which have ended when it returns, so nothing makes the cluster again.
func (t *trial) live(ctx context.Context) (err error) {
	box, err := sandbox.Start(ctx, sandbox.Options{CRD: deploy.CRD, Progress: t.out})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Stop()) }()
	credential, err := box.AddCredential(ctx, "azure", &emulator.Subscription{
		ID: t.subscription, TenantID: t.tenant, ClientID: t.client, ClientSecret: t.secret,
	})
	if err != nil {
		return err
	}
	l := &life{trial: t, config: &api.AKSClusterConfig{Spec: api.Spec{
		ResourceLocation: t.region, ResourceGroup: t.group, ClusterName: "trial", DNSPrefix: t.group,
		AzureCredentialSecret: credential, NetworkPlugin: "azure",
	}}}
	l.config.Namespace, l.config.Name = standin.ConfigNamespace, "trial"
	l.reader, err = inputs.New(box.Kubernetes.Config, t.azure, policy.Defaults{api.AnnotationRotation: "allow"})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var operating errgroup.Group
	operating.Go(func() error {
		options := operator.Options{
			Starter: true, Worker: true, Kubernetes: box.Kubernetes.Config, Inputs: l.reader,
			LibraryLog: slog.New(slog.DiscardHandler),
		}
		return operator.Run(ctx, options, temporalclient.Options{HostPort: box.Temporal.Address})
	})
	err = l.play(ctx)
	stop()
	return errors.Join(err, operating.Wait())
}

func (l *life) play(ctx context.Context) error {
	for _, step := range []struct {
		name string
		do   func(context.Context) error
	}{
		{"Choose the versions", l.chooseVersions},
		{"Create the cluster", l.create},
		{"Edit tags, versions and pools at once", l.editing(l.mix)},
		{"Rotate a pool to another VM size", l.editing(func(c *api.AKSClusterConfig) {
			c.Spec.NodePools[1].VMSize = l.otherSize
		})},
		{"Turn on a setting", l.annotating(api.AnnotationSettings, "cluster: {oidcIssuerProfile: {enabled: true}}")},
		{"Ask for the latest node images, which new nodes may have already", l.annotating(api.AnnotationNodeImage, "1")},
		{"Stop the cluster", l.annotating(api.AnnotationPower, policy.Stopped)},
		{"Look at the stopped cluster", l.probeStopped},
		{"Start the cluster", l.annotating(api.AnnotationPower, policy.Running)},
	} {
		if err := l.step(ctx, step.name, step.do); err != nil {
			return err
		}
	}
	// A probe that fails is in the report, and the deletion is still worth trying.
	return errors.Join(l.probe(ctx), l.step(ctx, "Delete the cluster", l.delete))
}

func (l *life) chooseVersions(ctx context.Context) error {
	az, _, err := l.reader.Connect(ctx, &configs.Config{AKSClusterConfig: l.config})
	if err != nil {
		return err
	}
	region, byMinor := az.Region(ctx, l.region, 0), map[uint][]*version.Version{}
	for _, release := range region.Releases {
		if v, err := version.ParseGeneric(release.Version); err == nil && release.Standard && !release.Preview {
			byMinor[v.Minor()] = append(byMinor[v.Minor()], v)
		}
	}
	if len(byMinor) < 3 {
		return fmt.Errorf("the region %s offers fewer than three minor versions. %s", l.region, region.ReleasesError)
	}
	byPatch, top := func(a, b *version.Version) int {
		return cmp.Compare(a.Patch(), b.Patch())
	}, slices.Max(slices.Collect(maps.Keys(byMinor)))
	l.first, l.last, l.newest = fmt.Sprint("1.", top-2), slices.MinFunc(byMinor[top], byPatch).String(),
		slices.MaxFunc(byMinor[top], byPatch).String()
	return nil
}

func (l *life) pool(name, mode, version string) api.NodePool {
	return api.NodePool{Name: name, Mode: mode, Count: new(int64(1)), VMSize: l.size, OrchestratorVersion: version}
}

func (l *life) create(ctx context.Context) error {
	l.config.Spec.KubernetesVersion, l.config.Spec.NodePools = l.first, []api.NodePool{
		l.pool("system", api.ModeSystem, l.first), l.pool("old", api.ModeUser, l.first),
	}
	if err := l.reader.Kube.Create(ctx, l.config); err != nil {
		return err
	}
	return l.await(ctx)
}

func (l *life) mix(c *api.AKSClusterConfig) {
	c.Spec.KubernetesVersion, c.Spec.Tags = l.last, map[string]string{"purpose": "aksflow trial"}
	c.Spec.NodePools = []api.NodePool{l.pool("system", api.ModeSystem, l.last), l.pool("work", api.ModeUser, l.last)}
}

func (l *life) editing(change func(*api.AKSClusterConfig)) func(context.Context) error {
	return func(ctx context.Context) error {
		before := l.config.DeepCopy()
		change(l.config)
		if err := l.reader.Kube.Patch(ctx, l.config, client.MergeFrom(before)); err != nil {
			return err
		}
		return l.await(ctx)
	}
}

func (l *life) annotating(name, value string) func(context.Context) error {
	return l.editing(func(c *api.AKSClusterConfig) { metav1.SetMetaDataAnnotation(&c.ObjectMeta, name, value) })
}

// await waits until the config has settled. Any failure ends the trial, even one that aksflow would try again.
func (l *life) await(ctx context.Context) error {
	follower, said := (&fleet.Fleet{Editor: edit.New(l.reader)}).Follower(l.config, false), ""
	defer follower.Close()
	last, err := follower.Follow(ctx, func(s *fleet.Details) error {
		if s.State == api.OutcomeRunning && s.Message != said && s.Message != "" {
			said = s.Message
			fmt.Fprintln(l.out, "         "+text.Plain(said))
		}
		return nil
	})
	if err == nil && last.Failure != "" {
		return errors.New(last.Failure)
	}
	return err
}

func (l *life) delete(ctx context.Context) error {
	if err := l.reader.Kube.Delete(ctx, l.config); err != nil {
		return err
	}
	if err := l.await(ctx); err != nil && !errors.Is(err, configs.ErrGone) {
		return err
	}
	left, err := l.arm.send(ctx, http.MethodGet, l.path(""), nil)
	if err == nil && left.status != http.StatusNotFound {
		return fmt.Errorf("the config is gone, but the cluster is not: %s", left)
	}
	return err
}
