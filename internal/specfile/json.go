package specfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// jsonParser makes nodes of JSON. The YAML parser would refuse some of it: the
// surrogate pairs that Python writes, and the stream of objects that jq does.
type jsonParser struct {
	*json.Decoder
	data []byte
	// offset is a place in data, and line and column are the same place.
	offset, line, column int
}

func parseJSON(data []byte) (documents []*yaml.Node, err error) {
	p := &jsonParser{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1, column: 1}
	p.UseNumber()
	return p.values()
}

// values reads to the end of the enclosing array, object or file.
func (p *jsonParser) values() (nodes []*yaml.Node, err error) {
	for p.More() {
		node, err := p.value()
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func (p *jsonParser) value() (*yaml.Node, error) {
	p.advance()
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line, Column: p.column}
	token, err := p.Token()
	switch token := token.(type) {
	case json.Delim:
		if node.Kind = yaml.SequenceNode; token == '{' {
			node.Kind = yaml.MappingNode
		}
		if node.Content, err = p.values(); err == nil {
			_, err = p.Token()
		}
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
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
		p.line, p.column, passed = p.line+bytes.Count(passed, []byte("\n")), 1, passed[end+1:]
	}
	p.offset, p.column = start, p.column+utf8.RuneCount(passed)
}
