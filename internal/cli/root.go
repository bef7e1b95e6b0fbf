// Package cli holds aksflow's commands, one to a file.
package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/text"
)

// groupProcesses is the group of the commands that run the operator, and so log as a server does.
const groupProcesses = "Run the operator"

// Main runs a command line and returns its exit code.
func Main(ctx context.Context, args []string) int {
	root := NewRoot()
	root.SetArgs(withLongFlags(args))
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	return reportError(ctx, os.Stderr, err)
}

// NewRoot returns the aksflow command with all its subcommands.
func NewRoot() *cobra.Command {
	g := &globals{}
	root := &cobra.Command{
		Use:           "aksflow",
		Short:         "Create, update and delete Azure AKS clusters, one Temporal workflow per update",
		Version:       readBuildInfo().Version,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := flagsFromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			cmd.SetContext(g.startLogging(cmd.Context(), cmd.ErrOrStderr(), cmd.GroupID == groupProcesses))
			return nil
		},
	}
	g.addFlags(root.PersistentFlags())
	addGroup(root, "See what is going on",
		newStatus(g), newWait(g), newHistory(g), newVersions(g), newUI(g), newDoctor(g))
	addGroup(root, "Prepare a change", newPlan(g), newExport(g), newValidate(), newExplain())
	addGroup(root, "Change clusters", newSet(g), newUpgrade(g), newStart(g), newStop(g), newRollout(g),
		newStandard(g), newReplacePool(g), newRotateCertificates(g), newResetServicePrincipal(g))
	addGroup(root, "Steer an update",
		newApprove(g), newPause(g), newResume(g), newRetry(g), newAbort(g), newUndo(g), newRollback(g))
	addGroup(root, "Deal with changes made in Azure", newDrift(g), newAdopt(g), newImport(g))
	addGroup(root, groupProcesses, newRun(g), newStarter(g), newWorker(g))
	addGroup(root, "Try it without Azure", newDemo(g), newSandbox(g))
	root.AddCommand(newVersion())
	return root
}

// addGroup adds the commands for one task, which the help page lists under that title.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// withLongFlags accepts aks-operator's flags, which have one dash.
func withLongFlags(args []string) []string {
	long := slices.Clone(args)
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); name == "-kubeconfig" || name == "-debug" {
			long[i] = "-" + arg
		}
	}
	return long
}

// showHelp runs a command that only has subcommands. Without it, cobra would accept a mistyped one.
func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// exactArgs checks that a command got exactly the named arguments.
func exactArgs(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != len(names) {
			return fmt.Errorf("%s takes %s, and got %s",
				cmd.CommandPath(), strings.Join(names, " and "), text.Count(len(args), "argument"))
		}
		return nil
	}
}
