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
	"github.com/aksflow/aksflow/api/v1alpha1"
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
	// Home is the object that the file describes.
	Home Home
	// Fate is what Terraform does to the cluster, and is empty for any other file.
	Fate Fate
	// Unknown names the values that Terraform learns only when it applies. The spec has the earlier ones.
	Unknown []string
	Notes   []string
	// Standard is set if the entry is one, in place of a spec.
	Standard *v1alpha1.Standard
	// Place is where the entry starts, as file:line.
	Place string
}

// Home is the object that has a spec, and whose annotations a file may therefore add and drop.
type Home int

// The homes.
const (
	// NoHome is that of a bare block.
	NoHome Home = iota
	InConfig
	InRancher
)

// Fate is what becomes of a cluster.
type Fate string

// The fates.
const (
	Created Fate = "created"
	Updated Fate = "updated"
	Deleted Fate = "deleted"
	// Replaced is deleted, and created anew.
	Replaced Fate = "replaced"
)

// Read returns every spec in a file, or its problems as joined errors that each
// give their place. A file without any spec is a problem too.
func Read(file string, r io.Reader) ([]Entry, error) {
	data, err := readText(file, r, maxSize)
	if err != nil {
		return nil, err
	}
	return entriesOf(file, data)
}

func entriesOf(file string, data []byte) ([]Entry, error) {
	if fromTerraform.Match(data[:min(len(data), terraformHead)]) {
		return readTerraform(file, data)
	} else if isJSON(data) {
		return collect(file, data, parseJSON)
	}
	entries, err := collect(file, data, parseYAMLParts)
	if errors.Is(err, errBadCut) {
		return collect(file, data, parseYAML)
	}
	return entries, err
}

func readText(file string, r io.Reader, limit int) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > limit {
		return nil, fmt.Errorf("%s is over %d MiB, the most that aksflow reads", file, limit>>20)
	}
	if bytes.HasPrefix(raw, []byte("PK\x03\x04")) {
		return nil, fmt.Errorf("%s is a zip archive. If it is a plan of Terraform, give what terraform show -json prints",
			file)
	}
	data, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), raw)
	if err != nil {
		return nil, fmt.Errorf("%s %w", file, errNotText)
	}
	return data, nil
}

// Each follows the name of a file.
var (
	errNotText = errors.New("is not UTF-8, nor UTF-16 with a byte-order mark: save it as UTF-8")
	errNoSpec  = errors.New("holds no " + api.Kind + ", Rancher cluster with an aksConfig, or aksConfig block")
)

// parser hands over nodes, which keep each scalar's place and its text as written.
type parser func(data []byte, visit func(*yaml.Node)) error

// collect takes the entries from each node as it is parsed, and keeps no node.
func collect(file string, data []byte, parse parser) ([]Entry, error) {
	content := &reader{file: file}
	if err := content.visitAll(data, parse, content.document); err != nil {
		return nil, err
	}
	if content.entries == nil {
		return nil, fmt.Errorf("%s %w", file, errNoSpec)
	}
	return content.entries, nil
}

// visitAll hands each document to visit, and returns the file's problems.
func (f *reader) visitAll(data []byte, parse parser, visit func(*yaml.Node)) error {
	// A problem of structure hides those of content, wherever in the file it is.
	structure := &reader{file: f.file, sizes: map[position]int{}}
	err := parse(data, func(node *yaml.Node) {
		structure.inspect(node)
		if structure.problems == nil { // What follows relies on aliases that end.
			visit(node)
		}
	})
	if large, ok := errors.AsType[tooLargeError](err); ok {
		return fmt.Errorf("%s:%d:%d: %w", f.file, large.line, large.column, err)
	}
	switch {
	case errors.Is(err, errBadCut):
		return err
	case err != nil:
		return fmt.Errorf("%s is not valid YAML or JSON: %s%s",
			f.file, strings.TrimPrefix(err.Error(), "yaml: "), likelyCause(data))
	case structure.problems != nil:
		return errors.Join(structure.problems...)
	}
	return errors.Join(f.problems...)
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
	// forKubectl is set within an object that only kubectl applies, so that nothing passes here that fails there.
	forKubectl bool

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
