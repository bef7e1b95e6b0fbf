package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
)

func newUpgrade(g *globals) *cobra.Command {
	var change v1alpha1.Change
	var pools []string
	set := &edit.Set{Change: &change, Attended: true}
	cmd := newChange(g).command(&cobra.Command{
		Use:   "upgrade [CLUSTER] {--to VERSION | --node-image}",
		Short: "Raise the Kubernetes version, or bring pools to the latest node image",
		Long: `With --to, raises the control plane and every pool in the spec, over as many minor
versions as it takes. A pool that the spec does not list is added to it. The version
may be patch (the newest of the same minor version), stable (the minor version before
the newest) or latest.
With --node-image, brings every pool to the latest node image. A pool that has that
image, or gets it from a version upgrade, is not rolled for it. A stopped pool gets it
when it runs again.

It shows the plan and asks. Approvals, windows and freezes hold the steps as usual.`,
		Example: `  aksflow upgrade shop-eu --to 1.33

  # Piece by piece
  aksflow upgrade shop-eu --to 1.33 --control-plane-only
  aksflow upgrade shop-eu --to 1.33 --pool web --pool batch

  # The monthly round
  aksflow upgrade -l env=dev --node-image --yes && aksflow wait -l env=dev`,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			switch err := checkUpgradeFlags(cmd, "to", &change); {
			case err != nil:
				return err
			case change.KubernetesVersion+change.NodeImage == "":
				return errors.New("say what to upgrade, with --to VERSION, --node-image or both")
			case cmd.Flags().Changed("pool") && (len(pools) == 0 || slices.Contains(pools, "")):
				return errors.New("--pool is empty") // Or an unset variable would mean every pool.
			}
			onlyFor(&change, v1alpha1.PoolValues{}, collect.Map(pools, byName)...)
			return nil
		},
	}, "is to be upgraded", set)
	addUpgradeFlags(cmd, "to", &change)
	g.addInsideFlag(cmd)
	cmd.Flags().BoolVar(&set.Force, "force", false,
		"ignore disruption budgets and the use of removed APIs; it always waits for aksflow approve")
	cmd.Flags().StringSliceVar(&pools, "pool", nil, "only the node pool of this `name`; may be repeated")
	cmd.MarkFlagsMutuallyExclusive("control-plane-only", "pool")
	return cmd
}

func byName(pool string) v1alpha1.PoolMatch { return v1alpha1.PoolMatch{Name: pool} }

// onlyFor gives the matching pools the values, and makes the change's version and image theirs alone.
func onlyFor(change *v1alpha1.Change, values v1alpha1.PoolValues, pools ...v1alpha1.PoolMatch) {
	values.KubernetesVersion, values.NodeImage = change.KubernetesVersion, change.NodeImage
	for _, match := range pools {
		change.Pools = append(change.Pools, v1alpha1.PoolChange{Match: match, Set: values})
		change.KubernetesVersion, change.NodeImage = "", ""
	}
}

func addUpgradeFlags(cmd *cobra.Command, version string, change *v1alpha1.Change) {
	cmd.Flags().StringVar(&change.KubernetesVersion, version, "",
		"Kubernetes `version`, such as 1.33 for its newest patch; or patch, stable or latest")
	cmd.Flags().Bool("node-image", false, "bring the chosen pools, or else all, to the latest node image")
	cmd.Flags().BoolVar(&change.ControlPlaneOnly, "control-plane-only", false, "leave the pools at their versions")
	cmd.MarkFlagsMutuallyExclusive("control-plane-only", "node-image")
}

func checkUpgradeFlags(cmd *cobra.Command, version string, change *v1alpha1.Change) error {
	if latest, _ := cmd.Flags().GetBool("node-image"); latest { // It fails only for a flag that does not exist.
		change.NodeImage = v1alpha1.LatestImage
	}
	if word := strings.ToLower(strings.TrimSpace(change.KubernetesVersion)); aks.IsChannel(word) {
		change.KubernetesVersion = word
	} else if err := checkVersionFlag(cmd, version, &change.KubernetesVersion); err != nil {
		return fmt.Errorf("%w, nor patch, stable or latest", err)
	} else if change.ControlPlaneOnly && change.KubernetesVersion == "" {
		return fmt.Errorf("--control-plane-only needs --%s", version)
	}
	return nil
}

func checkVersionFlag(cmd *cobra.Command, flag string, version *string) error {
	*version = strings.TrimPrefix(strings.TrimSpace(*version), "v")
	if cmd.Flags().Changed(flag) && !aks.IsVersion(*version) {
		return fmt.Errorf("--%s %q is not a version such as 1.33 or 1.33.5", flag, *version)
	}
	return nil
}
