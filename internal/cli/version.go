package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by a release's build, with -ldflags -X.
var version string

// BuildInfo is what version prints.
type BuildInfo struct {
	Version   string `json:"version"`
	Commit    string `json:"commit,omitempty"`
	GoVersion string `json:"goVersion"`
	Platform  string `json:"platform"`
}

func newVersion() *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use: "version", Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		Short:   "Print the version of this program",
		Example: "  aksflow version -o json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			info := readBuildInfo()
			if output != forPeople {
				return encode(cmd.OutOrStdout(), output, info)
			}
			newPrinter(cmd.OutOrStdout()).line("aksflow %s (%s, %s)", info.Version, info.GoVersion, info.Platform)
			return nil
		},
	}
	output.addFlag(cmd)
	return cmd
}

func readBuildInfo() BuildInfo {
	info := BuildInfo{Version: version, GoVersion: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if build, ok := debug.ReadBuildInfo(); ok {
		info.Version = cmp.Or(info.Version, build.Main.Version)
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				info.Commit = setting.Value
			}
		}
	}
	info.Version = cmp.Or(info.Version, "(devel)")
	return info
}
