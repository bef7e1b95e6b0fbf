package specfile

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
)

// errBadCut means that a part does not stand alone, so only the uncut file tells what it means.
var errBadCut = errors.New("a part of the file cannot be parsed alone")

// parseYAML visits each document, whole.
func parseYAML(data []byte, visit func(*yaml.Node)) error {
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(document.Content[0])
	}
}

// parseYAMLParts visits each document, and the items of a list apart from the list.
// The parser checks every cut: one inside quotes or brackets leaves them open,
// and one between an anchor and its alias leaves the alias unknown.
func parseYAMLParts(data []byte, visit func(*yaml.Node)) error {
	if hasRareLineBreaks(data) {
		return errBadCut
	}
	parts := cut(data)
	for _, p := range parts {
		if at, ok := p.oversizedObject(); ok {
			return tooLargeError(at)
		}
	}
	for _, p := range parts {
		confirmed := p.itemsLine == 0
		err := parseYAML(p.text, func(node *yaml.Node) {
			moveDown(node, p.linesBefore)
			confirmed = confirmed || hasEmptyKeyAt(node, p.itemsLine)
			visit(node)
		})
		if err != nil || !confirmed {
			return errBadCut
		}
	}
	return nil
}

func moveDown(node *yaml.Node, lines int) {
	node.Line += lines
	for _, child := range node.Content {
		moveDown(child, lines)
	}
}

// hasEmptyKeyAt reports whether node is a block mapping whose key on that line has no value.
func hasEmptyKeyAt(node *yaml.Node, line int) bool {
	if node.Kind != yaml.MappingNode || node.Style != 0 {
		return false
	}
	for entry := range slices.Chunk(node.Content, 2) {
		if entry[0].Line == line {
			return entry[1].Line == line && isNull(entry[1])
		}
	}
	return false
}
