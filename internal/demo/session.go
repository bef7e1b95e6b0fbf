// Package demo runs the operator in a local sandbox: by a script, or for a person to try.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"time"

	"go.temporal.io/sdk/client"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/deploy"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/operator"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
)

// The cluster of the demo and the sandbox: its name in Rancher, and in Azure.
const (
	configName  = "c-7k2mq"
	clusterName = "shop-eu"
)

// session is a sandbox with the operator running in it, and one cluster's spec.
type session struct {
	*sandbox.Sandbox
	subscription *emulator.Subscription
	spec         api.Spec
	clusters     *fleet.Fleet
	out          io.Writer
	// start is the time from which a script's lines are stamped.
	start time.Time
	pace  pace
}

// fastRancher has Rancher notice a change sooner than the real one does, so that a script is short.
var fastRancher = standin.Options{Relook: 500 * time.Millisecond, KeepsNodes: true}

// pace says how soon Rancher and the watch notice a change.
type pace struct {
	rancher standin.Options
	watch   time.Duration
	// hurried has aksflow ask Azure more often than the real one would allow, so that a long script is short.
	hurried bool
}

const watchPeriod = 5 * time.Second

// withSession runs use in a new sandbox, and leaves nothing behind.
func withSession(
	ctx context.Context, out io.Writer, libraryLog *slog.Logger, p pace,
	use func(context.Context, *session) error,
) (err error) {
	fmt.Fprintln(out, "Starting Temporal, kube-apiserver and etcd, with an Azure emulator and a Rancher stand-in…")
	box, err := sandbox.Start(ctx, sandbox.Options{
		CRD: deploy.CRD, RolloutCRD: deploy.RolloutCRD, Rancher: &p.rancher, Progress: out,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Stop()) }()

	s := &session{Sandbox: box, out: out, start: time.Now(), pace: p}
	s.subscription = box.Azure.AddSubscription(emulator.Settings{RefuseRetiredRouting: true}) // As Azure does.
	credential, err := box.AddCredential(ctx, "cc-demo1", s.subscription)
	if err != nil {
		return err
	}
	s.spec = sandbox.Example(clusterName, credential)

	reader, err := s.connect(policy.Defaults{api.AnnotationRouting: string(policy.RoutingApp)})
	if err != nil {
		return err
	}
	s.clusters = &fleet.Fleet{Editor: edit.New(reader)}
	options := operator.Options{
		Starter: true, Worker: true, Kubernetes: box.Kubernetes.Config, Inputs: reader, LibraryLog: libraryLog,
		WatchPeriod: p.watch,
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() {
		defer cancel()
		stopped <- operator.Run(ctx, options, client.Options{HostPort: box.Temporal.Address})
	}()
	err = use(ctx, s)
	cancel()
	return errors.Join(<-stopped, err)
}

// connect has settings of its own, so that no flag or variable can point it at a real cluster.
func (s *session) connect(defaults policy.Defaults) (*inputs.Reader, error) {
	options := azure.Options{Endpoint: s.Azure.URL(), HTTP: s.Azure.Client()}
	if s.pace.hurried {
		options.Unlimited, options.Tick = true, 200*time.Millisecond
	}
	return inputs.New(s.Kubernetes.Config, options, defaults)
}

// stamp prints a line after the seconds that have passed.
func (s *session) stamp(format string, args ...any) {
	fmt.Fprintf(s.out, "%5.1fs  %s\n", time.Since(s.start).Seconds(), fmt.Sprintf(format, args...))
}

func poll(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 5*time.Minute, true, done)
}

// await shows each state of a cluster in Rancher to see, until Rancher has
// taken the current spec as applied. A failure ends the wait.
func (s *session) await(ctx context.Context, name string, see func(standin.ManagementView)) error {
	return poll(ctx, func(ctx context.Context) (bool, error) {
		view, err := s.Rancher.Management(ctx, name)
		if err != nil {
			return false, err
		}
		see(view)
		if view.Error {
			return false, fmt.Errorf("the cluster failed: %s", view.Message)
		}
		return view.State == "active" && reflect.DeepEqual(view.Spec, view.AppliedSpec), nil
	})
}
