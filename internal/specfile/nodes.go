package specfile

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	// maxAliased is how much a file may grow by its aliases: enough for
	// thousands of clusters that share their pools.
	maxAliased = 32 << 20
	// nodeSize is what a node counts for besides its text.
	nodeSize = 16
)

// inspect finds duplicate keys, and aliases that expand without bound. It
// returns the size of the node with its aliases expanded, and expands none.
func (f *reader) inspect(node *yaml.Node) int {
	if f.aliased > maxAliased {
		return 0
	}
	if node.Kind == yaml.AliasNode {
		size, ended := f.sizes[positionOf(node.Alias)]
		f.aliased += size
		if !ended {
			f.problem(node, "the alias *%s is inside its own anchor", node.Value)
		} else if f.aliased > maxAliased {
			f.problem(node, "aliases expand the file by over %d MiB, so it is not read", maxAliased>>20)
		}
		return size
	}
	size := nodeSize + len(node.Value)
	for _, child := range node.Content {
		size += f.inspect(child)
	}
	if node.Anchor != "" {
		f.sizes[positionOf(node)] = size
	}
	if node.Kind == yaml.MappingNode {
		first := map[string]*yaml.Node{}
		for pair := range slices.Chunk(node.Content, 2) {
			key := resolve(pair[0])
			if earlier := first[key.Value]; earlier == nil {
				first[key.Value] = pair[0]
			} else if key.Kind == yaml.ScalarNode {
				f.problem(pair[0], "duplicate key %q, first given on line %d", short(key.Value), earlier.Line)
			}
		}
	}
	return size
}

func resolve(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

func isNull(node *yaml.Node) bool { return node == nil || resolve(node).ShortTag() == "!!null" }

// pair is an entry of a mapping.
type pair struct{ key, value *yaml.Node }

type mapping []pair

// get returns nil if the key is absent.
func (m mapping) get(key string) *yaml.Node {
	for _, p := range m {
		if p.key.Value == key {
			return p.value
		}
	}
	return nil
}

// text returns a key's scalar, or "".
func (m mapping) text(key string) string {
	if value := m.get(key); !isNull(value) {
		return value.Value
	}
	return ""
}

// mapping returns a node's entries, with those that "<<" merges in. Null has none.
func (f *reader) mapping(node *yaml.Node, what string) mapping {
	if isNull(node) || !f.expect(node, yaml.MappingNode, what) {
		return nil
	}
	var own, merged mapping
	for entry := range slices.Chunk(resolve(node).Content, 2) {
		key, value := resolve(entry[0]), resolve(entry[1])
		switch {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			for _, source := range value.Content {
				merged = append(merged, f.mapping(source, "what << merges")...)
			}
		case key.ShortTag() == "!!merge":
			merged = append(merged, f.mapping(value, "what << merges")...)
		case f.expect(key, yaml.ScalarNode, "a key of "+what):
			own = append(own, pair{key, value})
		}
	}
	// Of several entries for a key, the first wins.
	seen := map[string]bool{}
	return slices.DeleteFunc(append(own, merged...), func(p pair) bool {
		repeated := seen[p.key.Value]
		seen[p.key.Value] = true
		return repeated
	})
}

var kindNames = map[yaml.Kind]string{
	yaml.MappingNode: "keys with values", yaml.SequenceNode: "a list", yaml.ScalarNode: "a single value",
}

func (f *reader) expect(node *yaml.Node, kind yaml.Kind, what string) bool {
	found := resolve(node).Kind
	if found != kind {
		f.problem(node, "%s must be %s, not %s", what, kindNames[kind], kindNames[found])
	}
	return found == kind
}
