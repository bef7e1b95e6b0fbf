package specfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/aksflow/aksflow/api/v1alpha1"
)

// maxRolloutSize is what Kubernetes takes in one request.
const maxRolloutSize = 3 << 20

// ReadRollout returns the one Rollout of a file, as a new one: a saved copy loses its status and the requests that
// were made of it. Each value of its settings is the text that was typed, whatever the setting's type.
func ReadRollout(file string, source io.Reader) (r v1alpha1.Rollout, _ error) {
	data, err := readText(file, source, maxRolloutSize)
	if err != nil {
		return r, err
	}
	parse := parseYAML
	if isJSON(data) {
		parse = parseJSON
	}
	f, found := &reader{file: file}, false
	err = f.visitAll(data, parse, func(node *yaml.Node) {
		switch {
		case isNull(node):
		case found:
			f.problem(node, "the file has more than one object")
		default:
			found = true
			f.rollout(node, &r)
		}
	})
	if err == nil && !found {
		err = fmt.Errorf("%s holds no Rollout", file)
	}
	return r, err
}

func (f *reader) rollout(node *yaml.Node, r *v1alpha1.Rollout) {
	m := f.mapping(node, "the document")
	r.APIVersion, r.Kind = m.text("apiVersion"), m.text("kind")
	if r.GroupVersionKind() != v1alpha1.RolloutKind {
		f.problem(node, "it is not a Rollout of %s", v1alpha1.GroupVersion)
		return
	}
	f.checkKeys(m, objectKeys, "the object")
	metadata := f.mapping(m.get("metadata"), "metadata")
	f.checkKeys(metadata, metadataKeys, "metadata")
	r.Name, r.Namespace = metadata.text("name"), metadata.text("namespace")
	decodeInto(f, metadata.get("labels"), &r.Labels, "metadata.labels")
	if f.mapping(m.get("status"), "status").text("phase") == "" {
		decodeInto(f, metadata.get("annotations"), &r.Annotations, "metadata.annotations")
	}
	decodeInto(f, m.get("spec"), &r.Spec, "spec")
}

// decodeWrapped is decode for the structs that are not written as their fields. It reports whether target is one.
func (f *reader) decodeWrapped(node *yaml.Node, target reflect.Value, path string) bool {
	switch target := target.Addr().Interface().(type) {
	case *intstr.IntOrString:
		f.expect(node, yaml.ScalarNode, path)
		*target = intstr.Parse(node.Value)
	case *metav1.Duration:
		var err error
		target.Duration, err = ParseDuration(node.Value)
		if err != nil {
			f.problem(node, "%s is %q: %v", path, short(node.Value), err)
		} else if _, err := time.ParseDuration(node.Value); err != nil && f.forKubectl {
			f.problem(node, "%s is %q, which Kubernetes refuses: write %s", path, node.Value, target.Duration)
		}
	case *runtime.RawExtension:
		target.Raw = f.asTyped(node, path)
	default:
		return false
	}
	return true
}

// asTyped returns the node as JSON in which every single value but null is text.
func (f *reader) asTyped(node *yaml.Node, path string) (data json.RawMessage) {
	node = resolve(node)
	// Text, and JSON that was just made, cannot fail to encode.
	switch {
	case isNull(node):
		return json.RawMessage("null")
	case node.Kind == yaml.MappingNode:
		object := map[string]json.RawMessage{}
		for _, p := range f.mapping(node, path) {
			object[p.key.Value] = f.asTyped(p.value, path)
		}
		data, _ = json.Marshal(object)
	case node.Kind == yaml.SequenceNode:
		items := []json.RawMessage{}
		for _, item := range node.Content {
			items = append(items, f.asTyped(item, path))
		}
		data, _ = json.Marshal(items)
	default:
		data, _ = json.Marshal(node.Value)
	}
	return data
}

// ParseDuration reads a time in whole seconds. Unlike Go, it takes days and weeks too.
func ParseDuration(written string) (time.Duration, error) {
	written = strings.ToLower(written)
	if length, err := model.ParseDuration(written); err == nil && time.Duration(length)%time.Second == 0 {
		return time.Duration(length), nil
	}
	length, err := time.ParseDuration(written)
	if err != nil || length < 0 || length%time.Second != 0 {
		return 0, errors.New("give days, hours, minutes or seconds, such as 2d, 48h or 30m")
	}
	return length, nil
}

// standard reads one. Like a Rollout's, each value of its settings is the text that was typed.
func (f *reader) standard(node *yaml.Node, m mapping) {
	s := &v1alpha1.Standard{}
	if m.text("apiVersion") != v1alpha1.GroupVersion.String() {
		f.problem(node, "the apiVersion of a Standard is %s", v1alpha1.GroupVersion)
	}
	f.checkKeys(m, objectKeys, "the object")
	metadata := f.mapping(m.get("metadata"), "metadata")
	f.checkKeys(metadata, metadataKeys, "metadata")
	s.Name, s.Namespace = metadata.text("name"), metadata.text("namespace")
	f.forKubectl = true
	decodeInto(f, m.get("spec"), &s.Spec, "spec")
	f.forKubectl = false
	f.entries = append(f.entries, Entry{
		Name: s.Name, Namespace: s.Namespace, Standard: s, Place: fmt.Sprintf("%s:%d", f.file, node.Line),
	})
}
