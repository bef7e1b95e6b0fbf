package servers

import (
	"context"
	"errors"
	"sync"
	"time"
)

// restartDelay keeps a server that cannot run, say on a full disk, from taking a core.
const restartDelay = 2 * time.Second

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
	for {
		err := server.awaitDeath(ctx)
		if ctx.Err() != nil {
			return server.Stop()
		}
		for err = errors.Join(err, server.Stop()); err != nil; server, err = StartTemporal(ctx, opts) {
			if ctx.Err() == nil {
				report(err)
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(restartDelay):
			}
		}
	}
}

// awaitDeath returns the server's last words, unless ctx ends first.
func (t *Temporal) awaitDeath(ctx context.Context) error {
	ctx, cancel := t.keeper.whileRunning(ctx, "temporal", time.Second)
	defer cancel()
	<-ctx.Done()
	return t.keeper.explain(context.Cause(ctx))
}
