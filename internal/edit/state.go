package edit

import (
	"fmt"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

// state is all of a cluster that a change can edit.
type state struct {
	// Spec is the one where it is owned, which may be ahead of the config's.
	api.Spec
	// onConfig and onRancher are the annotations of the config and of its cluster in Rancher.
	onConfig, onRancher annotations
}

func stateOf(c *configs.Config) state {
	s := state{Spec: c.Spec, onConfig: policy.Controls(c.Annotations), onRancher: policy.Controls(c.Record.Inherited)}
	s.onConfig.set(AnnotationEdits, orNil(c.Annotations[AnnotationEdits]))
	if c.Cluster != nil && c.Cluster.Spec.ClusterName != "" && !c.Deleting() {
		s.Spec = c.Cluster.Spec
	}
	return s
}

func (s state) clone() state {
	return state{Spec: *s.DeepCopy(), onConfig: maps.Clone(s.onConfig), onRancher: maps.Clone(s.onRancher)}
}

// id is the same for all states that mean the same.
func (s state) id() string {
	return fmt.Sprintf("%s %q %q", plan.SpecDigest(s.Spec), s.onConfig, s.onRancher)
}

func (s state) equal(other state) bool { return reflect.DeepEqual(s, other) }

func (s state) sameSpec(other state) bool { return reflect.DeepEqual(s.Spec, other.Spec) }

// patchTo returns the annotations that the other state has changed, on either object.
func (s state) patchTo(other state) patch {
	changed := patch{}
	changed.add(s.onConfig, other.onConfig)
	changed.add(s.onRancher, other.onRancher)
	return changed
}

// annotations are those of one object.
type annotations map[string]string

func (a annotations) get(name string) *string {
	if value, has := a[name]; has {
		return &value
	}
	return nil
}

// set removes the annotation if the value is nil.
func (a annotations) set(name string, value *string) {
	delete(a, name)
	if value != nil {
		a[name] = *value
	}
}

// patch holds annotations to write. Nil removes one.
type patch map[string]*string

func (p patch) add(from, to annotations) {
	for name := range labels.Merge(labels.Set(from), labels.Set(to)) {
		if !ptr.Equal(from.get(name), to.get(name)) {
			p[name] = to.get(name)
		}
	}
}

func orNil(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
