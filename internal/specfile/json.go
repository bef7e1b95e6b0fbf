package specfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// jsonParser makes nodes of JSON. The YAML parser would refuse some of it: the
// surrogate pairs that Python writes, and the stream of objects that jq does.
type jsonParser struct {
	*json.Decoder
	data []byte
	// offset is a place in data, and at is the same place.
	offset int
	at     position
	visit  func(*yaml.Node)
}

// isJSON reports whether data is JSON values, one after another.
func isJSON(data []byte) bool {
	if json.Valid(data) { // The decoder would copy a list, twice.
		return true
	}
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// parseJSON visits each value, and the items of a list apart from the list.
func parseJSON(data []byte, visit func(*yaml.Node)) error {
	p := &jsonParser{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, at: position{1, 1}, visit: visit}
	p.UseNumber()
	return p.documents()
}

// jsonObject is the document or item that is being read.
type jsonObject struct {
	start position
	size  int
}

// documents visits the values up to the end of the enclosing array or file.
func (p *jsonParser) documents() error {
	for p.More() {
		p.advance()
		node, err := p.value(&jsonObject{start: p.at}, true)
		if err != nil {
			return err
		}
		p.visit(node)
	}
	return nil
}

// value reads the next value of an object. Where a list may stand, the items of
// an array are visited and not kept.
func (p *jsonParser) value(object *jsonObject, mayBeList bool) (*yaml.Node, error) {
	node, err := p.node()
	if err != nil {
		return nil, err
	}
	object.size += jsonSize(node)
	if object.size > maxObjectSize {
		return nil, tooLargeError(object.start)
	}
	switch {
	case node.Kind == yaml.ScalarNode:
		return node, nil
	case node.Kind == yaml.SequenceNode && mayBeList:
		if err := p.documents(); err != nil {
			return nil, err
		}
	}
	for atItems := false; p.More(); {
		child, err := p.value(object, mayBeList && atItems)
		if err != nil {
			return nil, err
		}
		atItems = len(node.Content)%2 == 0 && child.Value == "items"
		node.Content = append(node.Content, child)
	}
	_, err = p.Token()
	return node, err
}

// node reads a scalar, or the opening of an array or object.
func (p *jsonParser) node() (*yaml.Node, error) {
	p.advance()
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.at.line, Column: p.at.column}
	token, err := p.Token()
	switch token := token.(type) {
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
	case string:
		node.Value = token
		node.Style = yaml.DoubleQuotedStyle
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}

// advance moves the place to the start of the next token.
func (p *jsonParser) advance() {
	start := len(p.data) - len(bytes.TrimLeft(p.data[p.InputOffset():], " \t\r\n,:"))
	passed := p.data[p.offset:start]
	if end := bytes.LastIndexByte(passed, '\n'); end >= 0 {
		p.at = position{p.at.line + bytes.Count(passed, []byte("\n")), 1}
		passed = passed[end+1:]
	}
	p.at.column += utf8.RuneCount(passed)
	p.offset = start
}
