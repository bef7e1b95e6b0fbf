package rig

import (
	"context"
	"encoding/json"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/sandbox"
)

// solo is a config in a variable, for runs that need neither Kubernetes nor Temporal.
// It is the objects, the lookup and the audience of the product's own [run.Runner].
type solo struct {
	cluster *Cluster
	runner  run.Runner
	// changed is told of each new version of the config.
	changed func(config *api.AKSClusterConfig, deleted bool)

	// upstream is what Rancher last read from Azure.
	upstream atomic.Pointer[api.Spec]
	// copied is the spec that the refresher has written, until a person saves another.
	copied atomic.Pointer[api.Spec]
	// endpoint is the data of the Secret that Rancher reads.
	endpoint atomic.Pointer[map[string][]byte]
	// hold is that of the last plan.
	hold atomic.Pointer[plan.Hold]

	mu     sync.Mutex
	object *api.AKSClusterConfig
}

func newSolo(c *Cluster, options azure.Options, changed func(*api.AKSClusterConfig, bool)) *solo {
	s := &solo{
		cluster: c, changed: changed, object: &api.AKSClusterConfig{ObjectMeta: c.meta(), Spec: *c.Spec.DeepCopy()},
	}
	s.object.UID = uuid.NewUUID()
	planner := &inputs.Planner{Lookup: s, Azure: azure.NewClients(options), Defaults: policy.Defaults{}}
	s.runner = run.Runner{Planner: planner, Objects: s, Audience: s}
	changed(s.object, false)
	return s
}

// edit is a user's change to the config.
func (s *solo) edit(change func(*api.AKSClusterConfig)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.object = s.object.DeepCopy()
	change(s.object)
	if copied := s.copied.Load(); copied != nil && plan.SpecDigest(*copied) != plan.SpecDigest(s.object.Spec) {
		s.copied.Store(nil)
	}
	s.changed(s.object, configs.Released(s.object))
}

// Update is a run's change to the record, and to the status that follows from it.
func (s *solo) Update(_ context.Context, _ configs.Ref, change func(*configs.Config) error) (*configs.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, err := configs.Open(s.object.DeepCopy())
	if err != nil {
		return nil, err
	}
	if err := change(c); err != nil {
		return nil, err
	}
	stored, err := json.Marshal(c.Record)
	metav1.SetMetaDataAnnotation(&c.ObjectMeta, api.AnnotationRecord, string(stored))
	c.Status = c.DerivedStatus()
	s.object = c.DeepCopy()
	s.changed(s.object, configs.Released(s.object))
	return c, err
}

func (s *solo) Config() *configs.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, err := configs.Open(s.object.DeepCopy())
	if err != nil {
		panic(err) // Only update writes the record.
	}
	return c
}

func (s *solo) Amend(
	ctx context.Context, c *configs.Config, change func(*configs.Config) error,
) (*configs.Config, error) {
	if current := s.Config(); !reflect.DeepEqual(current.AKSClusterConfig, c.AKSClusterConfig) {
		return s.Update(ctx, configs.Ref{}, change)
	}
	return s.Update(ctx, configs.Ref{}, func(fresh *configs.Config) error {
		err := change(c)
		*fresh = *c
		return err
	})
}

func (s *solo) Recall(context.Context, configs.Ref, string) (*configs.Config, error) {
	return s.Config(), nil
}

func (s *solo) Inherit(ctx context.Context, c *configs.Config) (err error) {
	c.Provenance, err = s.Provenance(ctx, c.AKSClusterConfig)
	return err
}

func (s *solo) InheritAfresh(ctx context.Context, c *configs.Config) error { return s.Inherit(ctx, c) }

func (*solo) NoteEditors(context.Context, *configs.Config) error { return nil }

func (*solo) CredentialVersion(context.Context, string) (string, error) { return "", nil }

func (*solo) Published(context.Context, string) (*configs.Published, error) { return nil, nil }

func (*solo) Progressed(context.Context, *configs.Config) {}

func (*solo) NodesMoved(context.Context, *configs.Config) {}

func (*solo) WatchNodes(context.Context, *api.AKSClusterConfig, func(context.Context, []aks.Node)) {}

func (*solo) Releasing(context.Context, *configs.Config) error { return nil }

func (*solo) Ended(context.Context, *configs.Config, run.FinishInput, run.FinishOutput) error {
	return nil
}

func (s *solo) SaveEndpoint(_ context.Context, _ *api.AKSClusterConfig, server string, ca []byte) error {
	s.endpoint.Store(new(rancher.EndpointData(server, ca)))
	return nil
}

func (s *solo) HasEndpoint(context.Context, *api.AKSClusterConfig) (bool, error) {
	return s.endpoint.Load() != nil, nil
}

func (s *solo) Credential(context.Context, string) (*corev1.Secret, error) {
	return sandbox.Credential(s.cluster.Secret, s.cluster.Sub), nil
}

func (*solo) Namesakes(context.Context, *api.AKSClusterConfig) ([]*configs.Config, error) {
	return nil, nil
}

func (*solo) Departure(context.Context, *api.AKSClusterConfig) (api.Departure, error) {
	return api.Departure{}, nil
}

// Provenance takes each save for one in Rancher's form, and a refresh for Rancher's own write.
func (s *solo) Provenance(_ context.Context, config *api.AKSClusterConfig) (*api.Provenance, error) {
	from := &api.Provenance{Saved: config.Spec, Upstream: s.upstream.Load()}
	if copied := s.copied.Load(); copied != nil && plan.SpecDigest(*copied) == plan.SpecDigest(config.Spec) {
		from.Refreshed = time.Now()
		return from, nil
	}
	from.Edited = []api.Field{plan.PoolsField, plan.TagsField, plan.VersionField, plan.IPRangesField}
	from.FromForm = from.Edited
	return from, nil
}
