package servers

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

// rateLimits are the server's limits that a fleet in one namespace on one
// history shard would meet before it runs out of CPU.
var rateLimits = []string{
	"frontend.rps",
	"frontend.namespaceRPS",
	"frontend.namespaceRPS.visibility",
	"frontend.namespaceCount",
	"frontend.persistenceMaxQPS",
	"history.rps",
	"history.persistenceMaxQPS",
	"matching.rps",
	"matching.persistenceMaxQPS",
	"system.visibilityPersistenceMaxReadQPS",
	"system.visibilityPersistenceMaxWriteQPS",
}

// TemporalOptions configure a Temporal server. The zero value is a throwaway one.
type TemporalOptions struct {
	// DatabaseFile is an SQLite file in an existing folder. It is created if
	// need be and outlives the server. Empty keeps everything in memory.
	DatabaseFile string
	// Port and UIPort are the gRPC and web UI ports. Zero picks a free one.
	Port, UIPort int
	// Namespaces are created beside "default".
	Namespaces []string
	// Retention is how long all of those keep closed workflows: an hour or more.
	// Zero leaves it alone; a new namespace has 24 hours.
	Retention time.Duration
	// Logger serves the client, and workers made from it. Nil is silent.
	Logger *slog.Logger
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
	// Client is connected to the namespace "default". Stop closes it.
	Client client.Client

	stop func() error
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
	if err := t.setRetention(ctx, opts); err != nil {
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
	grpc, err := reserve(ctx, opts.Port)
	if err != nil {
		return nil, err
	}
	ui, err := reserve(ctx, opts.UIPort)
	if err != nil {
		return nil, err
	}

	ctx, cancel := keeper.whileRunning(ctx, "temporal")
	defer cancel()
	server, err := sdktestsuite.StartDevServer(ctx, sdktestsuite.DevServerOptions{
		ExistingPath:  launcher,
		ClientOptions: &client.Options{HostPort: grpc.String(), Logger: temporalLogger(opts.Logger)},
		DBFilename:    opts.DatabaseFile,
		EnableUI:      true,
		UIPort:        strconv.Itoa(ui.Port),
		LogLevel:      "error",
		ExtraArgs:     opts.args(),
		Stdout:        keeper.log,
		Stderr:        keeper.log,
	})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return &Temporal{
		Address: grpc.String(),
		Port:    grpc.Port,
		UIURL:   "http://" + ui.String(),
		Client:  server.Client(),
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

func (o TemporalOptions) args() []string {
	var args []string
	for _, namespace := range o.Namespaces {
		args = append(args, "--namespace", namespace)
	}
	for _, limit := range rateLimits {
		args = append(args, "--dynamic-config-value", limit+"=1000000")
	}
	// One partition spares tasks a hop, and a lone worker never polls the wrong one.
	return append(args,
		"--dynamic-config-value", "matching.numTaskqueueReadPartitions=1",
		"--dynamic-config-value", "matching.numTaskqueueWritePartitions=1")
}

func (t *Temporal) setRetention(ctx context.Context, opts TemporalOptions) error {
	if opts.Retention == 0 {
		return nil
	}
	for _, namespace := range append([]string{client.DefaultNamespace}, opts.Namespaces...) {
		_, err := t.Client.WorkflowService().UpdateNamespace(ctx, &workflowservice.UpdateNamespaceRequest{
			Namespace: namespace,
			Config:    &namespacepb.NamespaceConfig{WorkflowExecutionRetentionTtl: durationpb.New(opts.Retention)},
		})
		if err != nil {
			return fmt.Errorf("set the retention of Temporal namespace %q to %s: %w", namespace, opts.Retention, err)
		}
	}
	return nil
}

func temporalLogger(logger *slog.Logger) log.Logger {
	return log.NewStructuredLogger(cmp.Or(logger, slog.New(slog.DiscardHandler)))
}

// reserve checks that a loopback port is free, or picks one if port is zero.
// It leaves a closed connection behind, whose TIME_WAIT state keeps the kernel
// from offering the port to anyone else while the server starts.
func reserve(ctx context.Context, port int) (*net.TCPAddr, error) {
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
