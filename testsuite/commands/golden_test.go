package commands

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"

	"github.com/google/go-cmp/cmp"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// varying is what differs from one run of a test to the next.
var varying = []struct {
	pattern *regexp.Regexp
	as      string
}{
	{regexp.MustCompile(`\b(c|cc|shop)-\d{5}\b`), "$1-NNNNN"},
	{regexp.MustCompile(`\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`), "UUID"},
	{regexp.MustCompile(`\bsandbox-[A-Z2-7]{26}\b`), "NAMESPACE"},
	{regexp.MustCompile(`\b[0-9a-f]{16}\b`), "HASH"},
	{regexp.MustCompile(`127\.0\.0\.1:\d+`), "HOST"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?`), "TIME"},
	{regexp.MustCompile(`\b(for|in|after) (\d+[ms])+\b`), "$1 DURATION"},
	{regexp.MustCompile(`in (about|at least) \w+ \([^)]+\)`), "in ESTIMATE"},
	{regexp.MustCompile(`\b\d+d +`), "AGE  "},

	{regexp.MustCompile(`\bv1\.\d+\.\d+\S*`), "VERSION"},
}

// golden compares the output with testdata/NAME.golden.
func (r result) golden(name string) {
	r.t.Helper()
	got := r.stdout
	if r.stderr != "" {
		got += "-- stderr --\n" + r.stderr
	}
	for _, v := range varying {
		got = v.pattern.ReplaceAllString(got, v.as)
	}
	path := filepath.Join("testdata", name+".golden")
	if *update {
		rig.Must(r.t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	rig.Must(r.t, err)
	if diff := cmp.Diff(string(want), got); diff != "" {
		r.t.Errorf("the output differs from %s (-want +got); -update rewrites it:\n%s", path, diff)
	}
}
