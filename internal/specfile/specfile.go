// Package specfile reads specs from the files that people have: YAML or JSON
// with configs, lists, Rancher's management clusters or a pasted aksConfig block.
package specfile

import (
	"bytes"
	"encoding/json"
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
	Spec            api.Spec
	// Place is where the entry starts, as file:line.
	Place string
}

// Read returns every spec in a file, or its problems as joined errors that each
// give their place. A file without any spec is a problem too.
func Read(file string, r io.Reader) ([]Entry, error) {
	raw, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	if err != nil {
		return nil, err
	} else if len(raw) > maxSize {
		return nil, fmt.Errorf("%s is over %d MiB, the most that aksflow reads", file, maxSize>>20)
	}
	data, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), raw)
	if err != nil {
		return nil, fmt.Errorf("%s is not UTF-8, nor UTF-16 with a byte-order mark: save it as UTF-8", file)
	}
	documents, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not valid YAML or JSON: %s%s", file, strings.TrimPrefix(err.Error(), "yaml: "), likelyCause(data))
	}

	f := &reader{file: file, sizes: map[*yaml.Node]int{}}
	for _, document := range documents {
		f.inspect(document)
	}
	if f.problems == nil { // What follows relies on aliases that end.
		for _, document := range documents {
			f.document(document)
		}
	}
	switch {
	case f.problems != nil:
		return nil, errors.Join(f.problems...)
	case f.entries == nil:
		return nil, fmt.Errorf("%s holds no %s, Rancher cluster with an aksConfig, or aksConfig block", file, api.Kind)
	}
	return f.entries, nil
}

// parse returns nodes, which keep each scalar's place and its text as written.
func parse(data []byte) (documents []*yaml.Node, err error) {
	if isJSON(data) {
		return parseJSON(data)
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document.Content...)
	}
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

// isJSON reports whether data is JSON values, one after another.
func isJSON(data []byte) bool {
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// reader collects the entries and problems of one file.
type reader struct {
	file     string
	entries  []Entry
	problems []error

	// sizes holds the expanded size of each anchor, and aliased sums those of all aliases.
	sizes   map[*yaml.Node]int
	aliased int
}

func (f *reader) problem(at *yaml.Node, format string, args ...any) {
	switch {
	case len(f.problems) < maxProblems:
		f.problems = append(f.problems, fmt.Errorf("%s:%d:%d: %s", f.file, at.Line, at.Column, fmt.Sprintf(format, args...)))
	case len(f.problems) == maxProblems:
		f.problems = append(f.problems, fmt.Errorf("%s has more problems than these", f.file))
	}
}
