package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/edit"
)

func newUndo(g *globals) *cobra.Command {
	c, undo := newChange(g), &edit.Undo{}
	cmd := c.command(&cobra.Command{
		Use:   "undo [CLUSTER]",
		Short: "Take back the last edit as far as Azure allows, and withdraw what has not started",
		Long: `Gives the fields of the last edit their earlier values, in the spec and the settings.
It also withdraws whatever still waits, such as a held upgrade. If a part of an edit has
got it refused, only that part goes. Policies, stops and starts are left as they are.

An upgraded pool is rolled back where Azure offers that. If a part cannot go back, such
as a control plane, the command says so and exits 3. It shows the plan and asks.`,
		Example: `  aksflow undo shop-eu

  # Only a part of it
  aksflow undo shop-eu --field nodePools.work`,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			undo.Strict = !c.several()
			if cmd.Flags().Changed("field") && (len(undo.Fields) == 0 || slices.Contains(undo.Fields, "")) {
				return errors.New("--field is empty") // Or an unset variable would mean every field.
			}
			return nil
		},
	}, "is being taken back", undo)
	cmd.Flags().StringSliceVar(&undo.Fields, "field", nil, "only the fields at or below this `path`; may be repeated")
	return cmd
}
