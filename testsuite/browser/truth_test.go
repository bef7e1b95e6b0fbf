//go:build browser

package browser

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func pathOf(c *rig.Cluster) string { return "clusters/" + rig.Namespace + "/" + c.Name }

func TestThePageShowsWhatAzureHas(t *testing.T) {
	e := rig.Private(t, rig.Plain.Options())
	e.Operate(t, rig.Operator{})
	oldNodes, failedPool, paused := e.ActiveCluster(t), e.ActiveCluster(t), e.ActiveCluster(t)
	oldNodes.Edit(func(spec *api.Spec) { spec.KubernetesVersion = "1.30.6" })
	failedPool.Sub.Inject(emulator.Fault{Effect: emulator.FailOperation, Kind: emulator.PutPool, Times: 1})
	failedPool.ScaleInPortal("np2", 7)
	failedPool.Edit(func(spec *api.Spec) { spec.Tags["team"] = "shop" })
	paused.Annotate(api.AnnotationPaused, "true")
	paused.Edit(func(spec *api.Spec) { spec.Tags["team"] = "shop" })
	unmade := e.NewCluster(t, emulator.Settings{})
	unmade.Spec.KubernetesVersion, unmade.Spec.DNSPrefix = "1.34.2", ""
	unmade.Create()
	unmade.WaitOutcome(api.OutcomeRefused)
	_, address := serve(t, e.Environ())
	p := openBrowser(t)

	for query, want := range map[string][]string{
		"version=1.29":         {"3 clusters, out of 4", "1.30.6, nodes 1.29.0"},
		"version=1.34":         {"No cluster matches"},
		"state=failed":         {"2 clusters, out of 4", "node pool [np2] has failed in Azure"},
		"state=needs+a+person": {"3 clusters, out of 4", paused.Name},
	} {
		t.Run(query, func(t *testing.T) { (&page{t, p.ctx}).open(address+"?"+query, want...) })
	}
	t.Run("narrow", func(t *testing.T) {
		rig.Must(t, chromedp.Do(p.ctx, chromedp.EmulateViewport(800, 960)))
		(&page{t, p.ctx}).open(address+"?q="+paused.Name, "1.29.0")
	})
	p.open(address+pathOf(failedPool), "Retry", "\t7\t")
	p.look("cluster-unhealthy")
}

// unreliable is a way to Kubernetes that can break down, or lose the answers to writes.
type unreliable struct {
	environ           []string
	down, losesWrites atomic.Bool
}

func unreliableWayTo(t *testing.T, e *rig.Env, config *rest.Config) *unreliable {
	t.Helper()
	target, err := url.Parse(config.Host)
	rig.Must(t, err)
	way, proxy := &unreliable{}, httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(config)
	rig.Must(t, err)
	proxy.ModifyResponse = func(answer *http.Response) error {
		lost := way.down.Load() || way.losesWrites.Load() && answer.Request.Method == http.MethodPatch
		return rig.Unless(!lost, "the answer is lost")
	}
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)

	file := filepath.Join(t.TempDir(), "kubeconfig")
	rig.Must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"way": {Server: server.URL}},
		Contexts: map[string]*clientcmdapi.Context{"way": {Cluster: "way"}}, CurrentContext: "way",
	}, file))
	way.environ = append(e.Environ(), "KUBECONFIG="+file)
	return way
}

func TestThePageSaysWhatHasBecomeOfAnAction(t *testing.T) {
	e := rig.Private(t, rig.Plain.Options())
	e.Operate(t, rig.Operator{})
	c, way := e.ActiveCluster(t), unreliableWayTo(t, e, e.Kubernetes.Config)
	_, address := serve(t, way.environ)
	browser := openBrowser(t)

	t.Run("a double click", func(t *testing.T) {
		p := &page{t, browser.ctx}
		p.open(address+pathOf(c)+"/pause", "No further step starts")
		// The browser gives up on the first request, and shows the answer to the second.
		p.until(`(f => (fetch('', {method: 'POST', body: new URLSearchParams(new FormData(f))}).
			then(() => f.submit()), true))(document.forms[0])`)
		p.await("It is paused", "Node pools")
	})
	t.Run("a lost answer", func(t *testing.T) {
		p := &page{t, browser.ctx}
		p.open(address+pathOf(c)+"/resume", "What will follow")
		way.losesWrites.Store(true)
		p.confirm("Resume", "It is not known whether this was done")
	})
}

func TestAViewerGetsNoButtonsDuringAnOutageAndIsNotToldOfNoRollouts(t *testing.T) {
	e := rig.Private(t, rig.Plain.Options())
	e.Operate(t, rig.Operator{})
	c := e.ActiveCluster(t)
	e.Paste(t, "kubectl create serviceaccount viewer && kubectl create clusterrole viewer --verb=get,list,watch "+
		"--resource=aksclusterconfigs && "+
		"kubectl create clusterrolebinding viewer --clusterrole=viewer --serviceaccount=default:viewer")
	kubeconfig, err := e.Kubernetes.ServiceAccountKubeconfig(t.Context(), "default", "viewer")
	rig.Must(t, err)
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	rig.Must(t, err)
	way := unreliableWayTo(t, e, config)
	_, address := serve(t, way.environ)
	p := openBrowser(t)

	p.open(address+"rollouts", "Rollouts cannot be followed")
	if p.has("There are no rollouts") == nil {
		t.Error("the page says that there are no rollouts")
	}
	p.open(address, "1 cluster")
	way.down.Store(true)
	p.open(address+pathOf(c), "Node pools", "Disabled")
}

func TestARolloutsPageSaysWhoApprovedWhatWaitsAndWhatIsLeftOut(t *testing.T) {
	e := rig.Private(t, rig.Plain.Options())
	e.Operate(t, rig.Operator{})
	dev, prod, other := e.ActiveCluster(t), e.ActiveCluster(t), e.ActiveCluster(t)
	dev.Label("env", "dev")
	prod.Label("env", "prod")
	dev.Annotate(api.AnnotationApproval, "required")
	dev.WaitSettled()
	const stages = " --approval --stage env=dev --stage env=prod --yes"
	e.Paste(t, "aksflow rollout start q1 --kubernetes 1.30"+stages+" && aksflow rollout approve q1 --reason CHG-1234")
	e.WaitRollout(t, "q1", v1alpha1.Waiting, "this needs approval")
	e.Paste(t, "aksflow rollout start q2 --kubernetes 1.30 --tag quarter=2"+stages)
	e.WaitRollout(t, "q2", v1alpha1.Waiting, "starts later")
	_, address := serve(t, e.Environ())
	browser, rollouts := openBrowser(t), address+"rollouts/"+rig.Namespace

	t.Run("queued", func(t *testing.T) {
		p := &page{t, browser.ctx}
		p.open(rollouts+"/q2", "dev\n○ not begun", "prod\n○ not begun")
		p.follow("Approve stage dev", "chosen when the rollout starts")
	})
	t.Run("credits", func(t *testing.T) {
		(&page{t, browser.ctx}).open(rollouts+"/q1", "given by admin: CHG-1234", "Left out", other.Spec.ClusterName)
	})
	t.Run("main button", func(t *testing.T) {
		p := &page{t, browser.ctx}
		p.open(rollouts+"/q1", "this needs approval")
		main, err := evaluate[string](p, `[...document.querySelectorAll('.primary')].map(a => a.href).join()`)
		rig.Must(t, errors.Join(err,
			rig.Unless(main == address+pathOf(dev)+"/approve", "the main buttons lead to %s", main)))
		p.look("rollout-member-held")
	})
}

func TestTemporalTellsAPauseFromAnApproval(t *testing.T) {
	c := rig.Shared(t, rig.Plain).ActiveCluster(t)
	p := openBrowser(t)
	c.Annotate(api.AnnotationApproval, "required")
	c.Edit(func(spec *api.Spec) { rig.DropPool(spec, "np2") })

	for _, paused := range []bool{true, false} {
		c.Annotate(api.AnnotationPaused, fmt.Sprint(paused))
		c.WaitOutcome(api.OutcomeWaiting)
		want := map[bool]string{true: "Waiting for the end of a pause", false: "Waiting for an approval"}[paused]

		p.open(runURL(c)+"/user-metadata", want)
		p.open(runURL(c)+"/timeline", "Record the outcome: "+strings.ToLower(want))
	}
}
