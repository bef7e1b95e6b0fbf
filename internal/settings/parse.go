package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/aksflow/aksflow/internal/text"
)

const (
	// MaxSize is the most bytes of an annotation.
	// The record keeps copies of it, in the 256 KiB that all annotations share.
	MaxSize = 16 << 10
	// maxValues bounds what YAML's aliases can make of that.
	maxValues = 5000
	// maxName is over what Azure allows for the name of a tag, and under what YAML allows.
	maxName = 1000
	// maxProblems keeps an error readable.
	maxProblems = 10
)

// Parse reads the annotation, as YAML or JSON. Its error names every problem by its path.
func Parse(annotation string) (Document, error) {
	if len(annotation) > MaxSize {
		return Document{}, fmt.Errorf("it has %d bytes, and may have %d KiB", len(annotation), MaxSize>>10)
	}
	return parseAt(nil, annotation)
}

// CheckQuoted refuses JSON that has a number or a boolean where text belongs. If it was made
// from YAML, nobody can tell what was typed: 0470 has become 312, and 1.10 has become 1.1.
func CheckQuoted(data json.RawMessage) error {
	doc, err := Parse(string(data))
	written := decode(data)
	for _, s := range doc.all {
		_, wantsText := decode(s.Value).(string)
		if _, isText := valueAt(written, s.Path).(string); wantsText && !isText {
			return located(s.Path, fmt.Errorf("it takes text, and YAML has read it as %s. Put the value in quotes", s.Text()))
		}
	}
	return err
}

// ParseAssignment reads such a text as cluster.sku.tier=Standard. The value is YAML.
func ParseAssignment(assignment string) (Document, error) {
	name, value, found := strings.Cut(assignment, "=")
	if !found || strings.TrimSpace(value) == "" {
		return Document{}, fmt.Errorf("%q is not of the form NAME=VALUE, such as cluster.sku.tier=Standard",
			short(assignment))
	}
	path, err := ParsePath(name)
	if err != nil {
		return Document{}, err
	}
	if !printable(value) {
		return Document{}, located(path, errUnprintable)
	}
	if root().at(path).Type == Text && value != "null" && !strings.ContainsAny(value[:1], `"'`) {
		value = string(encode(value)) // It may hold what YAML takes for a comment or a list.
	}
	return parseAt(path, value)
}

// ParsePath returns the keys of a name with dots, as Azure spells them.
func ParsePath(name string) (path []string, _ error) {
	p := root()
	for rest, more := strings.TrimSpace(name), true; more; {
		key := rest
		more = p.Type != Map || p.Of.Type != Text // The key of a tag may have dots.
		if more {
			key, rest, more = strings.Cut(rest, ".")
		}
		spelling, child, err := p.enter(path, key)
		if err != nil {
			return nil, located(path, err)
		}
		path, p = append(path, spelling), child
	}
	return path, nil
}

// root is the schema of the whole annotation.
var root = sync.OnceValue(func() *Property {
	configurations := &Property{Type: Object, Fields: map[string]*Property{}}
	for _, name := range MaintenanceNames {
		configurations.Fields[name] = schema()[Maintenance]
	}
	return &Property{Type: Object, Fields: map[string]*Property{
		string(Cluster): schema()[Cluster], string(Pools): {Type: Map, Of: schema()[Pools]},
		string(Maintenance): configurations,
	}}
})

var poolName = regexp.MustCompile(`^(\*|[a-z][a-z0-9]{0,11})$`)

// enter is child for the property at that full path.
func (p *Property) enter(path []string, key string) (string, *Property, error) {
	if !printable(key) || len(encode(key)) > maxName {
		return "", nil, fmt.Errorf("the name %q is too long, or has a character that cannot be printed", short(key))
	}
	if slices.Equal(path, []string{string(Pools)}) {
		key = strings.ToLower(key)
		if !poolName.MatchString(key) {
			return "", nil, fmt.Errorf("%q is neither the name of a node pool nor \"*\"", short(key))
		}
	}
	return p.child(key)
}

func located(path []string, err error) error {
	if len(path) == 0 {
		return err
	}
	return fmt.Errorf("%s: %w", text.Clip(strings.Join(path, "."), 200), err)
}

type parser struct {
	Document
	problems []string
	values   int
}

func parseAt(path []string, source string) (Document, error) {
	var node, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(source))
	if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
		return Document{}, nil
	} else if err != nil {
		return Document{}, located(path,
			fmt.Errorf("it is neither YAML nor JSON: %s", strings.TrimPrefix(err.Error(), "yaml: ")))
	} else if !errors.Is(decoder.Decode(&second), io.EOF) {
		return Document{}, errors.New("it has more than one YAML document")
	}
	var p parser
	p.walk(path, root().at(path), node.Content[0])
	if p.values > maxValues {
		return Document{}, fmt.Errorf("its aliases make over %d values", maxValues)
	} else if p.problems != nil {
		return Document{}, errors.New(strings.Join(p.problems[:min(len(p.problems), maxProblems)], "; "))
	}
	p.all = Set(nil).With(p.all...)
	return p.Document, nil
}

func (p *parser) fail(path []string, format string, args ...any) {
	p.problems = append(p.problems, located(path, fmt.Errorf(format, args...)).Error())
}

// resolve follows an alias, and returns nil once there have been too many values.
func (p *parser) resolve(node *yaml.Node) *yaml.Node {
	p.values++
	if p.values > maxValues {
		return nil
	}
	return cmp.Or(node.Alias, node)
}

// walk adds a setting for each value at or below the path.
func (p *parser) walk(path []string, property *Property, node *yaml.Node) {
	node = p.resolve(node)
	if node == nil || p.refuses(path, property) {
		return
	}
	removable := len(path) == 2 && path[0] == string(Maintenance) ||
		len(path) > 2 && root().at(path[:len(path)-1]).Type == Map
	switch null := node.ShortTag() == "!!null"; {
	case null && removable:
		p.all = append(p.all, Setting{Path: path, Value: encode(nil)})
	case null && property.nests() && len(path) < 2: // A heading with nothing under it.
	case null:
		p.fail(path,
			"it has no value. Only an entry of a map can be removed with null. To leave this one to Azure, take it out")
	case property.nests():
		p.entries(path, property, node, func(key string, child *Property, value *yaml.Node) {
			p.walk(append(slices.Clip(path), key), child, value)
		})
	default:
		p.all = append(p.all, Setting{Path: path, Value: encode(p.value(path, property, node))})
	}
}

func (p *parser) refuses(path []string, property *Property) bool {
	var why string
	if property.ReadOnly {
		why = "it is read-only in Azure"
	} else if len(path) > 0 {
		scope, own := split(path)
		why = scope.Know(own).Refused
	}
	if why != "" {
		p.fail(path, "it cannot be set here, since %s", why)
	}
	return why != ""
}

// entries calls visit for each key of an object or a map.
func (p *parser) entries(
	path []string, property *Property, node *yaml.Node, visit func(string, *Property, *yaml.Node),
) {
	if node.Kind != yaml.MappingNode {
		p.fail(path, "it takes names with values, not a single value or a list")
		return
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		switch key, child, err := property.enter(path, pair[0].Value); {
		case err != nil:
			p.fail(path, "%v", err)
		case seen[strings.ToLower(key)]:
			p.fail(path, "it has %q twice", short(key))
		default:
			seen[strings.ToLower(key)] = true
			visit(key, child, pair[1])
		}
	}
}
