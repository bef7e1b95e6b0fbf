package specfile_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/specfile"
)

const (
	block = `clusterName: shop
kubernetesVersion: 1.30
monitoring: null
tags: {Größe: 007, ok: no, icon: 🚀, since: 2024-01-02}
authorizedIpRanges: []
nodePools:
- name: np1
  count: 2
  maxSurge: 1
  enableAutoScaling: false
  availabilityZones: [1, 2]
`
	blockJSON = `{"clusterName": "shop", "kubernetesVersion": 1.30, "monitoring": null, "authorizedIpRanges": [],
	"tags": {"Gr\u00f6\u00dfe": "007", "ok": "no", "icon": "\ud83d\ude80", "since": "2024-01-02"},
	"nodePools": [{"name": "np1", "count": 2.0, "maxSurge": "1", "enableAutoScaling": false, "availabilityZones": [1, "2"]}]}`

	header = "apiVersion: aks.cattle.io/v1\nkind: AKSClusterConfig\nmetadata: {name: c-1, namespace: team}\n"
)

var (
	config     = header + "spec:\n" + indent(block)
	configJSON = `{"apiVersion": "aks.cattle.io/v1", "kind": "AKSClusterConfig", "metadata": {"name": "c-1", "namespace": "team"}, "spec": ` + blockJSON + `}`
	management = "apiVersion: management.cattle.io/v3\nkind: Cluster\nmetadata: {name: c-1}\nspec:\n  displayName: " +
		"shop\n  aksConfig:\n" + indent(indent(block))

	spec = api.Spec{
		ClusterName: "shop", KubernetesVersion: "1.30", AuthorizedIPRanges: []string{},
		Tags: map[string]string{"Größe": "007", "ok": "no", "icon": "🚀", "since": "2024-01-02"},
		NodePools: []api.NodePool{
			{
				Name: "np1", Count: new(int64(2)), MaxSurge: "1", EnableAutoScaling: new(false),
				AvailabilityZones: []string{"1", "2"},
			},
		},
	}
)

func indent(s string) string {
	return "  " + strings.ReplaceAll(strings.TrimSuffix(s, "\n"), "\n", "\n  ") + "\n"
}

func item(s string) string { return "-" + indent(s)[1:] }

func utf16(t *testing.T, order unicode.Endianness, s string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func read(t *testing.T, file string) []specfile.Entry {
	t.Helper()
	entries, err := specfile.Read("f", strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func TestEveryFormGivesTheSameSpec(t *testing.T) {
	t.Parallel()
	const other = "apiVersion: management.cattle.io/v3\nkind: Cluster\nmetadata: {name: c-2}\nspec: {eksConfig: " +
		"{region: x}, aksConfig: null}\n"
	for name, test := range map[string]struct {
		file string
		// want has the namespace/name of each entry.
		want []string
	}{
		"a config":              {config, []string{"team/c-1"}},
		"JSON":                  {configJSON, []string{"team/c-1"}},
		"JSON objects in a row": {configJSON + "\n" + configJSON, []string{"team/c-1", "team/c-1"}},
		"a JSON array":          {"[" + configJSON + "]", []string{"team/c-1"}},
		"documents of mixed kinds": {
			"---\n# none\n---\n" + config + "---\nkind: Secret\n---\n" + management, []string{"team/c-1", "/c-1"},
		},
		"a list from kubectl": {
			"kind: List\nitems:\n" + item(config+"status: {phase: active}\n") + item(config),
			[]string{"team/c-1", "team/c-1"},
		},
		"Rancher's list":        {"kind: List\nitems:\n" + item(other) + item(management), []string{"/c-1"}},
		"an indented block":     {indent("aksConfig:\n" + indent(block) + "displayName: shop\n"), []string{"/"}},
		"a block under spec":    {"spec:\n  aksConfig:\n" + indent(indent(block)), []string{"/"}},
		"a spec alone":          {"spec:\n" + indent(block), []string{"/"}},
		"the inside of a block": {block, []string{"/"}},
		"a byte-order mark":     {"\ufeff" + configJSON, []string{"team/c-1"}},
		"CRLF":                  {strings.ReplaceAll(config, "\n", "\r\n"), []string{"team/c-1"}},
		"UTF-16 from PowerShell": {
			utf16(t, unicode.LittleEndian, strings.ReplaceAll(config, "\n", "\r\n")), []string{"team/c-1"},
		},
		"big-endian UTF-16 of JSON": {utf16(t, unicode.BigEndian, configJSON), []string{"team/c-1"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			entries := read(t, test.file)
			var names []string
			for _, entry := range entries {
				names = append(names, entry.Namespace+"/"+entry.Name)
				if diff := cmp.Diff(spec, entry.Spec); diff != "" {
					t.Errorf("the spec at %s (-want +got):\n%s", entry.Place, diff)
				}
			}
			if !cmp.Equal(names, test.want) {
				t.Errorf("the entries are %q, want %q", names, test.want)
			}
		})
	}
}

func TestAPoolMayMergeAnotherAndOverrideIt(t *testing.T) {
	t.Parallel()
	entries := read(t,
		"nodePools:\n- &first {name: a, vmSize: big, mode: System}\n- {name: b, <<: [*first], mode: User}\n")
	want := []api.NodePool{{Name: "a", VMSize: "big", Mode: "System"}, {Name: "b", VMSize: "big", Mode: "User"}}
	if diff := cmp.Diff(want, entries[0].Spec.NodePools); diff != "" {
		t.Errorf("the pools (-want +got):\n%s", diff)
	}
}

func TestItemsAndDocumentsMayShareAnAnchor(t *testing.T) {
	t.Parallel()
	entries := read(t, "items:\n- &first {clusterName: a}\n- <<: *first\nkind: List\n---\n<<: *first\n")
	shared := api.Spec{ClusterName: "a"}
	want := []specfile.Entry{{Place: "f:2", Spec: shared}, {Place: "f:3", Spec: shared}, {Place: "f:6", Spec: shared}}
	if diff := cmp.Diff(want, entries); diff != "" {
		t.Errorf("the entries (-want +got):\n%s", diff)
	}
}

func TestOnlyAConfigsOwnAnnotationsAreRead(t *testing.T) {
	t.Parallel()
	annotated := strings.ReplaceAll(config+"---\n"+management, "{name: c-1",
		"{annotations: {aksflow.io/paused: true}, name: c-1")
	entries := read(t, annotated)
	if got := entries[0].Annotations[api.AnnotationPaused]; got != "true" || entries[1].Annotations != nil {
		t.Errorf("the annotations are %v and %v, want the config's alone", entries[0].Annotations, entries[1].Annotations)
	}
}

func TestAMistakeIsNamedWithItsPlace(t *testing.T) {
	t.Parallel()
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for name, test := range map[string]struct{ file, want string }{
		"a misspelt key":          {header + "spec:\n  kubernetesVerison: '1.30'", `f:5:3: unknown key "kubernetesVerison" in spec; did you mean "kubernetesVersion"?`},
		"a key in the wrong case": {"nodePools: [{vmsize: x}]", `f:1:14: unknown key "vmsize" in spec.nodePools[0]; did you mean "vmSize"?`},
		"a key like no other":     {"clusterName: a\ncolour: red", `f:2:1: unknown key "colour" in spec`},
		"a key in JSON": {
			"{\"clusterName\": \"é\",\r\n \"tags\": {\"é\": \"\"}, \"tag\": {}}",
			`f:2:21: unknown key "tag" in spec; did you mean "tags"?`,
		},
		"misspelt annotations": {"metadata: {anotations: {}}\nspec: {clusterName: a}", `f:1:12: unknown key "anotations" in metadata; did you mean "annotations"?`},
		"a misspelt kind":      {"kind: AKSClusterConfg", `f:1:7: unknown kind "AKSClusterConfg"; did you mean "AKSClusterConfig"?`},
		"Rancher's misspelt kind": {
			"apiVersion: management.cattle.io/v3\nkind: cluster", `f:2:7: unknown kind "cluster"; did you mean "Cluster"?`,
		},
		"a misspelt Standard": {
			"apiVersion: aksflow.io/v1alpha1\nkind: Standrad", `f:2:7: unknown kind "Standrad"; did you mean "Standard"?`,
		},
		"Rancher's misspelt group": {
			"apiVersion: management.catle.io/v3\nkind: Cluster\nspec: {aksConfig: {clusterName: a}}",
			`f:1:13: the apiVersion of Rancher's Cluster is management.cattle.io/v3, not "management.catle.io/v3"`,
		},
		"days in a Standard": {
			"apiVersion: aksflow.io/v1alpha1\nkind: Standard\nspec: {stages: [{soak: 1d}]}",
			`f:3:24: spec.stages[0].soak is "1d", which Kubernetes refuses: write 24h0m0s`,
		},
		"a number for a Standard's text": {
			"apiVersion: aksflow.io/v1alpha1\nkind: Standard\nspec: {require: {kubernetesVersion: 1.30}}",
			`f:3:37: spec.require.kubernetesVersion is 1.30, which Kubernetes takes as text only in quotes`,
		},
		"a misspelt block": {"aksconfig: {}", `f:1:1: unknown key "aksconfig" in the document; did you mean "aksConfig"?`},
		"Rancher's misspelt": {
			"kind: Cluster\nspec: {aksConfg: {}}", `f:2:8: unknown key "aksConfg" in spec; did you mean "aksConfig"?`,
		},
		"a lost indent": {
			"aksConfig:\n  clusterName: a\ntags: {}", "f:3:1: tags is beside aksConfig: indent it to put it inside",
		},
		"another apiVersion": {strings.Replace(config, "/v1", "/v2", 1), `f:1:13: the apiVersion of an AKSClusterConfig is aks.cattle.io/v1, not "aks.cattle.io/v2"`},
		"no spec":            {header, "f:1:1: the config has no spec"},
		"no name": {
			strings.Replace(config, "name: c-1, ", "", 1), "f:1:1: the config has no metadata.name",
		},
		"a duplicate key": {"tags:\n  a: x\n  a: y", `f:3:3: duplicate key "a", first given on line 2`},
		"a duplicate in JSON": {
			`{"imported": true, "imported": false}`, `f:1:20: duplicate key "imported", first given on line 1`,
		},
		"a fraction":        {"nodePools: [{count: 2.5}]", `f:1:21: spec.nodePools[0].count must be a whole number, without quotes or leading zeros; it is "2.5"`},
		"what may be octal": {"nodePools: [{count: 010}]", `f:1:21: spec.nodePools[0].count must be a whole number, without quotes or leading zeros; it is "010"`},
		"a quoted flag":     {"imported: 'no'", `f:1:11: spec.imported must be true or false, without quotes; it is "no"`},
		"one value for a list": {
			"authorizedIpRanges: 10.0.0.0/8", "f:1:21: spec.authorizedIpRanges must be a list, not a single value",
		},
		"a tag with no value": {"tags: {a: ~}", `f:1:11: spec.tags["a"] has no value: give one, in quotes if it is empty, or remove the entry`},
		"another tool's tag": {
			"clusterName: !Ref name",
			"f:1:14: spec.clusterName has the YAML tag !Ref, which aksflow does not read: put the text in quotes",
		},
		"two mistakes": {
			"imported: 3\ntags: []",
			"f:1:11: spec.imported must be true or false, without quotes; it is \"3\"\nf:2:7: spec.tags must be keys with " +
				"values, not a list",
		},
		"an alias bomb":      {bomb, "f:7:20: aliases expand the file by over 32 MiB, so it is not read"},
		"an alias to itself": {"&a {items: [*a]}", "f:1:13: the alias *a is inside its own anchor"},
		"Windows-1252": {
			"tags: {a: Gr\xf6\xdfe}", "f is not UTF-8, nor UTF-16 with a byte-order mark: save it as UTF-8",
		},
		"a tab": {
			"tags:\n\ta: b",
			"f is not valid YAML or JSON: line 2: found character that cannot start any token. " +
				"Line 2 is indented with a tab: use spaces",
		},
		"a Markdown fence": {
			"```yaml\ntags: {}\n```",
			"f is not valid YAML or JSON: found character that cannot start any token. " +
				"Line 1 has a Markdown fence: remove it",
		},
		"prose": {"hello", "f:1:1: a document must be keys with values, not a single value"},
		"an empty file": {
			"", "f holds no AKSClusterConfig, Rancher cluster with an aksConfig, or aksConfig block",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := specfile.Read("f", strings.NewReader(test.file)); err == nil || err.Error() != test.want {
				t.Errorf("the error is\n%v\nwant\n%s", err, test.want)
			}
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestInputWithoutEndIsRefused(t *testing.T) {
	t.Parallel()
	_, err := specfile.Read("f", io.MultiReader(strings.NewReader(config), endless{}))
	if err == nil || !strings.Contains(err.Error(), "over 64 MiB") {
		t.Errorf("the error is %v, want the limit named", err)
	}
}

func FuzzAnyFileGivesSpecsOrAnError(f *testing.F) {
	for _, seed := range []string{config, configJSON, management, "a: &a {b: c}\nspec: {<<: *a}", "}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		if entries, err := specfile.Read("f", strings.NewReader(file)); (len(entries) == 0) == (err == nil) {
			t.Errorf("got %d entries and the error %v", len(entries), err)
		}
	})
}
