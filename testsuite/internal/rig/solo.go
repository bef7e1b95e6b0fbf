package rig

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/course"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/sandbox"
)

// solo is a config in a variable, for runs that need neither Kubernetes nor Temporal.
// Those take the product's own decisions, from packages inputs, course and steps.
type solo struct {
	cluster *Cluster
	planner inputs.Planner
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
	s.planner = inputs.Planner{Lookup: s, Azure: azure.NewClients(options), Defaults: policy.Defaults{}}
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

// update is a run's change to the record, and to the status that follows from it.
func (s *solo) update(change func(*configs.Config) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, err := configs.Open(s.object.DeepCopy())
	if err != nil {
		return err
	}
	if err := change(c); err != nil {
		return err
	}
	stored, err := json.Marshal(c.Record)
	metav1.SetMetaDataAnnotation(&c.ObjectMeta, api.AnnotationRecord, string(stored))
	s.object, c.Status = c.AKSClusterConfig, c.DerivedStatus()
	s.changed(s.object, configs.Released(s.object))
	return err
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

func (s *solo) Amend(_ context.Context, note func(*api.Record)) error {
	return s.update(func(c *configs.Config) error {
		note(&c.Record)
		return nil
	})
}

func (*solo) Waiting(string) {}

func (s *solo) SaveEndpoint(_ context.Context, server string, ca []byte) error {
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

// guard is the [steps.Supervisor] of one step.
type guard struct {
	*solo
	step *plan.Step
}

func (g guard) Allow(context.Context) error { return course.CheckStep(g.Config(), g.step, time.Now()) }

func (g guard) Intend(_ context.Context, note func(*configs.Config)) error {
	return g.update(func(c *configs.Config) error {
		err := course.CheckStep(c, g.step, time.Now())
		if err == nil {
			note(c)
		}
		return err
	})
}
