// Package inputs gathers what the planner needs from Kubernetes, Rancher and
// Azure, and writes nothing but a worker's defaults. Runs, previews and the observer all plan through it.
package inputs

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
)

// Reader holds a process's connections to the outside.
type Reader struct {
	Planner
	Kube client.WithWatch
	// KubeConfig is that of Kube, for caches and streams.
	KubeConfig *rest.Config
	Limiter    configs.Limiter
	Configs    *configs.Store
	Rancher    *rancher.Client
	// own is what this process publishes, or nil. It is set before any run begins.
	own *configs.Published
}

// New returns a reader. It makes no request.
func New(kubeConfig *rest.Config, options azure.Options, defaults policy.Defaults) (*Reader, error) {
	// Rancher's clusters are not behind the limiter: a slow webhook must not hold up updates.
	limiter, limited := configs.NewLimiter(), rest.CopyConfig(kubeConfig)
	limited.Wrap(limiter.Wrap)
	kube, err := configs.NewClient(limited)
	if err != nil {
		return nil, err
	}
	owners, err := rancher.New(configs.Tune(kubeConfig), kube)
	if err != nil {
		return nil, err
	}
	r := Over(kube, owners, options, defaults)
	r.KubeConfig, r.Limiter = configs.Tune(limited), limiter
	return r, nil
}

// Over is [New] for a caller that has the clients, and needs no cache or stream.
func Over(kube client.WithWatch, owners *rancher.Client, options azure.Options, defaults policy.Defaults) *Reader {
	store := configs.NewStore(kube)
	planner := Planner{Lookup: inKubernetes{store, owners}, Azure: azure.NewClients(options), Defaults: defaults}
	return &Reader{Planner: planner, Kube: kube, Configs: store, Rancher: owners}
}

// inKubernetes is the [Lookup] of a process.
type inKubernetes struct {
	*configs.Store
	*rancher.Client
}

func (k inKubernetes) Departure(ctx context.Context, object *api.AKSClusterConfig) (api.Departure, error) {
	around, err := k.Store.Departure(ctx, object)
	if err != nil {
		return around, err
	}
	inRancher, err := k.Client.Departure(ctx, object)
	return around.And(inRancher), err
}

// Inherit gives the config the defaults, and the annotations that its cluster in Rancher has now. A
// policy that was saved together with an edit must govern that edit, so the copy
// in the record counts only once that cluster is gone.
func (r *Reader) Inherit(ctx context.Context, c *configs.Config) error {
	return r.inherit(ctx, c, r.Configs.RecentlyPublished)
}

// InheritAfresh is [Reader.Inherit] for the guard before a write, which reuses no earlier answer.
func (r *Reader) InheritAfresh(ctx context.Context, c *configs.Config) error {
	return r.inherit(ctx, c, r.Configs.Published)
}

func (r *Reader) inherit(ctx context.Context, c *configs.Config, defaults defaultsReader) error {
	var reads errgroup.Group
	reads.Go(func() error { return r.readDefaults(ctx, c, defaults) })
	cluster, err := r.Rancher.Read(ctx, c.AKSClusterConfig)
	err = errors.Join(reads.Wait(), err)
	c.SeeCluster(cluster)
	return err
}

// Open returns a copy of a config as a run would see it.
func (r *Reader) Open(ctx context.Context, object *api.AKSClusterConfig) (*configs.Config, error) {
	c, err := configs.Open(object.DeepCopy())
	if err != nil {
		return nil, err
	}
	return c, r.Inherit(ctx, c)
}
