package cli

import (
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/parallel"
	"github.com/aksflow/aksflow/internal/text"
)

// withProgress is [parallel.Map] for work that Azure's limits can make slow.
// If it lasts, it says how far it has come.
func withProgress[In, Out any](cmd *cobra.Command, clusters []In, do func(In) Out) []Out {
	const interval = 5 * time.Second
	var done atomic.Int64
	results := make(chan []Out)
	go func() {
		results <- parallel.Map(clusters, func(cluster In) Out {
			defer done.Add(1)
			return do(cluster)
		})
	}()
	for ticks := time.Tick(interval); ; {
		select {
		case all := <-results:
			return all
		case <-ticks:
			if len(clusters) > 1 {
				newPrinter(cmd.ErrOrStderr()).line("Asked Azure about %s of %s…",
					done.Load(), text.Count(len(clusters), "cluster"))
			}
		}
	}
}
