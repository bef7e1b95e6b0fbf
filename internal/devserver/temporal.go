package devserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os/exec"
	"strconv"
	"sync"
	"time"

	namespacepb "go.temporal.io/api/namespace/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	sdktestsuite "go.temporal.io/sdk/testsuite"
	"google.golang.org/protobuf/types/known/durationpb"
)

const loopback = "127.0.0.1"

// silent replaces the SDK's default logger, which writes to standard output.
var silent = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// fleetSettings fit the server to a whole fleet.
var fleetSettings = []string{
	// A fleet in one namespace on one history shard would meet these limits before it runs out of CPU.
	"frontend.rps=1000000",
	"frontend.namespaceRPS=1000000",
	"frontend.namespaceRPS.visibility=1000000",
	"frontend.namespaceCount=1000000",
	"frontend.persistenceMaxQPS=1000000",
	"history.rps=1000000",
	"history.persistenceMaxQPS=1000000",
	"matching.rps=1000000",
	"matching.persistenceMaxQPS=1000000",
	"system.visibilityPersistenceMaxReadQPS=1000000",
	"system.visibilityPersistenceMaxWriteQPS=1000000",
	"frontend.enableServerVersionCheck=false", // It calls Temporal's makers.
	// A worker with room then starts its workflow's next activity without the task queue.
	"system.enableActivityEagerExecution=true",
	// One partition spares tasks a hop, and a lone worker never polls the wrong one.
	"matching.numTaskqueueReadPartitions=1",
	"matching.numTaskqueueWritePartitions=1",
}

// TemporalOptions configure a Temporal server. The zero value is a throwaway one.
type TemporalOptions struct {
	// DatabaseFile is an SQLite file in an existing folder. It is created if
	// need be and outlives the server. Empty keeps everything in memory.
	DatabaseFile string
	// Port and UIPort are the gRPC and web UI ports. Zero picks a free one.
	Port, UIPort int
	// Retention is how long the namespace "default" keeps closed workflows: an
	// hour or more. Zero leaves it alone; a new database has 24 hours.
	Retention time.Duration
	// Progress is told about installations. Nil is silent.
	Progress io.Writer
}

// Temporal is a running Temporal server.
type Temporal struct {
	// Address is the gRPC host and port.
	Address string
	// Port is the port of Address, for starting a successor in the same place.
	Port int
	// UIURL is the web UI's base URL, without a final slash. The UI connects to
	// the server a second or two after the start.
	UIURL string
	// Namespace is "default", unless [Temporal.AddNamespace] has made another.
	Namespace string
	// Client is connected to Namespace. Stop closes it.
	Client client.Client

	uiPort int
	keeper *keeper
	stop   func() error
}

// StartTemporal starts Temporal's development server and waits until it answers.
// The context bounds only the start.
func StartTemporal(ctx context.Context, opts TemporalOptions) (*Temporal, error) {
	keeper, err := startKeeper()
	if err != nil {
		return nil, err
	}
	t, err := startTemporal(ctx, keeper, opts)
	if err != nil {
		return nil, errors.Join(keeper.explain(fmt.Errorf("start Temporal: %w", err)), keeper.stop())
	}
	if err := t.setRetention(ctx, opts.Retention); err != nil {
		return nil, errors.Join(err, t.Stop())
	}
	return t, nil
}

func startTemporal(ctx context.Context, keeper *keeper, opts TemporalOptions) (*Temporal, error) {
	launcher, err := keeper.find(ctx, "temporal", opts.Progress)
	if err != nil {
		return nil, err
	}
	// Left to itself, the SDK would take whatever answers on a busy port for its server.
	grpc, err := Reserve(ctx, opts.Port)
	if err != nil {
		return nil, err
	}
	ui, err := Reserve(ctx, opts.UIPort)
	if err != nil {
		return nil, err
	}

	ctx, cancel := keeper.whileRunning(ctx, "temporal")
	defer cancel()
	server, err := sdktestsuite.StartDevServer(ctx, sdktestsuite.DevServerOptions{
		ExistingPath: launcher,
		ClientOptions: &client.Options{
			HostPort: grpc.String(), Logger: silent,
			ConnectionOptions: client.ConnectionOptions{GrpcCompression: &client.GrpcCompressionNone{}},
		},
		DBFilename: opts.DatabaseFile,
		EnableUI:   true,
		UIPort:     strconv.Itoa(ui.Port),
		LogLevel:   "error",
		ExtraArgs:  dynamicConfig(),
		Stdout:     keeper.log,
		Stderr:     keeper.log,
	})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return &Temporal{
		Address:   grpc.String(),
		Port:      grpc.Port,
		UIURL:     "http://" + ui.String(),
		Namespace: client.DefaultNamespace,
		Client:    server.Client(),
		uiPort:    ui.Port,
		keeper:    keeper,
		stop: sync.OnceValue(func() error {
			server.Client().Close()
			cleanupErr := keeper.stop()
			// This only waits for the kill to take effect, which is no failure.
			err := server.Stop()
			if _, killed := errors.AsType[*exec.ExitError](err); killed {
				err = nil
			}
			return errors.Join(cleanupErr, err)
		}),
	}, nil
}

// Stop kills the server and waits until it is gone. A database file keeps every
// write that was acknowledged. Stop may be called more than once.
func (t *Temporal) Stop() error {
	return t.stop()
}

// AddNamespace returns the same server with a new namespace, which costs far less than
// another server. Its Stop closes only its client.
func (t *Temporal) AddNamespace(ctx context.Context, name string) (*Temporal, error) {
	_, err := t.Client.WorkflowService().RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
		Namespace: name, WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
	})
	if err != nil {
		return nil, fmt.Errorf("add the Temporal namespace %s: %w", name, err)
	}
	within, err := client.NewClientFromExistingWithContext(ctx, t.Client, client.Options{Namespace: name, Logger: silent})
	if err != nil {
		return nil, err
	}
	return &Temporal{Address: t.Address, UIURL: t.UIURL, Namespace: name, Client: within, stop: func() error {
		within.Close()
		return nil
	}}, nil
}

// dynamicConfig returns fleetSettings as the server's arguments.
func dynamicConfig() (args []string) {
	for _, setting := range fleetSettings {
		args = append(args, "--dynamic-config-value", setting)
	}
	return args
}

func (t *Temporal) setRetention(ctx context.Context, retention time.Duration) error {
	if retention == 0 {
		return nil
	}
	_, err := t.Client.WorkflowService().UpdateNamespace(ctx, &workflowservice.UpdateNamespaceRequest{
		Namespace: client.DefaultNamespace,
		Config:    &namespacepb.NamespaceConfig{WorkflowExecutionRetentionTtl: durationpb.New(retention)},
	})
	if err != nil {
		return fmt.Errorf("set Temporal's retention to %s: %w", retention, err)
	}
	return nil
}

// Reserve checks that a loopback port is free, or picks one if port is zero.
// It leaves a closed connection behind, whose TIME_WAIT state keeps the kernel
// from offering the port to anyone else while the server starts.
func Reserve(ctx context.Context, port int) (*net.TCPAddr, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(loopback, strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	caller, err := new(net.Dialer).DialContext(ctx, "tcp", listener.Addr().String())
	if err != nil {
		return nil, err
	}
	defer caller.Close()
	accepted, err := listener.Accept()
	if err != nil {
		return nil, err
	}
	return listener.Addr().(*net.TCPAddr), accepted.Close()
}
