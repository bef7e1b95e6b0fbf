package devserver

import (
	"context"
	"errors"
	"net"
	"sync"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// The delay doubles for a server that cannot run, say on a full disk.
const (
	firstRestartDelay = time.Second
	lastRestartDelay  = 5 * time.Minute
)

// LastingTemporal is a server that is started again whenever it dies.
type LastingTemporal struct {
	// Address and UIURL stay the same throughout.
	Address, UIURL string
	// Stop ends the server for good.
	Stop func() error
}

// StartLastingTemporal is [StartTemporal] for a process that runs unattended.
// Each death and each failure to start again is passed to report.
func StartLastingTemporal(ctx context.Context, opts TemporalOptions, report func(error)) (*LastingTemporal, error) {
	server, err := StartTemporal(ctx, opts)
	if err != nil {
		return nil, err
	}
	opts.Port, opts.UIPort = server.Port, server.uiPort
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan error, 1)
	go func() { stopped <- keepAlive(ctx, server, opts, report) }()
	return &LastingTemporal{Address: server.Address, UIURL: server.UIURL, Stop: sync.OnceValue(func() error {
		cancel()
		return <-stopped
	})}, nil
}

func keepAlive(ctx context.Context, server *Temporal, opts TemporalOptions, report func(error)) error {
	for server.awaitDeath(ctx) {
		err := errors.Join(server.keeper.explain(errors.New("temporal exited")), server.Stop())
		for delay := firstRestartDelay; err != nil; delay = min(2*delay, lastRestartDelay) {
			if ctx.Err() == nil {
				report(err)
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(delay):
				server, err = StartTemporal(ctx, opts)
			}
		}
	}
	return server.Stop()
}

// awaitDeath returns false if ctx ends first. It goes by the port: the launcher
// may be killed too, and a server that is only slow would fail a health check.
func (t *Temporal) awaitDeath(ctx context.Context) bool {
	return wait.PollUntilContextCancel(ctx, time.Second, false, func(ctx context.Context) (bool, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", t.Address)
		if err == nil {
			_ = conn.Close() // Nothing was sent.
		}
		return errors.Is(err, syscall.ECONNREFUSED), nil
	}) == nil
}
