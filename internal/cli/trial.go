package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/deploy"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/worker"
)

// The cluster of the demo and the sandbox: its name in Rancher, and in Azure.
const (
	trialConfig  = "c-7k2mq"
	trialCluster = "shop-eu"
)

// trial is a sandbox with the operator running in it, and one cluster's spec.
type trial struct {
	*sandbox.Sandbox
	subscription *emulator.Subscription
	spec         api.Spec
}

// withTrial runs use in a new sandbox, and leaves nothing behind.
func (g *globals) withTrial(ctx context.Context, out io.Writer, settings emulator.Settings, rancher standin.Options, use func(context.Context, *trial) error) (err error) {
	fmt.Fprintln(out, "Starting Temporal, kube-apiserver and etcd, with an Azure emulator and a Rancher stand-in…")
	box, err := sandbox.Start(ctx, sandbox.Options{CRD: deploy.CRD, Rancher: &rancher, Progress: out})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Stop()) }()

	settings.RefuseRetiredRouting = true // As Azure does.
	t := &trial{Sandbox: box, subscription: box.Azure.AddSubscription(settings)}
	credential, err := box.AddCredential(ctx, "cc-demo1", t.subscription)
	if err != nil {
		return err
	}
	t.spec = sandbox.Example(trialCluster, credential)

	// Settings of its own, so that no flag or variable can point it at a real cluster.
	operator := &process{
		globals: &globals{
			kubeconfig: box.Kubernetes.Kubeconfig, libraryLog: g.libraryLog,
			azure: azure.Options{Endpoint: box.Azure.URL(), HTTP: box.Azure.Client()},
		},
		withStarter: true, withWorker: true, stepTimeout: worker.DefaultStepTimeout,
		policies: map[string]*string{api.AnnotationRouting: new(string(policy.RoutingApp))},
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() {
		defer cancel()
		stopped <- operator.runWith(ctx, client.Options{HostPort: box.Temporal.Address, Logger: temporallog.NewStructuredLogger(g.libraryLog)})
	}()
	err = use(ctx, t)
	cancel()
	return errors.Join(<-stopped, err)
}

// await shows each state of the cluster in Rancher to see, until Rancher has
// taken the current spec as applied. A failure ends the wait.
func (t *trial) await(ctx context.Context, see func(standin.ManagementView)) error {
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 5*time.Minute, true, func(ctx context.Context) (bool, error) {
		view, err := t.Rancher.Management(ctx, trialConfig)
		if err != nil {
			return false, err
		}
		if see(view); view.Error {
			return false, fmt.Errorf("the cluster failed: %s", view.Message)
		}
		return view.State == "active" && reflect.DeepEqual(view.Spec, view.AppliedSpec), nil
	})
}
