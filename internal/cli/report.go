package cli

import "github.com/spf13/cobra"

// reporter is a command that tells of the chosen clusters, and changes nothing.
type reporter struct {
	selection
	format format
}

func newReporter(g *globals) reporter { return reporter{selection: selection{globals: g}} }

// command gives cmd the flags that choose the clusters and the format.
func (r *reporter) command(cmd *cobra.Command) *cobra.Command {
	r.addSelectorFlag(cmd)
	r.format.addFlag(cmd)
	return r.selection.command(cmd)
}

// report prints an item for each cluster. It prints nothing after Ctrl-C, which has cut the items short.
func report[T any](cmd *cobra.Command, r *reporter, items []T, show func(*printer, []T)) error {
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	if len(items) == 0 && r.format == forPeople {
		r.sayNone(cmd)
		return nil
	}
	return printList(newPrinter(cmd.OutOrStdout()), r.format, items, show)
}
