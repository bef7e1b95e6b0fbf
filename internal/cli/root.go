// Package cli holds aksflow's commands, one to a file.
package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/text"
)

// The groups of the help page.
const (
	groupClusters  = "clusters"
	groupProcesses = "processes"
	groupSandbox   = "trial"
)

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
	root.AddGroup(
		&cobra.Group{ID: groupClusters, Title: "Look after clusters:"},
		&cobra.Group{ID: groupProcesses, Title: "Run the operator:"},
		&cobra.Group{ID: groupSandbox, Title: "Try it without Azure:"},
	)
	root.AddCommand(
		newStatus(g), newWait(g), newPlan(g), newValidate(), newRetry(g), newPause(g), newResume(g),
		newApprove(g), newAbort(g), newRollback(g), newUpgrade(g), newStop(g), newStart(g), newVersions(g), newSet(g),
		newExplain(), newRollout(g),
		newHistory(g), newUI(g), newDrift(g), newAdopt(g), newDoctor(g), newVersion(),
	)
	root.AddCommand(newRun(g), newStarter(g), newWorker(g), newDemo(g), newSandbox(g))
	return root
}

// withLongFlags accepts aks-operator's flags, which have one dash.
func withLongFlags(args []string) []string {
	long := make([]string, len(args))
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); name == "-kubeconfig" || name == "-debug" {
			arg = "-" + arg
		}
		long[i] = arg
	}
	return long
}

// takes checks that a command got exactly the named arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != len(names) {
			return fmt.Errorf("%s takes %s, and got %s",
				cmd.CommandPath(), strings.Join(names, " and "), text.Count(len(args), "argument"))
		}
		return nil
	}
}
