//go:build !race

package specfile_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/internal/specfile"
)

// The allocations are the whole process's, so this test is not parallel. Under the race
// detector they say nothing, since it makes sync.Pool drop what regexp would use again.
func TestAnOversizedObjectIsRefusedBeforeItIsAllParsed(t *testing.T) {
	large, largeJSON := withZones(2*limit), withZonesJSON(5*limit)
	for name, test := range map[string]struct{ file, place string }{
		"a document":       {"clusterName: a\n---\n# large\n" + large, "f:4:1"},
		"an item":          {"items:\n- clusterName: a\n" + item(large) + "kind: List\n", "f:3:3"},
		"an indented item": {"items:\n" + indent("- &a {clusterName: a}\n- *a\n"+item(large)), "f:4:5"},
		"CRLF":             {strings.ReplaceAll("items:\n"+item(large), "\n", "\r\n"), "f:2:3"},
		"JSON in an array": {"[{},\n " + largeJSON + "]", "f:2:2"},
		"JSON in a list":   {`{"items": [` + largeJSON + `], "kind": "List"}`, "f:1:12"},
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := specfile.Read("f", strings.NewReader(test.file))
			runtime.ReadMemStats(&after)
			if err == nil || err.Error() != test.place+tooLarge {
				t.Errorf("the error is %v, want %s", err, test.place+tooLarge)
			}
			if got, most := after.TotalAlloc-before.TotalAlloc, 25*uint64(len(test.file)); got > most {
				t.Errorf("%d bytes were allocated, want at most %d", got, most)
			}
		})
	}
}
