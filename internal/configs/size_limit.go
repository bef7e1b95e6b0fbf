package configs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
)

// reserve is the room that a run needs, compressed, beyond what its plan stores:
// for pending writes and for a failure's text.
const reserve = 12 << 10

// room returns how large the record may be. Kubernetes limits an object's annotations together.
func (c *Config) room() int {
	room := validation.TotalAnnotationSizeLimitB - len(api.AnnotationRecord)
	for name, value := range c.Annotations {
		if name != api.AnnotationRecord {
			room -= len(name) + len(value)
		}
	}
	return room
}

// encodeWithin returns a refusal unless the record leaves that much room to spare.
func (c *Config) encodeWithin(r api.Record, spare int) (string, error) {
	data, err := json.Marshal(r)
	var encoded string
	if err == nil {
		encoded, err = c.stored.encode(data, c.room()-spare)
	}
	if err != nil {
		return "", fmt.Errorf("encoding the record: %w", err)
	}
	if len(encoded)+spare > c.room() {
		return "", failure.Refused("the config is too large, so nothing is changed. "+
			"Kubernetes allows %d KiB for all of an object's annotations, the others take %d KiB, "+
			"and the rest is too little for %s, which holds a copy of the spec. "+
			"Make the spec or the annotations smaller, or use kubectl apply --server-side "+
			"and remove the annotation kubectl.kubernetes.io/last-applied-configuration",
			validation.TotalAnnotationSizeLimitB>>10, (validation.TotalAnnotationSizeLimitB-c.room())>>10,
			api.AnnotationRecord)
	}
	return encoded, nil
}

// CheckRoom refuses an update whose record would not fit, now or once the spec
// has settled. Finding that out after the first write would leave it half done.
func (c *Config) CheckRoom() error {
	if c.Deleting() {
		return nil
	}
	settled := c.Record
	record.Settle(&settled, c.Spec, api.Names{}, "")
	settled.Owned = plan.Listed(c.Spec)
	_, now := c.encodeWithin(c.Record, reserve)
	_, then := c.encodeWithin(settled, reserve)
	return cmp.Or(now, then)
}

// makeRoom lets a deletion end however large its config is. It takes from the record
// what a deletion does not need. After that, it removes the largest annotation
// that is not addressed to aksflow, and returns its name.
func (c *Config) makeRoom() (removed string, ok bool) {
	if record.ShrinkForDeletion(&c.Record) {
		return "", true
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Annotations)), func(name string) bool {
		return strings.HasPrefix(name, api.AnnotationPrefix)
	})
	if len(others) == 0 {
		return "", false
	}
	removed = slices.MaxFunc(others, func(a, b string) int { return len(c.Annotations[a]) - len(c.Annotations[b]) })
	delete(c.Annotations, removed)
	return removed, true
}
