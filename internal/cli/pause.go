package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
)

func newPause(g *globals) *cobra.Command {
	c := &control{selection: selection{globals: g}}
	return c.command(&cobra.Command{
		Use:   "pause [CLUSTER]",
		Short: "Start no further step, and say what Azure is still doing",
		Long: `Keeps every further step from starting, until aksflow resume. An operation that
Azure has accepted runs to its end; those are listed.`,
		Example: `  aksflow pause shop-eu

  # During an incident
  aksflow pause --all`,
	}, c.pause)
}

func (c *control) pause(ctx context.Context, p *printer, chosen []*api.AKSClusterConfig) error {
	// Every cluster is paused before Azure, which may be slow, is asked about any.
	var paused []*api.AKSClusterConfig
	errs := inParallel(chosen, func(config *api.AKSClusterConfig) error {
		return c.annotate(ctx, config, api.AnnotationPaused, new("true"))
	})
	for i, config := range chosen {
		if errs[i] == nil {
			paused = append(paused, config)
		}
	}
	for i, lines := range inParallel(paused, func(config *api.AKSClusterConfig) []string { return c.stillRunning(ctx, config) }) {
		p.line("%s is paused.", titleOf(paused[i]))
		for _, line := range lines {
			p.line("  %s", line)
		}
	}
	return errors.Join(errs...)
}

// stillRunning describes what Azure is doing to a cluster that was just paused.
// A run notes each write before it sends it, so the record has all that can still come.
func (c *control) stillRunning(ctx context.Context, object *api.AKSClusterConfig) (lines []string) {
	config, err := configs.Open(object)
	if err != nil {
		return []string{"Azure was not asked what is running: " + err.Error()}
	}
	var busy []string
	note := func(pool string, state plan.State) {
		if state.Busy() {
			busy, lines = append(busy, pool), append(lines, fmt.Sprintf("Still running in Azure: %s is %s.", resourceName(pool), state))
		}
	}
	if live, err := c.readCluster(ctx, config); err != nil {
		lines = append(lines, "Azure could not be asked what is running: "+err.Error())
	} else if live != nil {
		note("", live.State)
		for _, pool := range live.Pools {
			note(pool.Name, pool.State)
		}
	}
	for _, write := range config.Record.Pending {
		if config.Record.Attempt.Outcome == api.OutcomeRunning && !slices.Contains(busy, write.Pool) {
			lines = append(lines, fmt.Sprintf("A write to %s was let through before the pause, and may not have ended.", resourceName(write.Pool)))
		}
	}
	if lines == nil {
		return []string{"Nothing is running in Azure."}
	}
	return lines
}

func resourceName(pool string) string {
	if pool == "" {
		return "the cluster"
	}
	return "node pool [" + pool + "]"
}
