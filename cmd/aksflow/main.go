// Command aksflow creates, updates and deletes Azure AKS clusters from
// AKSClusterConfig objects, with one Temporal workflow per update.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/aksflow/aksflow/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, os.Args[1:]))
}
