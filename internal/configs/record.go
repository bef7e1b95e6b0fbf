package configs

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/record"
)

// Config is a config together with its record.
type Config struct {
	*api.AKSClusterConfig
	Record api.Record
	// Fingerprint is that of the config as it is now.
	Fingerprint string
	// Cluster is the config's cluster in Rancher, once it has been read.
	Cluster *rancher.Owned
	// Provenance is what that cluster tells of the spec, and Published what the workers have.
	// Each is nil until it has been read.
	Provenance *api.Provenance
	Published  *Published

	// StatusFollows lets the store write only the record, because the caller's next update is about to write the status.
	StatusFollows bool

	stored stored
	// seeding has the record stored although nothing in it has changed since it was opened.
	seeding bool
	// midway says that the record is new, and that aks-operator was in the middle of an update.
	midway bool
}

// Open reads a config's record, or seeds one if it has none. A record that
// cannot be trusted is a refusal: acting on a guess could delete something.
func Open(object *api.AKSClusterConfig) (*Config, error) {
	c := &Config{AKSClusterConfig: object}
	annotation, ok := object.Annotations[api.AnnotationRecord]
	if !ok {
		past := pastOf(object)
		c.Record, c.Fingerprint = record.TakeOver(object, plan.Listed(object.Spec), past), plan.Fingerprint(object, nil)
		c.midway = past == record.PastNone && object.Status.Phase == api.PhaseUpdating
		c.noteProtection()
		return c, nil
	}
	const startOver = "Restore it from a backup, or remove it to have the cluster taken over as its spec describes it"
	var err error
	c.Record, c.stored, err = decode([]byte(annotation))
	if err == nil {
		err = check(&c.Record)
	}
	switch {
	case failure.Of(err) != nil:
		return nil, err
	case err != nil:
		return nil, failure.Refused("the annotation %s is damaged (%v), so nothing is changed. %s",
			api.AnnotationRecord, err, startOver)
	case c.Record.Config != key(object):
		return nil,
			failure.Refused("the annotation %s was copied from %s, so nothing is changed. Remove it from this config",
				api.AnnotationRecord, c.Record.Config)
	case recordReplaced(object):
		record.Distrust(&c.Record)
	}
	c.Fingerprint = plan.Fingerprint(object, c.Record.Inherited)
	c.seeding = c.noteProtection()
	record.ForgetStaleParts(&c.Record)
	record.LearnRouting(&c.Record, plan.InheritedPrefix)
	return c, nil
}

// Unsaved reports whether opening the record has added something that must not wait for a run.
func (c *Config) Unsaved() bool { return c.seeding }

func check(record *api.Record) error {
	if record.Version < 1 || record.Config == "" {
		return fmt.Errorf("it lacks %q or %q", "version", "config")
	}
	if _, ok := aks.ParseID(record.Cluster); record.Cluster != "" && !ok {
		return fmt.Errorf("%q is not a cluster's resource ID", record.Cluster)
	}
	return nil
}

func key(object *api.AKSClusterConfig) string { return object.Namespace + "/" + object.Name }

// Current reports whether the last attempt was about the config as it is now.
func (c *Config) Current() bool { return c.Record.Attempt.Fingerprint == c.Fingerprint }

// Settled reports whether Azure was found to meet the config as it is now.
func (c *Config) Settled() bool { return c.Current() && c.Record.Attempt.Outcome == api.OutcomeSettled }

// Deleting reports whether the config waits for its finalizer.
func (c *Config) Deleting() bool { return c.DeletionTimestamp != nil }

// Released reports whether a deleted config is no longer aksflow's to hold, though another finalizer may.
func Released(object *api.AKSClusterConfig) bool {
	return object.DeletionTimestamp != nil && !slices.Contains(object.Finalizers, api.Finalizer)
}

// Clone returns a copy to try an edit on.
func (c *Config) Clone() *Config {
	clone := *c
	clone.AKSClusterConfig = c.DeepCopy()
	return &clone
}

// Edit replaces the spec in memory, for a preview.
// What Rancher's cluster tells is about the spec so far, and all of the difference is a person's.
func (c *Config) Edit(spec api.Spec) {
	plan.NoteCopies(&c.Record, c.Spec, c.Provenance)
	c.Spec, c.Provenance = spec, nil
}

// SpecChanged reports whether the spec is another than the last run's.
func (c *Config) SpecChanged() bool { return plan.SpecDigest(c.Spec) != c.Record.Attempt.SpecDigest }

// Edited reports whether the spec differs in meaning from the settled one.
func (c *Config) Edited() bool {
	return c.Record.Settled == nil || !reflect.DeepEqual(aks.Normalize(c.Spec), aks.Normalize(*c.Record.Settled))
}
