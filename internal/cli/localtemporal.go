package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/internal/sandbox/servers"
)

// The ports that Temporal's tools, and so aksflow's commands, use by default.
const (
	temporalPort   = 7233
	temporalUIPort = 8233
)

const localRetention = 30 * 24 * time.Hour

func (p *process) runWithLocalTemporal(ctx context.Context, folder string) (err error) {
	if _, err := p.connect(); err != nil {
		return err // Before anything is installed or created.
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return fmt.Errorf("--local-temporal: %w", err)
	}
	server, err := servers.StartLastingTemporal(ctx, servers.TemporalOptions{
		DatabaseFile: filepath.Join(folder, "temporal.db"), Port: temporalPort, UIPort: temporalUIPort,
		Retention: localRetention, Progress: os.Stderr,
	}, func(err error) {
		log.FromContext(ctx).Error(err, "Starting Temporal again; updates go on when it answers")
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	log.FromContext(ctx).Info("Temporal started", "address", server.Address, "webUI", server.UIURL)
	return p.runWith(ctx, client.Options{HostPort: server.Address, Logger: temporallog.NewStructuredLogger(p.libraryLog)})
}
