package simulation

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/activities"
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/rollout/driver"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/watch"
	"github.com/aksflow/aksflow/starter"
)

// process is a worker, a starter or a person's commands. Once it is killed, none of its requests arrives.
type process struct {
	*world
	name   string
	life   context.Context
	kill   context.CancelFunc
	reader *inputs.Reader
	// writesLeft, if it is not zero, counts the writes to Kubernetes after which the process is killed.
	writesLeft int
}

func (w *world) newProcess(name string, defaults policy.Defaults) *process {
	p := &process{world: w, name: name}
	p.life, p.kill = context.WithCancel(w.ctx)
	p.reader = inputs.Over(kube{process: p}, p.rancherClient(), azure.Options{
		Endpoint: w.azure.URL(), HTTP: &http.Client{Transport: p}, Unlimited: true,
		Jitter: func(limit time.Duration) time.Duration { return limit / 2 },
	}, defaults)
	return p
}

func (p *process) read(ctx context.Context, request func() error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := cmp.Or(ctx.Err(), p.life.Err()); err != nil {
		return err
	}
	return request()
}

func (p *process) write(ctx context.Context, request func() error) error {
	return p.read(ctx, func() error {
		p.writesLeft--
		if p.writesLeft == 0 {
			defer p.kill()
		}
		return request()
	})
}

// RoundTrip takes a request to Azure. A read waits for its turn before it arrives, and a write before it is answered.
// So nothing comes between the guard and its write, and the oracle can judge a write by how things stand.
func (p *process) RoundTrip(r *http.Request) (response *http.Response, err error) {
	label := p.name + " " + r.Method + " " + r.URL.Path
	switch {
	case !strings.HasPrefix(r.URL.Path, "/subscriptions/"): // The SDK holds a mutex while it logs in.
	case r.Method == http.MethodGet:
		p.await(label)
	default:
		defer p.await(label)
	}
	err = p.read(r.Context(), func() error {
		p.observe(r, func() emulator.Entry {
			response, err = p.azure.RoundTrip(r) //nolint:bodyclose // The caller closes it.
			return p.subscription.LastRequest()
		})
		return err
	})
	return response, err
}

// worker is the process that carries out runs and rollouts.
type worker struct {
	*process
	runner   *run.Runner
	rollouts *driver.Driver
	watch    *watch.Watch
}

// startWorker replaces the worker, and does so again whenever that is killed.
func (w *world) startWorker() {
	p := w.newProcess("worker", w.defaults)
	w.worker = &worker{process: p, runner: activities.NewRunner(p.reader, &notify.Sender{}), rollouts: &driver.Driver{
		Store:    driver.Store{Editor: edit.New(p.reader)},
		Announce: func(context.Context, notify.Event) error { return nil },
	}}
	w.worker.watch = w.newWatch()
	w.worker.runner.Objects = inTurn{w.worker.runner.Objects, w}
	check(p.reader.Publish(p.life))
	w.spawn("the next worker", func() {
		<-p.life.Done()
		w.await("the next worker")
		if w.ctx.Err() == nil && w.worker.process == p {
			w.logf("the worker is killed")
			w.startWorker()
		}
	})
}

// inTurn has each change of the record wait for its turn. Steps that run side by side would race for the store's lock.
type inTurn struct {
	run.Objects
	world *world
}

type activityKey struct{}

func (o inTurn) Update(
	ctx context.Context, ref configs.Ref, change func(*configs.Config) error,
) (*configs.Config, error) {
	o.world.await(ctx.Value(activityKey{}).(string))
	return o.Objects.Update(ctx, ref, change)
}

// startStarter replaces the starter with one that remembers nothing.
func (w *world) startStarter() {
	p := w.newProcess("starter", nil)
	// A story must not lean on the regular looks, which are only a safety net.
	w.starter = starter.NewDirect(w.ctx, p.reader.Kube, p.reader.Rancher, temporal{w}, 100*time.Hour)
	for _, c := range w.clusters {
		if config := c.config(); config != nil {
			w.starter.SeeConfig(config)
		}
		if m := c.management(); m != nil {
			w.showStarter(m)
		}
		signal(c.starterWake)
	}
}

// showStarter reports whether the starter wants to look at the cluster's config.
func (w *world) showStarter(m *management) bool {
	seen, _ := rancher.ClusterOf(m.object())
	return w.starter.SeeCluster(seen)
}

// followInStarter is a look of the starter. It returns how soon the next is due, or zero.
func (c *cluster) followInStarter(ctx context.Context) time.Duration {
	after, err := c.starter.Look(ctx, client.ObjectKey{Namespace: namespace, Name: c.name})
	if err != nil && ctx.Err() == nil {
		c.breaks(ruleRecovery, "the starter fails on %s: %v", c.name, err)
	}
	return after
}

// WatchNodes shows the nodes once, half-way through an operation, since each look costs a write of the record.
func (o inTurn) WatchNodes(ctx context.Context, config *api.AKSClusterConfig, see func(context.Context, []aks.Node)) {
	w, name := o.world, ctx.Value(activityKey{}).(string)+" nodes"
	if !w.story.Rancher || azure.Pause(ctx, operationTime/2) != nil {
		return
	}
	w.await(name)
	w.tally[countedNodes]++
	nodes := w.azure.Nodes(w.subscription.ID, group, config.Name)
	see(context.WithValue(ctx, activityKey{}, name), collect.Map(nodes, func(n emulator.Node) aks.Node {
		return aks.Node{Pool: n.Pool, Version: n.Version, Image: n.Image}
	}))
}
