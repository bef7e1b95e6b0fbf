package configs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
)

func object(phase api.Phase, record string) *api.AKSClusterConfig {
	config := &api.AKSClusterConfig{
		ObjectMeta: metav1.ObjectMeta{Namespace: "cattle-global-data", Name: "c-7k2mq", Generation: 7},
		Spec:       api.Spec{ClusterName: "shop-eu", NodePools: []api.NodePool{{Name: "np1"}}},
		Status:     api.Status{Phase: phase},
	}
	if record != "" {
		config.Annotations = map[string]string{api.AnnotationRecord: record}
	}
	return config
}

// The samples are what released versions stored, so they are never changed.
func TestEveryReleasedRecordOpensWhole(t *testing.T) {
	t.Parallel()
	samples, err := filepath.Glob("testdata/record-v*.json")
	if err != nil || !slices.Contains(samples, fmt.Sprintf("testdata/record-v%d.json", api.RecordVersion)) {
		t.Fatalf("want a sample of each format, found %q (%v)", samples, err)
	}
	for _, sample := range samples {
		stored, err := os.ReadFile(sample)
		if err != nil {
			t.Fatal(err)
		}
		c, err := Open(object(api.PhaseUpdating, string(stored)))
		if err != nil {
			t.Fatalf("%s: %v", sample, err)
		}
		if again, err := json.Marshal(c.Record); err != nil || !jsonpatch.Equal(c.stored.whole, again) {
			t.Errorf("%s is written back as %s (%v)", sample, again, err)
		}
	}
}

func TestARecordThatCannotBeTrustedIsRefusedWithItsFault(t *testing.T) {
	t.Parallel()
	for record, want := range map[string]string{
		`{"version":1,"config":"cattle-global-data/c-7k2`: "is damaged (unexpected end of JSON input)",
		`{}`:   `is damaged (it lacks "version" or "config")`,
		`null`: "is damaged",
		`{"version":2,"gzip":"bm90IGd6aXAgYXQgYWxs"}`:                             "is damaged (gzip: invalid header)",
		`{"version":1,"config":"cattle-global-data/c-7k2mq","cluster":"shop-eu"}`: `"shop-eu" is not a cluster's resource ID`,
		`{"version":2,"owned":"another shape"}`: "has format 2, and this aksflow " +
			"reads up to 1",
		`{"version":1,"config":"cattle-global-data/c-other","created":true}`: "was copied from " +
			"cattle-global-data/c-other",
	} {
		_, err := Open(object(api.PhaseActive, record))
		if failed := failure.Of(err); failed == nil || failed.Outcome != api.OutcomeRefused ||
			!strings.Contains(failed.Error(), want) {
			t.Errorf("%s: got %v, want a refusal with %q", record, err, want)
		}
	}
}

func TestATakeoverClaimsOnlyWhatThePhaseProves(t *testing.T) {
	t.Parallel()
	type claim struct{ Created, Settled, OwnsPool, Pending bool }
	for _, tc := range []struct {
		phase    api.Phase
		imported bool
		want     claim
	}{
		{api.PhaseNew, false, claim{}},
		{api.PhaseImporting, true, claim{}},
		{api.PhaseCreating, false, claim{Created: true, OwnsPool: true, Pending: true}},
		{api.PhaseUpdating, false, claim{Created: true, Settled: true, OwnsPool: true, Pending: true}},
		{api.PhaseActive, false, claim{Created: true, Settled: true, OwnsPool: true}},
		{api.PhaseActive, true, claim{Settled: true, OwnsPool: true}},
	} {
		config := object(tc.phase, "")
		config.Spec.Imported = tc.imported
		c, err := Open(config)
		if err != nil {
			t.Fatal(err)
		}
		_, ownsPool := c.Record.Owned.Pools["np1"]
		if diff := cmp.Diff(tc.want, claim{
			c.Record.Created, c.Record.Settled != nil, ownsPool, c.Record.Pending != nil,
		}); diff != "" {
			t.Errorf("phase %q, imported %t:\n%s", tc.phase, tc.imported, diff)
		}
	}
}

func TestALargeRecordIsCompressedAndKeepsWhatANewerReleaseAdded(t *testing.T) {
	t.Parallel()
	c, err := Open(object(api.PhaseActive, `{"version":1,"config":"cattle-global-data/c-7k2mq","future":[1]}`))
	if err != nil {
		t.Fatal(err)
	}
	c.Record.Report.Drift = slices.Repeat([]string{"a sentence"}, packAbove/10)
	packed, err := c.encodeWithin(c.Record, 0)
	if err != nil || len(packed) > packAbove/10 || !strings.HasPrefix(packed, `{"version":2,`) {
		t.Fatalf("the record is stored as %.80s (%v)", packed, err)
	}
	if c, err = Open(object(api.PhaseActive, packed)); err != nil || len(c.Record.Report.Drift) != packAbove/10 {
		t.Fatalf("it does not open whole: %v", err)
	}
	c.Record.Report.Drift = nil
	small, err := c.encodeWithin(c.Record, 0)
	if want := `{"version":1,"config":"cattle-global-data/c-7k2mq","future":[1]}`; err != nil ||
		!jsonpatch.Equal([]byte(small), []byte(want)) {
		t.Errorf("once small, it is stored as %s (%v)", small, err)
	}
}

// A record that can be opened is stored again as the same record.
func FuzzRecord(f *testing.F) {
	sample, err := os.ReadFile("testdata/record-v1.json")
	packed, packErr := stored{}.encode(sample, 0)
	if err := errors.Join(err, packErr); err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{
		string(sample), packed, `{"version":1,"config":"cattle-global-data/c-7k2mq","newer":[null]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, annotation string) {
		if _, err := Open(object(api.PhaseActive, annotation)); err != nil || annotation == "" {
			return
		}
		record, first, err := decode([]byte(annotation))
		before, knownErr := json.Marshal(record)
		written, writeErr := first.encode(before, 0)
		again, _, readErr := decode([]byte(written))
		after, againErr := json.Marshal(again)
		if err := errors.Join(err, knownErr, writeErr, readErr, againErr); err != nil || !bytes.Equal(before, after) {
			t.Errorf("%s is read back as %s (%v)", before, after, err)
		}
	})
}

func TestARecordOfTheLastReleaseKeepsTheRoutingThatItSettledWith(t *testing.T) {
	t.Parallel()
	c, err := Open(object(api.PhaseActive, `{"version":1,"config":"cattle-global-data/c-7k2mq","settled":{},"attempt":{"outcome":"settled","defaults":{"aksflow.io/routing":"off"}}}`))
	if err != nil || c.Record.Routing != "off" {
		t.Errorf("got %+v (%v)", c, err)
	}
}
