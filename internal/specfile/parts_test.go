package specfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

func TestManyObjectsAreParsedOneAtATime(t *testing.T) {
	t.Parallel()
	const object, count = `{"clusterName": "a"}`, 100
	array := "[" + strings.Repeat(object+",", count-1) + object + "]"
	for name, test := range map[string]struct {
		parse parser
		file  string
	}{
		"documents": {parseYAMLParts, strings.Repeat("---\nclusterName: a\n", count)},
		"a list": {
			parseYAMLParts, "apiVersion: v1\nitems:\n" + strings.Repeat("- clusterName: a\n", count) + "kind: List\n",
		},
		"an indented list": {
			parseYAMLParts, "---\r\nitems: # all\r\n" + strings.Repeat("# one\r\n  - clusterName: a\r\n", count),
		},
		"a bare list":   {parseYAMLParts, "---\n" + strings.Repeat("- clusterName: a\n", count)},
		"JSON in a row": {parseJSON, strings.Repeat(object, count)},
		"a JSON array":  {parseJSON, array},
		"a JSON list":   {parseJSON, `{"items": ` + array + `, "kind": "List"}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := &reader{}
			err := test.parse([]byte(test.file), func(node *yaml.Node) {
				before := len(f.entries)
				f.document(node)
				if len(f.entries) > before+1 {
					t.Errorf("one node holds %d objects", len(f.entries)-before)
				}
			})
			if err != nil || len(f.entries) != count {
				t.Errorf("got %d entries and the error %v, want %d entries", len(f.entries), err, count)
			}
		})
	}
}

func FuzzCuttingAFileKeepsItsMeaning(f *testing.F) {
	for _, seed := range []string{
		"kind: List\nitems:\n- clusterName: a\n\n# b\n- clusterName: b\nmetadata: {}\n---\nclusterName: c",
		"items:\n  - clusterName: |+\n      ---\n      - a\n\n  -\n    dnsPrefix: b\n...\n",
		"items:\n- &a {clusterName: a}\n- <<: *a\n---\n*a",
		"shared: &a a\nitems:\n- clusterName: *a\n",
		"items:\n- clusterName: *a\nshared: &a a\n",
		"items:\n- clusterName: 'a\n- b'\n",
		"items:\n- clusterName: 'a\nb: c'\n",
		"clusterName: 'a\nitems:\n- dnsPrefix: b\nc'\n",
		"{\nitems:\n- clusterName: a\n}",
		"items:\n  - clusterName: a\n- clusterName: b\n",
		"items:\nitems:\n- clusterName: a\n",
		"kind: List\nitems:\n- clusterName: a\nkind: List\n",
		"items:\n- clusterName: \"a\u2028b\"\r- dnsPrefix: b\n- dnsPrefix: c\n",
		"%YAML 1.1\n---\n- clusterName: a\n- imported: 3\n",
		"- clusterName: a\n...\n- clusterName: b\n",
		"- clusterName: a\nkind: List\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		got, err := collect("f", []byte(file), parseYAMLParts)
		if errors.Is(err, errBadCut) || !utf8.ValidString(file) {
			return
		}
		want, wantErr := collect("f", []byte(file), parseYAML)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("the entries (-whole +cut):\n%s", diff)
		}
		if got, want := sortedLines(err), sortedLines(wantErr); !cmp.Equal(got, want) {
			t.Errorf("the errors are %q, want %q", got, want)
		}
	})
}

// sortedLines hides that a list's own problems may come before or after those of its items.
func sortedLines(err error) []string {
	return slices.Sorted(strings.SplitSeq(fmt.Sprint(err), "\n"))
}
