package starter

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
)

// recordMemory holds the last record that aksflow wrote on each config. An edit
// by kubectl replace drops the record, and one by kubectl apply of a saved copy
// brings an old one. With the record put back, either is an edit like any other.
type recordMemory struct {
	mu      sync.Mutex
	records map[client.ObjectKey]remembered
}

type remembered struct {
	uid        types.UID
	generation int64
	finalizer  bool
	// record shares its bytes with the cache.
	record string
}

func newRecordMemory() *recordMemory {
	return &recordMemory{records: map[client.ObjectKey]remembered{}}
}

// note is called with each version of a config as it enters the cache.
func (m *recordMemory) note(object *api.AKSClusterConfig) {
	if m.lost(object) != "" {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	key := client.ObjectKeyFromObject(object)
	if !configs.HasOwnRecord(object) || configs.Released(object) {
		delete(m.records, key) // Somebody has changed the record alone, and so on purpose.
		return
	}
	m.records[key] = remembered{
		uid: object.UID, generation: object.Generation,
		finalizer: controllerutil.ContainsFinalizer(object, api.Finalizer),
		record:    object.Annotations[api.AnnotationRecord],
	}
}

// lost returns the record that the config lost as a side effect of an edit, or "".
func (m *recordMemory) lost(object *api.AKSClusterConfig) string {
	m.mu.Lock()
	last, known := m.records[client.ObjectKeyFromObject(object)]
	m.mu.Unlock()
	replaced := object.Generation > last.generation ||
		last.finalizer && !controllerutil.ContainsFinalizer(object, api.Finalizer)
	if !known || last.uid != object.UID || !replaced || !configs.LacksRecord(object, last.record) {
		return ""
	}
	return last.record
}

func (m *recordMemory) forget(key client.ObjectKey) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.records, key)
}
