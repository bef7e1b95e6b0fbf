// Package specfile reads specs from the files that people have: YAML or JSON
// with configs, lists, Rancher's management clusters or a pasted aksConfig block.
package specfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/aksflow/aksflow/api"
)

const (
	maxSize = 64 << 20
	// maxProblems keeps a wrong file from filling the terminal.
	maxProblems = 20
)

// Entry is one spec in a file.
type Entry struct {
	// Name and Namespace are the config's, if the file gives them.
	Name, Namespace string
	Annotations     map[string]string
	// RancherAnnotations are those of a Rancher management cluster.
	RancherAnnotations map[string]string
	Spec               api.Spec
	// Place is where the entry starts, as file:line.
	Place string
}

// Read returns every spec in a file, or its problems as joined errors that each
// give their place. A file without any spec is a problem too.
func Read(file string, r io.Reader) ([]Entry, error) {
	raw, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > maxSize {
		return nil, fmt.Errorf("%s is over %d MiB, the most that aksflow reads", file, maxSize>>20)
	}
	data, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), raw)
	if err != nil {
		return nil, fmt.Errorf("%s is not UTF-8, nor UTF-16 with a byte-order mark: save it as UTF-8", file)
	}
	if isJSON(data) {
		return collect(file, data, parseJSON)
	}
	entries, err := collect(file, data, parseYAMLParts)
	if errors.Is(err, errBadCut) {
		return collect(file, data, parseYAML)
	}
	return entries, err
}

// parser hands over nodes, which keep each scalar's place and its text as written.
type parser func(data []byte, visit func(*yaml.Node)) error

// collect takes the entries from each node as it is parsed, and keeps no node.
func collect(file string, data []byte, parse parser) ([]Entry, error) {
	// A problem of structure hides those of content, wherever in the file it is.
	structure := &reader{file: file, sizes: map[position]int{}}
	content := &reader{file: file}
	err := parse(data, func(node *yaml.Node) {
		structure.inspect(node)
		if structure.problems == nil { // What follows relies on aliases that end.
			content.document(node)
		}
	})
	if large, ok := errors.AsType[tooLargeError](err); ok {
		return nil, fmt.Errorf("%s:%d:%d: %w", file, large.line, large.column, err)
	}
	switch {
	case errors.Is(err, errBadCut):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%s is not valid YAML or JSON: %s%s",
			file, strings.TrimPrefix(err.Error(), "yaml: "), likelyCause(data))
	case structure.problems != nil:
		return nil, errors.Join(structure.problems...)
	case content.problems != nil:
		return nil, errors.Join(content.problems...)
	case content.entries == nil:
		return nil, fmt.Errorf("%s holds no %s, Rancher cluster with an aksConfig, or aksConfig block", file, api.Kind)
	}
	return content.entries, nil
}

// pastingSlips are what a copy from a chat or a web page brings along.
var pastingSlips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("(?m)^ *```"), "has a Markdown fence: remove it"},
	{regexp.MustCompile(`(?m)(^ *|:)\x{a0}`), "has a no-break space: replace it with a plain one"},
	{regexp.MustCompile(`(?m)^ *\t+\w`), "is indented with a tab: use spaces"},
}

// likelyCause adds to the parser's error, which names neither a character nor always its line.
func likelyCause(data []byte) string {
	for _, slip := range pastingSlips {
		if at := slip.pattern.FindIndex(data); at != nil {
			return fmt.Sprintf(". Line %d %s", 1+bytes.Count(data[:at[0]], []byte("\n")), slip.advice)
		}
	}
	return ""
}

// reader collects the entries and problems of one file.
type reader struct {
	file     string
	entries  []Entry
	problems []error

	// sizes holds the expanded size of each anchor, and aliased sums those of all aliases.
	sizes   map[position]int
	aliased int
}

func (f *reader) problem(at *yaml.Node, format string, args ...any) {
	switch {
	case len(f.problems) < maxProblems:
		f.problems = append(f.problems,
			fmt.Errorf("%s:%d:%d: %s", f.file, at.Line, at.Column, fmt.Sprintf(format, args...)))
	case len(f.problems) == maxProblems:
		f.problems = append(f.problems, fmt.Errorf("%s has more problems than these", f.file))
	}
}
