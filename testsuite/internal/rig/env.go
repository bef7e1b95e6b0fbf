package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	temporalclient "go.temporal.io/sdk/client"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/deploy"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/devserver"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/starter"
	"github.com/aksflow/aksflow/worker"
)

// Env is a sandbox, and a record of what happens to the configs in it.
type Env struct {
	*sandbox.Sandbox
	// Kube is an administrator's client.
	Kube client.WithWatch

	watch *configWatch
	// page returns the address of the fleet's page, which it starts on first use.
	page func() (string, error)
	// inProcess says that there is no server: see [InProcess].
	inProcess bool
}

// Profile is a kind of installation.
type Profile string

// The profiles of the shared sandboxes.
const (
	// Rancher215 has our CRD.
	Rancher215 Profile = "Rancher 2.15"
	// Rancher214 has Rancher's stock CRD, which prunes our status fields.
	Rancher214 Profile = "Rancher 2.14"
	// Plain has our CRD and no Rancher.
	Plain Profile = "no Rancher"
)

// servedAPIs leaves out groups that no test uses, such as batch and autoscaling.
// Without them the API server starts in about three quarters of the time.
const servedAPIs = "runtime-config=api/all=false,v1=true,admissionregistration.k8s.io/v1=true,apiextensions.k8s.io/" +
	"v1=true,apiregistration.k8s.io/v1=true," +
	"apps/v1=true,authentication.k8s.io/v1=true,authorization.k8s.io/v1=true,coordination.k8s.io/" +
	"v1=true,discovery.k8s.io/v1=true," +
	"flowcontrol.apiserver.k8s.io/v1=true,networking.k8s.io/v1=true,node.k8s.io/v1=true,policy/v1=true," +
	"rbac.authorization.k8s.io/v1=true,scheduling.k8s.io/v1=true,storage.k8s.io/v1=true"

// Options returns the sandbox of a profile, to use as it is or to change.
func (p Profile) Options() sandbox.Options {
	o := sandbox.Options{
		CRD: deploy.CRD, RolloutCRD: deploy.RolloutCRD, Rancher: &standin.Options{Relook: time.Second},
		APIServerFlags: []string{servedAPIs}, Progress: os.Stderr,
	}
	switch p {
	case Rancher214:
		o.CRD, o.Rancher.Form = standin.ConfigCRD(), standin.Rancher214
	case Plain:
		o.Rancher = nil
	}
	return o
}

// ManagementOnly leaves Rancher's provisioning clusters out of the shared sandboxes. It is for the
// TestMain of a package that never looks at them, which saves the writes that keep them.
var ManagementOnly bool

// sharedTemporal is the package's one server, in which each sandbox has a namespace.
var sharedTemporal = sync.OnceValues(func() (*devserver.Temporal, error) {
	server, err := devserver.StartTemporal(context.Background(), devserver.TemporalOptions{Progress: os.Stderr})
	if err == nil {
		onExit("Temporal", server.Stop)
	}
	return server, err
})

var shared = map[Profile]func() (*Env, error){
	Rancher215: share(Rancher215), Rancher214: share(Rancher214), Plain: share(Plain),
}

func share(p Profile) func() (*Env, error) {
	return sync.OnceValues(func() (*Env, error) {
		temporal, err := sharedTemporal()
		if err != nil {
			return nil, err
		}
		options := p.Options()
		options.SharedTemporal = temporal
		if options.Rancher != nil {
			options.Rancher.NoProvisioning = ManagementOnly
		}
		e, stop, err := start(options)
		if err != nil {
			return nil, err
		}
		stopOperator := e.operate(Operator{})
		onExit(fmt.Sprintf("the %s sandbox", p), func() error { return errors.Join(stopOperator(), stop()) })
		return e, nil
	})
}

// Shared marks the test as parallel, and returns the package's one sandbox of a
// profile, with the operator running. Clusters in it do not see each other.
func Shared(t *testing.T, p Profile) *Env {
	t.Helper()
	NeedServers(t)
	t.Parallel()
	e, err := shared[p]()
	Must(t, err)
	return e
}

// starting keeps several sandboxes from starting at once, which would starve the running tests.
var starting sync.Mutex

// Private returns a sandbox of the test's own, with no operator in it. It takes
// seconds to start, so it is for tests that change what clusters share.
func Private(t testing.TB, o sandbox.Options) *Env {
	t.Helper()
	NeedServers(t)
	var err error
	o.SharedTemporal, err = sharedTemporal()
	Must(t, err)
	return Isolated(t, o)
}

// Isolated is [Private] with a Temporal server of its own too, which the test may stop or measure.
func Isolated(t testing.TB, o sandbox.Options) *Env {
	t.Helper()
	NeedServers(t)
	e, stop, err := start(o)
	Must(t, err)
	t.Cleanup(func() { Must(t, stop()) })
	return e
}

func start(o sandbox.Options) (*Env, func() error, error) {
	starting.Lock()
	defer starting.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	box, err := sandbox.Start(ctx, o)
	if err != nil {
		cancel()
		return nil, nil, err
	}
	stop := func() error {
		cancel()
		return box.Stop()
	}
	// Under a name of its own, by which the API server tells its writes from aksflow's.
	user := configs.Tune(box.Kubernetes.Config)
	user.UserAgent = "kubectl"
	kube, err := client.NewWithWatch(user, client.Options{Scheme: configs.Scheme()})
	if err != nil {
		return nil, nil, errors.Join(err, stop())
	}
	e := &Env{Sandbox: box, Kube: kube, watch: watchConfigs(ctx, kube)}
	e.page = sync.OnceValues(func() (string, error) { return e.servePage(ctx) })
	return e, stop, nil
}

// Operator configures an operator that runs inside the test's process.
type Operator struct {
	NoStarter, NoWorker bool
	Defaults            policy.Defaults
	StepTimeout         time.Duration
	// WatchPeriod turns the watch on Azure on.
	WatchPeriod time.Duration
	// RealGrace keeps the starter's 3 s. Otherwise it is as long as Rancher's
	// watch allows, so that a loaded machine does not make a quiet save flicker.
	RealGrace bool
	// Notifications is the file with the routes, or empty.
	Notifications string
	// Wrap, if set, stands between the worker and Kubernetes.
	Wrap transport.WrapperFunc
	// Temporal, if set, is the worker's own client.
	Temporal temporalclient.Client
}

// Operate runs an operator until the returned function is called or the test ends.
func (e *Env) Operate(t testing.TB, o Operator) (stop func()) {
	stopOperator := e.operate(o)
	stop = sync.OnceFunc(func() { Must(t, stopOperator()) })
	t.Cleanup(stop)
	return stop
}

func (e *Env) operate(o Operator) (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	var starterErr, workerErr error
	if !o.NoStarter {
		options := starter.Options{
			Kubernetes: e.Kubernetes.Config, Temporal: e.Temporal.Client, TemporalNamespace: e.Temporal.Namespace,
			Grace: 8 * time.Second, Recheck: 5 * time.Second,
		}
		if o.RealGrace {
			options.Grace = 0
		}
		group.Go(func() { starterErr = starter.Run(ctx, options) })
	}
	if !o.NoWorker {
		if o.Defaults == nil {
			o.Defaults = policy.Defaults{}
		}
		var reader *inputs.Reader
		kubernetes := rest.CopyConfig(e.Kubernetes.Config)
		kubernetes.Wrap(o.Wrap)
		reader, workerErr = inputs.New(kubernetes, e.azureOptions(), o.Defaults)
		if workerErr == nil {
			group.Go(func() {
				worker.Run(ctx, worker.Options{
					Temporal: cmp.Or(o.Temporal, e.Temporal.Client), TemporalNamespace: e.Temporal.Namespace, Inputs: reader,
					StepTimeout: o.StepTimeout, Notifications: o.Notifications, WatchPeriod: o.WatchPeriod,
				})
			})
		}
	}
	return func() error {
		cancel()
		group.Wait()
		return errors.Join(starterErr, workerErr)
	}
}

// tick stands for the Azure client's second.
const tick = 250 * time.Millisecond

func (e *Env) azureOptions() azure.Options {
	return azure.Options{Endpoint: e.Azure.URL(), HTTP: e.Azure.Client(), Tick: tick, Unlimited: true}
}
