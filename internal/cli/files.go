package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/specfile"
)

// files is the values of -f.
type files []string

func (f *files) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP((*[]string)(f), "filename", "f", nil,
		"`file` or folder with specs, a plan from terraform show -json, or - for the standard input; may be repeated")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json") // It fails only for a flag that does not exist.
}

// read returns the specs of all files, or the problems of all.
func (f *files) read(cmd *cobra.Command) ([]specfile.Entry, error) {
	var all []specfile.Entry
	var errs []error
	for _, name := range *f {
		entries, err := readSpecs(cmd, name)
		for _, entry := range entries {
			if entry.Standard != nil && err == nil {
				err = typeSettings(&entry.Standard.Spec.Require, entry.Place+": spec.require")
			}
		}
		all, errs = append(all, entries...), append(errs, err)
	}
	return all, errors.Join(errs...)
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir() && name != "-"
}

func readSpecs(cmd *cobra.Command, name string) ([]specfile.Entry, error) {
	if isFolder(name) {
		return specfile.ReadFolder(name)
	}
	return readFile(cmd, name, specfile.Read)
}

// readFile has read take a file, or for the name - the standard input.
func readFile[T any](cmd *cobra.Command, name string, read func(string, io.Reader) (T, error)) (T, error) {
	return interruptible(cmd.Context(), func() (none T, _ error) {
		if name == "-" {
			return read("stdin", cmd.InOrStdin())
		}
		file, err := os.Open(name)
		if err != nil {
			return none, err
		}
		defer file.Close()
		return read(name, file)
	})
}

// typeSettings gives each value of a change from a file the type of its setting.
func typeSettings(change *v1alpha1.Change, place string) error {
	if change == nil || change.Settings == nil {
		return nil
	}
	doc, err := settings.Parse(string(change.Settings.Raw))
	if err != nil {
		return fmt.Errorf("%s.settings: %w", place, err)
	}
	change.Settings.Raw = []byte(cmp.Or(doc.String(), "{}"))
	return nil
}
