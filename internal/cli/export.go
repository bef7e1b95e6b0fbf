package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/status"
)

type exportCommand struct {
	control
	as        edit.Copy
	folder    string
	overwrite bool
}

func newExport(g *globals) *cobra.Command {
	c := &exportCommand{control: control{selection: selection{globals: g}}}
	cmd := &cobra.Command{
		Use:   "export [CLUSTER]",
		Short: "Write clusters as files to commit, from what Azure has",
		Long: `Writes each cluster with its settings and policies, as Rancher's cluster if Rancher
owns it, and otherwise as its config. Applying such a file changes nothing in Azure.
With --as, the file is for a new cluster like it, and notes name what cannot be copied.`,
		Example: `  aksflow export shop-eu > shop-eu.yaml
  aksflow export --all --dir clusters/
  aksflow export shop-eu --as shop-us --region eastus > shop-us.yaml`,
		PreRunE: c.check,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.folder, "dir", "",
		"write a file for each cluster into this `folder`, and not to the standard output")
	flags.BoolVar(&c.overwrite, "overwrite", false, "replace the files that the folder has already")
	flags.StringVar(&c.as.ClusterName, "as", "", "make the file of a new cluster with this `name`")
	flags.StringVar(&c.as.Region, "region", "", "the new cluster's `region`; by default the same")
	flags.StringVar(&c.as.ResourceGroup, "resource-group", "", "the new cluster's resource `group`; by default the same")
	g.addLoginFlag(cmd)
	return c.command(cmd, func(ctx context.Context, p *printer, chosen []*api.AKSClusterConfig) error {
		files := withProgress(cmd, chosen, func(config *api.AKSClusterConfig) exported { return c.export(ctx, config) })
		notes, names := newPrinter(cmd.ErrOrStderr()), map[string]int{}
		for _, f := range files {
			names[strings.ToLower(f.ClusterName)]++
		}
		var errs []error
		for _, f := range files {
			if f.err == nil && ctx.Err() == nil {
				f.err = c.write(p, f, names[strings.ToLower(f.ClusterName)] == 1)
				notes.lines("Note on %s", collect.Map(f.notes, func(note string) string { return f.Title() + ": " + note })...)
			}
			errs = append(errs, f.err)
		}
		return cmp.Or(ctx.Err(), errors.Join(errs...))
	})
}

func (c *exportCommand) check(cmd *cobra.Command, args []string) error {
	switch copies := cmd.Flags().Changed("as") || c.as != (edit.Copy{}); {
	case copies && c.as.ClusterName == "":
		return errors.New("name the new cluster with --as")
	case copies && (len(args) == 0 || c.several()):
		return errors.New("--as copies one cluster, so name that cluster")
	case c.overwrite && c.folder == "":
		return errors.New("--overwrite needs --dir")
	}
	return nil
}

// exported is one cluster's file, or why there is none.
type exported struct {
	status.Names
	yaml  bytes.Buffer
	notes []string
	err   error
}

func (c *exportCommand) export(ctx context.Context, config *api.AKSClusterConfig) (f exported) {
	f.Names = status.NamesOf(config)
	x, err := c.Export(ctx, config)
	if err == nil && c.as.ClusterName != "" {
		err = c.Copy(ctx, x, c.as)
	}
	if err != nil {
		return exported{Names: f.Names, err: err}
	}
	f.Name, f.ClusterName, f.notes = x.Entry.Name, x.Entry.Spec.ClusterName, x.Notes
	object, err := fleet.ManifestOf(x)
	f.err = cmp.Or(err, encodeNext(&f.yaml, asYAML, object))
	return f
}

// write names a file after its cluster in Azure, and also after its config if that name is not unique.
func (c *exportCommand) write(p *printer, f exported, unique bool) error {
	if c.folder == "" {
		_, err := f.yaml.WriteTo(p.out)
		return err
	}
	name := filepath.Base(f.ClusterName)
	if !unique {
		name += "." + f.Namespace + "." + f.Name
	}
	path := filepath.Join(c.folder, name+".yaml")
	if _, err := os.Lstat(path); !c.overwrite && !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, fmt.Errorf("%s exists already. To replace it, pass --overwrite", path))
	}
	//nolint:gosec // It has no secret.
	err := cmp.Or(os.MkdirAll(c.folder, 0o755), os.WriteFile(path, f.yaml.Bytes(), 0o644))
	if err == nil {
		p.line("Wrote %s", path)
	}
	return err
}
