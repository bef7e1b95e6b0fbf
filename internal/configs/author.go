package configs

import (
	"bytes"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/record"
)

// A saved copy of a config brings its own record along, which says that all is
// settled. Only the API server's managedFields tell that aksflow did not write it.

// fieldManager is the name under which every release writes.
const fieldManager = "aksflow"

var recordField = []byte(`"f:` + api.AnnotationRecord + `"`)

func ownsRecord(entry metav1.ManagedFieldsEntry) bool {
	return bytes.Contains(entry.FieldsV1.GetRawBytes(), recordField)
}

func isOurs(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager }

// isOurStatus tells a run from a command such as pause, which has the same manager and writes no status.
func isOurStatus(entry metav1.ManagedFieldsEntry) bool {
	return isOurs(entry) && entry.Subresource == "status"
}

// pastOf looks for aksflow's traces on a config that has no record.
// A restore keeps the status, and drops the managedFields.
func pastOf(object *api.AKSClusterConfig) record.Past {
	switch {
	case slices.ContainsFunc(object.ManagedFields, isOurStatus):
		return record.PastLost
	case len(object.Status.Conditions) > 0 || object.Status.ObservedGeneration != 0:
		return record.PastRestored
	}
	return record.PastNone
}

// recordReplaced reports whether somebody else was the last to change the record.
func recordReplaced(object *api.AKSClusterConfig) bool {
	return slices.ContainsFunc(object.ManagedFields, ownsRecord) &&
		!slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
			return isOurs(entry) && ownsRecord(entry)
		})
}

// HasOwnRecord reports whether the config has a record, and aksflow wrote it.
func HasOwnRecord(object *api.AKSClusterConfig) bool {
	_, has := object.Annotations[api.AnnotationRecord]
	return has && !recordReplaced(object)
}

// isRestore is true of a record that rancher-backup has written. The spec that came with it is no edit.
func isRestore(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == "backup-restore-operator" && ownsRecord(entry)
}

// LacksRecord reports whether the config has no record, or somebody has given it
// one from before the given one. A record that cannot be read is not for aksflow to replace.
func LacksRecord(object *api.AKSClusterConfig, latest string) bool {
	annotation, has := object.Annotations[api.AnnotationRecord]
	if !has || !recordReplaced(object) || slices.ContainsFunc(object.ManagedFields, isRestore) {
		return !has
	}
	given, _, givenErr := decode([]byte(annotation))
	own, _, ownErr := decode([]byte(latest))
	return givenErr == nil && ownErr == nil && given.Config == own.Config &&
		(given.Serial < own.Serial || given.Serial == own.Serial && given.Attempt.ID != own.Attempt.ID)
}

// TrimManagedFields keeps only what [Open] reads of them, for a cache.
func TrimManagedFields(object *api.AKSClusterConfig) {
	var kept []metav1.ManagedFieldsEntry
	for _, entry := range object.ManagedFields {
		if ownsRecord(entry) {
			kept = append(kept, metav1.ManagedFieldsEntry{
				Manager: entry.Manager, FieldsV1: metav1.NewFieldsV1(string(recordField)),
			})
		} else if isOurStatus(entry) {
			kept = append(kept, metav1.ManagedFieldsEntry{Manager: entry.Manager, Subresource: entry.Subresource})
		}
	}
	object.ManagedFields = kept
}

// LastWritten returns when the author of an annotation last wrote the config or its cluster in Rancher.
func (c *Config) LastWritten(annotation string) (last time.Time) {
	field := []byte(`"f:` + annotation + `"`)
	for _, entry := range slices.Concat(c.ManagedFields, c.Cluster.ManagedFields()) {
		if bytes.Contains(entry.FieldsV1.GetRawBytes(), field) && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}
