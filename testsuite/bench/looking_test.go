//go:build bench

package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/testsuite/internal/chromium"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// looking times what people wait for when they look at a fleet.
func looking(t *testing.T, r *report) {
	f := newFleet(t)
	f.standalone = true
	clusters := f.add(rollout.MaxMembers, 50)
	began := time.Now()
	rig.Must(t, rig.Command(t, f.Environ(), "status").Run())
	r.add(goal{work: fmt.Sprintf("aksflow status on %d clusters", len(clusters)), target: "3 s"}, "%s", seconds(time.Since(began)))

	t.Run("page", func(t *testing.T) {
		tab := chromium.Open(t)
		shows := func(text string) error {
			return wait.PollUntilContextTimeout(tab, 10*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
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
				return f.Kube.Patch(t.Context(), configOf(c), mergePatch(`{"metadata":{"annotations":{%q:%s}}}`, api.AnnotationRetry, value))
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

	// Its first members show that Kubernetes and Temporal take a rollout of that size.
	startOperator(t, f.Env, 0)
	began = time.Now()
	f.StartRollout(t, "q1", v1alpha1.RolloutSpec{
		Change: &v1alpha1.Change{Tags: map[string]*string{"team": new("shop")}}, Stages: []v1alpha1.Stage{{Name: "all", MaxParallel: new(intstr.FromInt(20))}},
	})
	var started *v1alpha1.Rollout
	rig.Eventually(t, func() error {
		started = f.Rollout(t, "q1")
		return rig.Unless(started.Status.Done >= 40, "%s", started.Status.Message)
	})
	object, err := json.Marshal(started)
	rig.Must(t, err)
	r.add(goal{work: fmt.Sprintf("A rollout of %d has its first 40 done", started.Status.Total), target: "under 1.5 MiB"}, "%s, %d KiB", seconds(time.Since(began)), len(object)>>10)
}
