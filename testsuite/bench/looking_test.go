//go:build bench

package bench

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/testsuite/internal/chromium"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// tenThousand looks at the largest fleet that a rollout takes, and then rolls a change through it.
func tenThousand(t *testing.T, r *report) {
	b := rollOut{
		goal{work: "A rollout of 10,000 in 50 subscriptions, 500 at a time", target: "20 minutes, 600 MiB"},
		[]int{500, 1500, 8000},
		500, 50,
	}
	f := newFleet(t)
	clusters := b.add(f)
	looking(t, f, clusters, r)
	b.measureOn(f, clusters, r)
}

// statusAlone is the first rows of [tenThousand], for those who work on that command.
func statusAlone(t *testing.T, r *report) {
	f := newFleet(t)
	f.standalone = true
	f.add(10_000, 50)
	timeStatus(t, f, r)
}

// timeStatus holds aksflow status against the list that it cannot do without. They take turns, and the best counts.
func timeStatus(t *testing.T, f *fleet, r *report) {
	t.Helper()
	var command, list []time.Duration
	for range 3 {
		began := time.Now()
		f.Paste(t, "kubectl get --raw /apis/"+api.GroupVersion.String()+"/aksclusterconfigs >/dev/null")
		list = append(list, time.Since(began))
		began = time.Now()
		rig.Must(t, rig.Command(t, f.Environ(), "status").Run())
		command = append(command, time.Since(began))
	}
	took, floor := slices.Min(command), slices.Min(list)
	r.add(goal{work: fmt.Sprintf("aksflow status on %d clusters", f.size), target: "1.25 times the list"},
		"%s, %.2f times the list", seconds(took), took.Seconds()/floor.Seconds())
	r.add(goal{work: "  the API server's list alone"}, "%s", seconds(floor))
}

// looking times what people wait for when they look at a fleet.
func looking(t *testing.T, f *fleet, clusters []*rig.Cluster, r *report) {
	t.Helper()
	timeStatus(t, f, r)
	t.Run("page", func(t *testing.T) {
		tab := chromium.Open(t)
		shows := func(text string) error {
			return wait.PollUntilContextTimeout(tab, 10*time.Millisecond, time.Minute, true,
				func(ctx context.Context) (bool, error) {
					return chromedp.Run(ctx, chromedp.Evaluate[bool](fmt.Sprintf("document.body.textContent.includes(%q)", text)))
				})
		}
		began, all := time.Now(), fmt.Sprintf("of %d clusters", len(clusters))
		ui := rig.Spawn(t, f.Environ(), "ui")
		ui.WaitOutput("Ctrl-C")
		address := regexp.MustCompile(`http://\S+`).FindString(ui.Output())
		rig.Must(t, errors.Join(chromedp.Do(tab, chromedp.Navigate(address)), shows(all)))
		r.add(goal{work: "aksflow ui fills its cache"}, "%s", seconds(time.Since(began)))

		var load, change time.Duration
		for _, c := range clusters[len(clusters)-10:] {
			start := time.Now()
			rig.Must(t, errors.Join(chromedp.Do(tab, chromedp.Navigate(address)), shows(all)))
			load, start = max(load, time.Since(start)), time.Now()
			// No operator runs, so the cluster is queued, which brings it to the top.
			annotate := func(value string) error {
				return f.Kube.Patch(t.Context(), configOf(c),
					mergePatch(`{"metadata":{"annotations":{%q:%s}}}`, api.AnnotationRetry, value))
			}
			rig.Must(t, errors.Join(annotate(`"1"`), shows(c.Spec.ClusterName)))
			change = max(change, time.Since(start))
			rig.Must(t, annotate("null"))
		}
		requests, _ := calls(clusters, began)
		r.add(goal{work: "  the page loads in Chromium, worst of 10", target: "1 s"}, "%s", seconds(load))
		r.add(goal{work: "  a change shows, worst of 10", target: "1 s"}, "%s", seconds(change))
		r.add(goal{work: "  Azure calls", target: "0"}, "%d", requests)
	})
}
