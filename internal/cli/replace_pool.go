package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/edit"
)

func newReplacePool(g *globals) *cobra.Command {
	replace := &edit.ReplacePool{}
	var count int64
	var soak time.Duration
	cmd := newChange(g).command(&cobra.Command{
		Use:   "replace-pool [CLUSTER] --pool POOL --as NAME",
		Short: "Move a node pool's workloads to a changed copy of it",
		Long: `Adds a copy of the pool as Azure has it, with the new version or VM size. The old pool
keeps running, with a taint that keeps new pods off it. After the soak, or after aksflow
approve, it is drained and deleted. Until then, aksflow undo restores it.`,
		Example: `  aksflow replace-pool shop-eu --pool db --as db2 --kubernetes 1.32 --soak 24h
  aksflow replace-pool shop-eu --pool web --as web2 --vm-size Standard_D8s_v5 --count 4`,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("count") {
				replace.Count = &count
			}
			if cmd.Flags().Changed("soak") {
				replace.Soak = &soak
			}
			switch {
			case replace.Pool == "" || replace.With == "":
				return errors.New("name the node pool with --pool, and its copy with --as")
			case soak < 0 || count < 0:
				return errors.New("--soak and --count cannot be below zero")
			}
			return checkVersionFlag(cmd, "kubernetes", &replace.KubernetesVersion)
		},
	}, "gets the new pool", replace)
	flags := cmd.Flags()
	flags.Var(once{&replace.Pool}, "pool", "`name` of the node pool to replace")
	flags.StringVar(&replace.With, "as", "", "`name` of the new node pool")
	flags.StringVar(&replace.KubernetesVersion, "kubernetes", "", "its Kubernetes `version`, at most the control plane's")
	flags.StringVar(&replace.VMSize, "vm-size", "", "its VM `size`")
	flags.Int64Var(&count, "count", 0, "its `number` of nodes; by default the old pool's")
	flags.DurationVar(&soak, "soak", 0, "how long to keep the old pool, such as 24h; by default until aksflow approve")
	g.addInsideFlag(cmd)
	return cmd
}
