package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

type versionsCommand struct{ reporter }

func newVersions(g *globals) *cobra.Command {
	c := &versionsCommand{newReporter(g)}
	cmd := c.command(&cobra.Command{
		Use: "versions [CLUSTER]", Args: cobra.MaximumNArgs(1),
		Short: "Show what each cluster runs, what it can upgrade to, and what Azure is retiring",
		Long: `Shows each cluster's control plane version, the range of its node
versions and the age of its oldest node image. It says whether the control plane's
version is supported, what one upgrade can reach, and what the cluster uses that
Azure is retiring. It asks Azure for each cluster that the watch has not just read,
and exits 1 if that fails.`,
		Example: `  aksflow versions -l env=prod

  # Which clusters are out of support?
  aksflow versions -o json | jq -r '.items[] | select(.support == "unsupported") | .clusterName'`,
		RunE: c.run,
	})
	cmd.Flags().Bool("all", false, "every cluster, which is the default")
	return cmd
}

func (c *versionsCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	chosen, err := c.named(ctx, args)
	if err != nil {
		return err
	}
	all := withProgress(cmd, chosen, func(config *api.AKSClusterConfig) fleet.Versions { return c.Versions(ctx, config) })
	err = report(cmd, &c.reporter, all, (*printer).versions)
	return cmp.Or(err, exitIfAny(exitError, all, func(v fleet.Versions) bool { return v.Error != "" }))
}

func (p *printer) versions(all []fleet.Versions) {
	rows := [][]painted{cells(bold, "NAME", "CLUSTER", "CONTROL-PLANE", "NODES", "IMAGE-AGE", "SUPPORT", "UPGRADES")}
	users := map[string][]string{}
	var oldest *status.Reading
	for _, v := range all {
		oldest = status.Older(oldest, v.Reading)
		age := "-"
		if v.OldestImage != "" {
			age = fmt.Sprintf("%dd", int(time.Since(v.OldestImageDate).Hours()/24))
		}
		support := orDash(string(v.Support))
		if v.Support == aks.SupportEnded {
			support.color = red
		}
		rows = append(rows, []painted{
			unpainted(v.Name), orDash(v.ClusterName), orDash(v.KubernetesVersion), orDash(v.Nodes()), unpainted(age),
			support, orDash(strings.Join(v.Upgrades, ",")),
		})
		for _, r := range v.Retiring {
			what := r.Ends + "  " + r.What
			users[what] = append(users[what], v.ClusterName+inBrackets(strings.Join(r.Pools, ", ")))
		}
	}
	p.table(rows)
	p.ageing(all, "has left support", func(v fleet.Versions) bool { return v.Support == aks.SupportEnded })
	p.ageing(all, "is the next to leave support", func(v fleet.Versions) bool { return v.LeavesSupportNext })
	if oldest != nil {
		p.line("\nThe oldest of these was %s.", oldest.String())
	}
	if len(users) > 0 {
		p.line("\nAzure is retiring these, with the day on which support ends:")
	}
	for _, what := range slices.Sorted(maps.Keys(users)) {
		p.line("  %s: %s", what, text.List(users[what], 10))
	}
	for _, v := range all {
		if v.Error != "" {
			p.line("%s %s: %s", v.Title(), painted{"could not be read", red}, v.Error)
		}
	}
}

func (p *printer) ageing(all []fleet.Versions, predicate string, applies func(fleet.Versions) bool) {
	if names := collect.Map(collect.Filter(all, applies),
		func(v fleet.Versions) string { return v.ClusterName }); names != nil {
		p.line("\n%s: the version of %s %s.", painted{"Warning", yellow}, text.List(names, 10), predicate)
	}
}
