// Package configs reads and writes what aksflow keeps on a config: its record,
// finalizer, status and Events. It never writes the spec, which Rancher would
// overwrite for ever.
package configs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/status"
)

// ErrGone means that the config was deleted, or replaced by another of its name.
var ErrGone = errors.New("the config is gone")

// Ref names one config. It is all that a workflow is told, so that access to
// Temporal cannot choose what is applied.
type Ref struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
}

// RefTo returns the reference to a config.
func RefTo(object *api.AKSClusterConfig) Ref {
	return Ref{Namespace: object.Namespace, Name: object.Name, UID: object.UID}
}

// Store accesses configs on the API server. Whatever it remembers of one, it never writes over a newer version.
type Store struct {
	// Scope is the only namespace that the process manages, or "" for all. It is set before the first request.
	Scope string
	kube  client.WithWatch
	locks locks
	// names holds a *names for each namespace.
	names sync.Map
	// pruning is set once the CRD is seen to drop our own status fields, as
	// Rancher's does. Writing them would then be a request for nothing.
	pruning atomic.Bool

	// written has each config with an open run as this store last wrote it, by its [Ref].
	written      *cache.LRUExpireCache
	secrets      recent[*corev1.Secret]
	defaults     recent[*Published]
	namesChecked recent[bool]
	readings     recent[FleetReadings]
}

// NewStore returns a store on a client that does not cache.
func NewStore(kube client.WithWatch) *Store {
	return &Store{
		kube:         kube,
		written:      cache.NewLRUExpireCache(maxWritten),
		secrets:      newRecent[*corev1.Secret](),
		defaults:     newRecent[*Published](),
		namesChecked: newRecent[bool](),
		readings:     newRecent[FleetReadings](),
	}
}

// Get returns the config with its record.
func (s *Store) Get(ctx context.Context, ref Ref) (*Config, error) {
	object, err := s.Object(ctx, ref)
	if err != nil {
		return nil, err
	}
	return Open(object)
}

// Recall is [Store.Get] for a caller that can do with any version from the given resourceVersion on,
// since it writes only by [Store.Amend] or [Store.Update]. An empty version asks for the present one.
func (s *Store) Recall(ctx context.Context, ref Ref, version string) (*Config, error) {
	if c := s.remembered(ref); c != nil {
		if order, err := resourceversion.CompareResourceVersion(c.ResourceVersion, version); err == nil && order >= 0 {
			return c, nil
		}
	}
	return s.Get(ctx, ref)
}

func (s *Store) remembered(ref Ref) *Config {
	object, ok := s.written.Get(ref)
	if !ok {
		return nil
	}
	c, _ := Open(object.(*api.AKSClusterConfig).DeepCopy()) // The next read reports what is wrong with it.
	return c
}

// Object returns the config as it is stored, whatever state its record is in.
func (s *Store) Object(ctx context.Context, ref Ref) (*api.AKSClusterConfig, error) {
	object := &api.AKSClusterConfig{}
	err := s.kube.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object)
	if apierrors.IsNotFound(err) || err == nil && object.UID != ref.UID {
		return nil, ErrGone
	}
	if err != nil {
		return nil, fmt.Errorf("reading the config: %w", err)
	}
	return object, nil
}

// These bound the memory for runs that another process has ended.
const (
	maxWritten  = 1000
	writtenLife = time.Hour
)

// conflicts is patient, since the workers that share a stage all write the same
// record. Its first wait outlasts another's write of a large config.
var conflicts = wait.Backoff{Steps: 10, Duration: 40 * time.Millisecond, Factor: 1.5, Jitter: 2}

// errBusy stands for the API server's conflict, whose text tells a user nothing.
var errBusy = errors.New("something else keeps changing the config")

// Update lets change alter the record, the finalizers and rbacEnabled, then
// stores them and the status that follows. Each write is conditional on the
// config that change saw, so nothing is ever said about a spec that was not checked.
func (s *Store) Update(ctx context.Context, ref Ref, change func(*Config) error) (*Config, error) {
	unlock, err := s.locks.lock(ctx, ref)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return s.update(ctx, ref, change)
}

func (s *Store) update(ctx context.Context, ref Ref, change func(*Config) error) (c *Config, _ error) {
	// A conditional write proves that the remembered version is the stored one, which saves the read.
	// The write that releases a config deletes it, and so returns no new version.
	if c := s.remembered(ref); c != nil {
		version := c.ResourceVersion
		err := s.commit(ctx, c, change)
		if err == nil && (c.ResourceVersion != version || Released(c.AKSClusterConfig)) {
			return c, nil
		}
	}
	err := retry.RetryOnConflict(conflicts, func() (err error) {
		c, err = s.Get(ctx, ref)
		if err != nil {
			return err
		}
		return s.commit(ctx, c, change)
	})
	if apierrors.IsConflict(err) {
		return nil, errBusy
	}
	return c, err
}

// Amend is [Store.Update] for a config that the caller has just read, which saves reading it again.
func (s *Store) Amend(ctx context.Context, c *Config, change func(*Config) error) (*Config, error) {
	ref := RefTo(c.AKSClusterConfig)
	unlock, err := s.locks.lock(ctx, ref)
	if err != nil {
		return nil, err
	}
	defer unlock()
	err = s.commit(ctx, c, change)
	if apierrors.IsConflict(err) {
		return s.update(ctx, ref, change)
	}
	return c, err
}

// Seed stores the record as it was opened, with what learn adds to it.
func (s *Store) Seed(ctx context.Context, c *Config, learn func(context.Context, *Config) error) error {
	_, err := s.Amend(ctx, c, func(c *Config) error {
		c.seeding = true
		return learn(ctx, c)
	})
	return err
}

// PutBack gives a config the record annotation and the finalizer that it has lost, if it is still as given.
func (s *Store) PutBack(ctx context.Context, object *api.AKSClusterConfig, record string) error {
	if object.DeletionTimestamp == nil {
		controllerutil.AddFinalizer(object, api.Finalizer)
	}
	patch := metadataPatch{
		ResourceVersion: object.ResourceVersion, Finalizers: &object.Finalizers,
		Annotations: map[string]*string{api.AnnotationRecord: &record},
	}
	return s.patch(ctx, object, configPatch{Metadata: patch})
}

// commit stores the change, and remembers the result while a run is open.
func (s *Store) commit(ctx context.Context, c *Config, change func(*Config) error) error {
	ref := RefTo(c.AKSClusterConfig)
	err := s.write(ctx, c, change)
	if err == nil && c.Record.Attempt.Outcome == api.OutcomeRunning && !Released(c.AKSClusterConfig) {
		s.written.Add(ref, c.DeepCopy(), writtenLife)
	} else {
		s.written.Remove(ref)
	}
	return err
}

func (s *Store) write(ctx context.Context, c *Config, change func(*Config) error) error {
	finalizers, rbac := slices.Clone(c.Finalizers), c.Status.RBACEnabled
	before, beforeErr := json.Marshal(c.Record)
	if err := change(c); err != nil {
		return err
	}
	after, afterErr := json.Marshal(c.Record)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return fmt.Errorf("encoding the record: %w", err)
	}
	derived := c.DerivedStatus()
	c.Status.RBACEnabled = rbac
	// A run that changes nothing must not make a seeded or restored record look like aksflow's own.
	if c.seeding || !bytes.Equal(before, after) || !slices.Equal(finalizers, c.Finalizers) {
		if err := s.writeRecord(ctx, c); err != nil {
			return err
		}
	}
	if c.StatusFollows && ptr.Equal(rbac, derived.RBACEnabled) || Released(c.AKSClusterConfig) {
		return nil
	}
	return s.writeStatus(ctx, c.AKSClusterConfig, derived)
}

func (s *Store) writeRecord(ctx context.Context, c *Config) error {
	annotations := map[string]*string{}
	if c.Settled() {
		annotations = SpentSignatures(c.Annotations)
	}
	record, err := c.encodeWithin(c.Record, 0)
	for failure.Of(err) != nil && c.Deleting() {
		removed, ok := c.makeRoom()
		if !ok {
			break
		} else if removed != "" {
			annotations[removed] = nil
		}
		record, err = c.encodeWithin(c.Record, 0)
	}
	if err != nil {
		return err
	}
	annotations[api.AnnotationRecord] = &record
	patch := metadataPatch{ResourceVersion: c.ResourceVersion, Finalizers: &c.Finalizers, Annotations: annotations}
	if err := s.patch(ctx, c.AKSClusterConfig, configPatch{Metadata: patch}); err != nil {
		return fmt.Errorf("writing the record: %w", err)
	}
	return nil
}

// SyncStatus makes the status say what the record does.
func (s *Store) SyncStatus(ctx context.Context, c *Config) error {
	return s.writeStatus(ctx, c.AKSClusterConfig, c.DerivedStatus())
}

// LeaveActive moves a config out of the active phase, if it is still as given.
func (s *Store) LeaveActive(ctx context.Context, c *Config) error {
	return s.writeStatus(ctx, c.AKSClusterConfig, status.ForUnplannedEdit(c.statusInput()))
}

// ReportUnreadable puts the refusal of [Open] or [Config.CheckRoom] in the status, and leaves the record as it is.
func (s *Store) ReportUnreadable(ctx context.Context, object *api.AKSClusterConfig, failed error) error {
	return s.writeStatus(ctx, object, status.ForObstacle(object, failed))
}

func (s *Store) writeStatus(ctx context.Context, object *api.AKSClusterConfig, next api.Status) error {
	visible := next
	if s.pruning.Load() && object.Status.ObservedGeneration == 0 {
		visible = api.Status{Phase: next.Phase, FailureMessage: next.FailureMessage, RBACEnabled: next.RBACEnabled}
	}
	if equality.Semantic.DeepEqual(visible, object.Status) {
		return nil
	}
	patch := configPatch{
		Metadata: metadataPatch{ResourceVersion: object.ResourceVersion},
		Status:   &statusPatch{next, next.Message, next.Held},
	}
	if err := s.patch(ctx, object, patch); err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	if next.ObservedGeneration != 0 {
		s.pruning.Store(object.Status.ObservedGeneration == 0)
	}
	return nil
}
