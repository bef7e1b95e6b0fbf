package specfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/internal/specfile"
)

const (
	limit    = 3 << 20
	tooLarge = ": the object is over 3 MiB, the most that Kubernetes takes"
)

// withZones returns an object of about size bytes. It has many small values, which cost the most to parse.
func withZones(size int) string {
	return "nodePools:\n- availabilityZones:\n" + strings.Repeat("  - zone\n", size/9)
}

func withZonesJSON(size int) string {
	return `{"nodePools": [{"availabilityZones": [` + strings.Repeat(`"zone",`, size/7) + `"zone"]}]}`
}

func TestTheLimitIsForEachObjectInAnyStyle(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("x", limit*2/3)
	fits := `{"clusterName": "` + text + `"}`
	pool := "- name: np\n  nodeLabels:\n"
	for i := range 20 {
		pool += fmt.Sprintf("    example.com/%063d: %063d\n", i, i)
	}
	pools := "nodePools:\n" + strings.Repeat(pool, 100)
	stored := "kind: AKSClusterConfig\nmetadata:\n  name: a\n  annotations:\n    applied: |\n" +
		indent(indent(indent(pools))) +
		"  managedFields:\n" + indent(item(pools)) + "spec:\n" + indent(pools)
	for name, test := range map[string]struct{ file, wantPlace string }{
		"100 pools with 20 labels": {file: "items:\n" + item(stored)},
		"documents":                {file: fits + "\n---\n" + fits},
		"documents that end in CR": {file: "clusterName: " + text + "\r---\rclusterName: " + text},
		"a list":                   {file: "kind: List\nitems:\n" + item(fits) + item(fits)},
		"a flow list":              {file: "kind: List\nitems: [" + fits + ", " + fits + "]"},
		"a bare flow list":         {file: "# YAML\n[" + fits + ", " + fits + "]"},
		"a JSON list":              {file: `{"items": [` + fits + ", " + fits + "]}"},
		"spaces in JSON":           {file: `{"clusterName":` + strings.Repeat(" ", limit) + `"a"}`},
		"too much in a flow list":  {"items: [{clusterName: " + text + text + "}]", "f:1:9"},
		"too much by an alias":     {"clusterName: &a " + text + "\ndnsPrefix: *a", "f:1:1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if test.wantPlace == "" {
				read(t, test.file)
			} else if _, err := specfile.Read("f", strings.NewReader(test.file)); err == nil ||
				err.Error() != test.wantPlace+tooLarge {
				t.Errorf("the error is %v, want %s", err, test.wantPlace+tooLarge)
			}
		})
	}
}
