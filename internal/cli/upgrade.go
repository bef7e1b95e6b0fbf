package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/edit"
)

func newUpgrade(g *globals) *cobra.Command {
	var change v1alpha1.Change
	cmd := newChange(g).command(&cobra.Command{
		Use:   "upgrade [CLUSTER] {--to VERSION | --node-image}",
		Short: "Raise the Kubernetes version, or bring every pool to the latest node image",
		Long: `With --to, raises the control plane and every pool in the spec, over as many minor
versions as it takes. A pool that the spec does not list is added to it.
With --node-image, brings every pool to the latest node image. A pool that has that
image, or gets it from a version upgrade, is not rolled for it. A stopped pool gets it
when it runs again.

It shows the plan and asks. Approvals, windows and freezes hold the steps as usual.`,
		Example: `  aksflow upgrade shop-eu --to 1.33

  # The monthly round
  aksflow upgrade -l env=dev --node-image --yes && aksflow wait -l env=dev`,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkUpgradeFlags(cmd, "to", &change); err != nil || change.KubernetesVersion+change.NodeImage != "" {
				return err
			}
			return errors.New("say what to upgrade, with --to VERSION, --node-image or both")
		},
	}, "is to be upgraded", edit.Set{Change: &change, Attended: true})
	addUpgradeFlags(cmd, "to", &change)
	return cmd
}

func addUpgradeFlags(cmd *cobra.Command, version string, change *v1alpha1.Change) {
	cmd.Flags().StringVar(&change.KubernetesVersion, version, "",
		"Kubernetes `version`, such as 1.33 for its newest patch")
	cmd.Flags().Bool("node-image", false, "bring every pool to the latest node image")
}

func checkUpgradeFlags(cmd *cobra.Command, version string, change *v1alpha1.Change) error {
	if latest, _ := cmd.Flags().GetBool("node-image"); latest { // It fails only for a flag that does not exist.
		change.NodeImage = v1alpha1.LatestImage
	}
	change.KubernetesVersion = strings.TrimPrefix(strings.TrimSpace(change.KubernetesVersion), "v")
	if cmd.Flags().Changed(version) && !aks.IsVersion(change.KubernetesVersion) {
		return fmt.Errorf("--%s %q is not a version such as 1.33 or 1.33.5", version, change.KubernetesVersion)
	}
	return nil
}
