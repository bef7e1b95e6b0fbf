package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// format is the value of -o. What it prints is a released format: fields are only ever added.
type format string

const (
	forPeople = ""
	asJSON    = "json"
	asYAML    = "yaml"
)

// formatFlag sets a format to one of the choices.
type formatFlag struct {
	value   *format
	choices []string
}

// addFlag offers JSON, YAML and the further formats.
func (f *format) addFlag(cmd *cobra.Command, further ...string) {
	flag := formatFlag{f, append([]string{asJSON, asYAML}, further...)}
	cmd.Flags().VarP(flag, "output", "o", "print for a program: "+flag.list())
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(flag.choices, cobra.ShellCompDirectiveNoFileComp))
}

func (f formatFlag) String() string { return string(*f.value) }
func (f formatFlag) Type() string   { return "format" }

func (f formatFlag) list() string {
	last := len(f.choices) - 1
	return strings.Join(f.choices[:last], ", ") + " or " + f.choices[last]
}

func (f formatFlag) Set(value string) error {
	*f.value = format(value)
	if !slices.Contains(f.choices, value) {
		return errors.New("use " + f.list())
	}
	return nil
}

// itemList is the output of a command about several things.
type itemList[T any] struct {
	Items []T `json:"items"`
}

// printList prints the items for a program, or has show print them for people.
func printList[T any](p *printer, f format, items []T, show func(*printer, []T)) error {
	if f != forPeople {
		return encodeList(p.out, f, items)
	}
	show(p, items)
	return nil
}

// unescaped matches the controls that encoding/json leaves for a terminal to act on.
var unescaped = regexp.MustCompile(`[\x{7f}-\x{9f}\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

func encode[T any](w io.Writer, f format, value T) error {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	data := unescaped.ReplaceAllFunc(b.Bytes(), func(r []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, bytes.Runes(r)[0])
	})
	if err == nil && f == asYAML {
		data, err = yaml.JSONToYAML(data)
	}
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// encodeList prints what encode prints for a list, one item at a time, because
// encoding takes many times the memory of its result.
func encodeList[T any](w io.Writer, f format, items []T) error {
	if len(items) == 0 {
		return encode(w, f, itemList[T]{[]T{}}) // Not null, which jq could not iterate over.
	}
	opening, separator, closing := "{\n  \"items\": [\n", ",\n", "\n  ]\n}\n"
	if f == asYAML {
		opening, separator, closing = "items:\n", "", ""
	}
	before := opening
	for _, item := range items {
		// In a list of its own, an item is indented and folded as in the whole list.
		var one strings.Builder
		if err := encode(&one, f, itemList[T]{[]T{item}}); err != nil {
			return err
		}
		if _, err := io.WriteString(w,
			before+strings.TrimSuffix(strings.TrimPrefix(one.String(), opening), closing)); err != nil {
			return err
		}
		before = separator
	}
	_, err := io.WriteString(w, closing)
	return err
}

// encodeNext prints one of a stream of values.
func encodeNext[T any](w io.Writer, f format, value T) error {
	if f == asYAML {
		fmt.Fprintln(w, "---")
	}
	return encode(w, f, value)
}
