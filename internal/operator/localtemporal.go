package operator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/sdk/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/internal/devserver"
)

// The ports that Temporal's tools, and so aksflow's commands, use by default.
const (
	temporalPort   = 7233
	temporalUIPort = 8233
)

const localRetention = 30 * 24 * time.Hour

// RunWithLocalTemporal is [Run] with a Temporal server of its own, whose database is in the folder.
func RunWithLocalTemporal(ctx context.Context, o Options, folder string) (err error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return fmt.Errorf("--local-temporal: %w", err)
	}
	server, err := devserver.StartLastingTemporal(ctx, devserver.TemporalOptions{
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
	return Run(ctx, o, client.Options{HostPort: server.Address})
}
