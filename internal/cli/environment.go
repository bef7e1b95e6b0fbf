package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// fromEnvironment marks a flag that a variable can set too.
const fromEnvironment = "environment"

// allowEnvironment lets AKSFLOW_SOME_FLAG stand in for --some-flag, for every
// flag in the set. It is for settings, never for flags that choose what to act on.
func allowEnvironment(flags *pflag.FlagSet) *pflag.FlagSet {
	flags.VisitAll(func(f *pflag.Flag) {
		f.Annotations = map[string][]string{
			fromEnvironment: {"AKSFLOW_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))},
		}
	})
	return flags
}

func flagsFromEnvironment(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(f *pflag.Flag) {
		for _, name := range f.Annotations[fromEnvironment] {
			if value := os.Getenv(name); value != "" && !f.Changed {
				if err := flags.Set(f.Name, value); err != nil {
					errs = append(errs, fmt.Errorf("%s: %w", name, err))
				}
			}
		}
	})
	return errors.Join(errs...)
}
