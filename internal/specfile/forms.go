package specfile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
)

// block is the key of the spec in a Rancher management cluster.
const block = "aksConfig"

const rancherVersion = "management.cattle.io/v3"

var (
	// kindIn has the one kind that is read, for each apiVersion that has others too.
	kindIn = map[string]string{rancherVersion: "Cluster", v1alpha1.GroupVersion.String(): v1alpha1.StandardKind.Kind}
	// hostedBlocks are the keys of Rancher's hosted providers, which differ by a letter or two.
	hostedBlocks = []string{block, "eksConfig", "gkeConfig", "aliConfig"}
	objectKeys   = []string{"apiVersion", "kind", "metadata", "spec", "status"}
	metadataKeys = keysOf(reflect.TypeFor[metav1.ObjectMeta]())
	specKeys     = keysOf(reflect.TypeFor[api.Spec]())
)

// document finds the specs in a document or an item of a list. Objects of other
// kinds, such as the Secret beside a config, are passed over.
func (f *reader) document(node *yaml.Node) {
	node = resolve(node)
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			f.document(item)
		}
		return
	}
	m := f.mapping(node, "a document")
	kind, version := m.text("kind"), m.text("apiVersion")
	ours := strings.HasPrefix(version, api.GroupVersion.Group+"/")
	switch {
	case m == nil:
	case m.get("items") != nil:
		f.document(m.get("items"))
	case jsonSize(node) > maxObjectSize:
		f.problem(node, "%v", tooLargeError{})
	case kind == v1alpha1.StandardKind.Kind && (version == "" || strings.Contains(version, "aksflow")):
		f.standard(node, m)
	case kind == api.Kind:
		f.object(node, m, true)
	case kind == "Cluster" && !ours, kind == "" && m.get("spec") != nil:
		f.object(node, m, kind == "")
	case kind == "" && m.get(block) != nil:
		f.add(node, nil, f.block(m))
	case kind == "" && slices.ContainsFunc(m, func(p pair) bool { return slices.Contains(specKeys, p.key.Value) }):
		f.add(node, nil, node) // The inside of the block.
	case kind == "":
		f.checkKeys(m, append([]string{block, "items"}, objectKeys...), "the document")
	case strings.HasSuffix(kind, "List"):
	case ours, nearest(kind, []string{api.Kind}) != "":
		f.problem(m.get("kind"), "unknown kind %q; did you mean %q?", short(kind), api.Kind)
	case kindIn[version] != "" && nearest(kind, []string{kindIn[version]}) != "":
		f.problem(m.get("kind"), "unknown kind %q; did you mean %q?", short(kind), kindIn[version])
	}
}

// object reads a management cluster, or what may be a config.
func (f *reader) object(node *yaml.Node, m mapping, mayBeConfig bool) {
	f.checkKeys(m, objectKeys, "the object")
	metadata := f.mapping(m.get("metadata"), "metadata")
	spec := m.get("spec")
	f.checkKeys(metadata, metadataKeys, "metadata")
	isConfig := m.text("kind") == api.Kind
	if version := m.get("apiVersion"); isConfig && version != nil && version.Value != api.GroupVersion.String() {
		f.problem(version, "the apiVersion of an %s is %s, not %q", api.Kind, api.GroupVersion, short(version.Value))
	}
	if !isConfig {
		inside := f.mapping(spec, "spec")
		if !isNull(inside.get(block)) {
			if version := m.get("apiVersion"); version != nil && version.Value != rancherVersion && !mayBeConfig {
				f.problem(version, "the apiVersion of Rancher's Cluster is %s, not %q", rancherVersion, short(version.Value))
			}
			// The config gets the cluster's name, and nothing else of its metadata.
			annotations := metadata.get("annotations")
			f.add(node, slices.DeleteFunc(metadata, func(p pair) bool { return p.key.Value != "name" }), f.block(inside))
			decodeInto(f, annotations, &f.entries[len(f.entries)-1].RancherAnnotations, "metadata.annotations")
			f.entries[len(f.entries)-1].Home = InRancher
			return
		}
		if !mayBeConfig {
			f.checkMisspeltBlock(inside)
			return
		}
	}
	if isNull(spec) {
		f.problem(node, "the config has no spec")
		return
	}
	if isConfig && metadata.text("name") == "" && metadata.text("generateName") == "" {
		f.problem(node, "the config has no metadata.name")
	}
	f.add(node, metadata, spec)
	f.entries[len(f.entries)-1].Home = InConfig
}

// checkMisspeltBlock tells a slip from a Rancher cluster that is not on AKS.
func (f *reader) checkMisspeltBlock(clusterSpec mapping) {
	for _, p := range clusterSpec {
		if key := p.key.Value; !slices.Contains(hostedBlocks, key) && nearest(key, hostedBlocks) == block {
			f.problem(p.key, "unknown key %q in spec; did you mean %q?", key, block)
		}
	}
}

// block returns the aksConfig among a Rancher cluster's other settings.
func (f *reader) block(m mapping) *yaml.Node {
	for _, p := range m {
		if slices.Contains(specKeys, p.key.Value) {
			f.problem(p.key, "%s is beside %s: indent it to put it inside", p.key.Value, block)
		}
	}
	return m.get(block)
}

func (f *reader) add(at *yaml.Node, metadata mapping, spec *yaml.Node) {
	entry := Entry{Place: fmt.Sprintf("%s:%d", f.file, at.Line)}
	decodeInto(f, metadata.get("name"), &entry.Name, "metadata.name")
	decodeInto(f, metadata.get("namespace"), &entry.Namespace, "metadata.namespace")
	decodeInto(f, metadata.get("annotations"), &entry.Annotations, "metadata.annotations")
	decodeInto(f, spec, &entry.Spec, "spec")
	f.entries = append(f.entries, entry)
}
