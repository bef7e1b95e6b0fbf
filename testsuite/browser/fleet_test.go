//go:build browser

package browser

import (
	"fmt"
	"regexp"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// serve starts aksflow ui, and returns its address.
func serve(t *testing.T, environ []string, args ...string) (*rig.Process, string) {
	t.Helper()
	ui := rig.Spawn(t, environ, append([]string{"ui"}, args...)...)
	ui.WaitOutput("Ctrl-C")
	return ui, regexp.MustCompile(`http://\S+`).FindString(ui.Output())
}

// fleetOf makes clusters named shop-ENV-N, whose labels are in Rancher.
func fleetOf(t *testing.T, e *rig.Env, environments ...string) (all []*rig.Cluster) {
	t.Helper()
	counts := map[string]int{}
	for _, env := range environments {
		counts[env]++
		c := e.NewCluster(t, emulator.Settings{})
		c.Spec.ClusterName = fmt.Sprintf("shop-%s-%d", env, counts[env])
		c.Spec.ResourceGroup = c.Spec.ClusterName
		if env == "dev" {
			c.Spec.ResourceLocation, c.Spec.KubernetesVersion = "westeurope", "1.30.0"
			c.Spec.NodePools[0].OrchestratorVersion, c.Spec.NodePools[1].OrchestratorVersion = "1.30.0", "1.30.0"
		}
		c.Create()
		rig.Must(t, standin.Save(t.Context(), e.Rancher, c.Name, standin.Metadata{Labels: map[string]string{"env": env}},
			func(*api.Spec) {}))
		all = append(all, c)
	}
	for _, c := range all {
		c.WaitSettled()
		c.WaitApplied()
		c.Forget()
	}
	return all
}

func TestAnOperatorLooksAfterAFleetOnThePage(t *testing.T) {
	e := rig.Private(t, rig.Rancher215.Options())
	e.Operate(t, rig.Operator{})
	ui, url := serve(t, e.Environ())
	p := openBrowser(t)
	p.open(url, "There are no clusters yet")
	p.look("fleet-empty")
	p.follow("Rollouts", "There are no rollouts")
	p.look("rollouts-empty")
	p.follow("Clusters", "There are no clusters yet")

	all := fleetOf(t, e, "dev", "dev", "staging", "staging", "prod", "prod", "prod", "prod")
	p.await("8 clusters", "8\n✓ settled")
	busy, failed, held := all[2], all[4], all[5]
	hold := busy.Hold(emulator.PutPool, "np3")
	busy.Edit(func(spec *api.Spec) {
		spec.Tags["team"], spec.KubernetesVersion, spec.NodePools[1] = "checkout", "1.30.0", sandbox.Pool("np3", 3)
	})
	failed.Sub.Inject(emulator.Fault{
		Effect: emulator.FailOperation, Kind: emulator.PutPool, Times: 1, Code: "ScaleFailed",
		Message: "The nodes did not become ready in time.",
	})
	failed.Edit(func(spec *api.Spec) { rig.Pool(spec, "np2").Count = new(int64(5)) })
	held.Annotate(api.AnnotationApproval, "required")
	e.Paste(t, "aksflow upgrade --to 1.30 --yes "+held.Name)
	p.await("ScaleFailed", "this needs approval", "add node pool [np3] (step")
	p.until(`[...document.querySelectorAll('#rows tbody th a')].slice(0, 3).map(a => a.innerText).join() == 'shop-prod-1,shop-prod-2,shop-staging-1'`)
	p.look("fleet")

	filterTheFleet(p, url)
	p.open(url, "8 clusters")
	p.follow("shop-staging-1", "This run", "Add node pool [np3]", "1.29.0", "Open in Temporal", "built-in default",
		"Past runs")
	p.look("cluster-busy")
	pauseAndAbort(p, busy, hold)

	p.open(url, "8 clusters")
	p.follow("shop-prod-1", "Failure", "ScaleFailed", "Last run")
	p.look("cluster-failed")
	p.follow("Retry", "What will follow", "node pool [np2]")
	p.confirm("Retry", "✓ settled")
	failed.WaitSettled()

	approveWhatIsShown(p, url, held)
	showDrift(p, url, all[6])
	rollOut(p, url, e, all[0], all[1], all[3])

	ui.Stop(syscall.SIGTERM)
	p.await("The connection to aksflow ui is lost")
	p.look("lost")
}

func filterTheFleet(p *page, url string) {
	// Chromium's own key event would also type the slash, whatever the page does with it.
	p.until(`(document.body.dispatchEvent(new KeyboardEvent('keydown', {key: '/', bubbles: true})), true)`)
	p.press("DEV-2")
	p.await("1 cluster, out of 8")
	p.until(`location.search == '?q=DEV-2' && document.activeElement.name == 'q'`)
	for query, want := range map[string]string{
		"label=env%3Dprod": "4 clusters, out", "state=failed": "1 cluster, out", "region=westeurope": "2 clusters, out",
		"version=1.30": "2 clusters, out", "q=nothing": "No cluster matches", "label=%3D%3D": "not a selector",
		"by=team": "no team",
	} {
		p.open(url+"?"+query, want)
	}
	p.open(url, "8 clusters")
	p.follow("needs approval", "1 cluster, out of 8", "shop-prod-2")
}

func pauseAndAbort(p *page, c *rig.Cluster, hold *emulator.Injection) {
	p.follow("Pause", "No further step starts")
	p.until(`(document.forms[0].elements.reason.value = 'INC-4711', true)`)
	p.confirm("Pause", "It is paused: INC-4711")
	p.follow("Resume", "What will follow")
	c.Annotate(api.AnnotationSafeguards, "strict")
	p.confirm("Resume", "has changed since the page was shown")
	p.until(`(location.assign(location.href), true)`)
	p.await("What will follow")
	p.confirm("Resume", "Node pools")
	p.until(`!document.body.innerText.includes('It is paused')`)
	p.follow("Abort", "an abort undoes nothing")
	p.look("confirm-abort")
	p.confirm("Abort", "the update was aborted")
	c.WaitOutcome(api.OutcomeStopped)
	hold.Remove()
}

func approveWhatIsShown(p *page, url string, c *rig.Cluster) {
	p.open(url, "8 clusters")
	p.follow(c.Spec.ClusterName, "Held steps", "Edited by admin (unverified)")
	p.look("cluster-held")
	p.follow("Approve", "exactly these steps", "1.30")
	p.look("confirm-approve")
	c.Edit(func(spec *api.Spec) { rig.DropPool(spec, "np2") })
	c.WaitOutcome(api.OutcomeWaiting)
	p.confirm("Approve", "have changed since they were shown")
	c.ExpectWrites()

	p.follow("Go back", "Held steps")
	p.follow("Approve", "Delete node pool [np2]")
	p.until(`(document.forms[0].elements.reason.value = 'CHG-1234', true)`)
	p.confirm("Approve", "✓ settled", "Reason: CHG-1234")
	c.WaitSettled()
}

func showDrift(p *page, url string, c *rig.Cluster) {
	c.AddForeignPool("portal")
	c.Edit(func(spec *api.Spec) { spec.Tags["note"] = markup + "<script>document.title='planted'</script>" })
	c.WaitSettled()
	calls := len(c.Sub.Journal())
	p.open(url+"clusters/"+rig.Namespace+"/"+c.Name, c.Spec.Tags["note"], "Foreign, so aksflow leaves it alone",
		"Update tags")
	p.until(nothingPlanted + ` && document.title != 'planted'`)
	if now := len(c.Sub.Journal()); now != calls {
		p.t.Errorf("looking at a cluster made %d calls to Azure", now-calls)
	}
	p.follow("Compare with Azure now", "There is no step to run", "portal")
	p.look("plan")
}

func rollOut(p *page, url string, e *rig.Env, first, second, last *rig.Cluster) {
	t := p.t
	for _, c := range []*rig.Cluster{first, second} {
		c.Sub.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.PatchTags, Times: 1, Status: 400, Code: "BadRequest",
			Message: "The tag is not allowed.",
		})
	}
	last.Label("ring", "canary")
	e.Paste(t, "aksflow rollout start q1 --tag cost-center=4711 --stage env=dev --max-parallel 2 --stage ring=canary "+
		"--approval --soak 24h --stage env=prod --yes")
	p.open(url, "Open rollouts")
	p.follow("q1", "2 clusters failed in stage dev", "The tag is not allowed")
	p.look("rollout-halted")
	p.click("td a", "Skip")
	p.await("Skip shop-dev-1")
	p.confirm("Skip", "1 cluster failed")
	p.follow("Retry failed clusters", "shop-dev-2")
	p.confirm("Retry", "needs approval")
	p.follow("Pause", "No further cluster starts")
	p.confirm("Pause", "Paused")
	p.follow("Resume", "Further clusters start again")
	p.confirm("Resume", "Waiting")
	last.ExpectWrites()
	p.follow("Approve stage", last.Spec.ClusterName)
	p.confirm("Approve", "Soak of 24h: 23h left")
	last.ExpectWrites("PatchTags")
	p.look("rollout")
	p.follow("Abort", "ends for good")
	p.confirm("Abort", "Aborted with 2 of 7")
	p.follow("Rollouts", "2/7")
}

func TestThePageSaysWhatItsUserCannotReachOrDo(t *testing.T) {
	e := rig.Private(t, rig.Plain.Options())
	e.Operate(t, rig.Operator{})
	c := e.ActiveCluster(t)
	c.Annotate(api.AnnotationApproval, "required")
	c.Edit(func(spec *api.Spec) { rig.DropPool(spec, "np2") })
	c.WaitOutcome(api.OutcomeWaiting)
	e.Paste(t, "kubectl create serviceaccount viewer && kubectl create clusterrole viewer --verb=get,list,watch "+
		"--resource=aksclusterconfigs && "+
		"kubectl create clusterrolebinding viewer --clusterrole=viewer --serviceaccount=default:viewer")
	kubeconfig, err := e.Kubernetes.ServiceAccountKubeconfig(t.Context(), "default", "viewer")
	rig.Must(t, err)
	p, path := openBrowser(t), "clusters/"+rig.Namespace+"/"+c.Name
	const allDisabled = `document.querySelectorAll('#heading button:disabled').length == 4 && !document.querySelector('#heading a')`

	_, readOnly := serve(t, e.Environ(), "--read-only")
	p.open(readOnly+path, "Read-only", "started with --read-only", "Held steps")
	p.until(allDisabled)
	p.open(readOnly+path+"/approve", "You cannot do this")
	p.until(`(document.forms[0].submit(), true)`)
	p.await("Nothing was changed")
	c.ExpectWrites()

	_, viewer := serve(t, append(e.Environ(), "KUBECONFIG="+kubeconfig, "TEMPORAL_ADDRESS=127.0.0.1:1"))
	p.open(viewer+"rollouts", "Rollouts cannot be followed")
	p.open(viewer+path+"/plan", "is not known from this machine")
	p.open(viewer+path, "may not patch aksclusterconfigs", "Temporal does not answer", "Delete node pool [np2]")
	p.until(allDisabled)
	p.look("cluster-viewer")

	p.open(viewer+"clusters/none/such", "There is no config none/such")
	p.open(viewer, "1 cluster")
	e.Paste(t, "kubectl delete clusterrolebinding viewer")
	p.await("What you see may be out of date", c.Spec.ClusterName)
	p.look("stale")
}

func TestThePageWithTwoThousandClusters(t *testing.T) {
	e := rig.Private(t, rig.Plain.Options())
	stages := []v1alpha1.StageStatus{{Name: "dev"}, {Name: "staging"}, {Name: "prod"}}
	var group errgroup.Group
	group.SetLimit(8)
	for i := range 2000 {
		stage, name := &stages[min(i%6, 2)], fmt.Sprintf("c-%05d", i)
		stage.Pending = append(stage.Pending, name)
		config := &api.AKSClusterConfig{Spec: sandbox.Example(fmt.Sprintf("shop-%04d", i), "")}
		config.Namespace, config.Name, config.Labels = rig.Namespace, name, map[string]string{"env": stage.Name}
		config.Spec.KubernetesVersion = fmt.Sprintf("1.%d.0", 33-min(i%6, 2)-i%7/4)
		group.Go(func() error { return e.Kube.Create(t.Context(), config) })
	}
	rig.Must(t, group.Wait())
	e.StartRollout(t, "q1", v1alpha1.RolloutSpec{
		Change: &v1alpha1.Change{KubernetesVersion: "1.33"},
		Stages: []v1alpha1.Stage{{Name: "dev"}, {Name: "staging"}, {Name: "prod"}},
	})
	r := e.Rollout(t, "q1")
	stages[0].Done, stages[0].Pending = stages[0].Pending[:200], stages[0].Pending[200:]
	r.Status.Stages = stages
	rig.Must(t, e.Kube.Status().Update(t.Context(), r))

	_, url := serve(t, e.Environ())
	p := openBrowser(t)
	p.open(url, "1 to 100 of 2000 clusters")
	p.look("fleet-2000")
	p.follow("Next", "101 to 200 of 2000", "shop-0100")
	p.follow("q1", "200/334")
	p.until(`document.querySelectorAll('.cells a').length == 2000`)
	p.look("rollout-2000")
}
