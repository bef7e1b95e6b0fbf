//go:build bench

package bench

import (
	"flag"
	"testing"
)

var previous = flag.String("previous", "",
	"the `binary` of the last release, to measure beside this tree. Its name must be aksflow")

// besidePrevious measures the last release and this tree one after the other, and gives the ratios.
func besidePrevious(t *testing.T, r *report) {
	if *previous == "" {
		t.Skip("needs -previous")
	}
	measure := func(name, path string) *report {
		own := &report{}
		binary = path
		defer func() { binary = "" }()
		t.Run(name+"-latency", func(t *testing.T) { latency(t, own) })
		t.Run(name+"-fleet", func(t *testing.T) {
			upgrade{goal: goal{work: "200 clusters, " + name}, clusters: 200, subscriptions: 1}.measure(t, own)
		})
		r.rows = append(r.rows, own.rows...)
		return own
	}
	before, now := measure("previous", *previous), measure("current", "")
	r.add(goal{work: "Reads of the API server for an update", target: "10"},
		"%.1f, and %.1f in the last release", now.readsPerUpdate, before.readsPerUpdate)
	r.add(goal{work: "CPU for an update, against the last release", target: "0.8"},
		"%.2f", now.cpuPerUpdate.Seconds()/before.cpuPerUpdate.Seconds())
	r.add(goal{work: "Edit to first write, against the last release", target: "0.6"},
		"%.2f", now.toFirstWrite.Seconds()/before.toFirstWrite.Seconds())
}
