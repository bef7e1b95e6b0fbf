package main

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheChartFollowsTheTableOfAnnotations(t *testing.T) {
	t.Parallel()
	for file, part := range parts {
		want, err := render(file)
		if err != nil {
			t.Fatal(err)
		}
		got, err := os.ReadFile(chart + file)
		if err != nil {
			t.Fatal(err)
		}
		if !part.Match(got) {
			t.Errorf("%s has lost its generated part", file)
		}
		if diff := cmp.Diff(string(want), string(got)); diff != "" {
			t.Errorf("%s is stale; run make generate (-want +got):\n%s", file, diff)
		}
	}
}
