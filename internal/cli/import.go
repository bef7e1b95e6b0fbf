package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/text"
)

type importCommand struct {
	*globals
	credential       string
	all, yes, dryRun bool
	format           format
	labelFlags       []string
	// fromTags has the tag for each label.
	fromTags map[string]string
}

func newImport(g *globals) *cobra.Command {
	c := &importCommand{globals: g, fromTags: map[string]string{}}
	cmd := &cobra.Command{
		Use:   "import [CLUSTER...]",
		Short: "List the clusters of a subscription that nobody manages, and import them",
		Long: `Without names or --all, it only lists. CLUSTER is a name in Azure, or GROUP/NAME.
Where Rancher is installed, each becomes one of its clusters. Elsewhere it gets a
config in the credential's namespace. Nothing is written to Azure, and deleting
the config later leaves the cluster running.`,
		Example: `  aksflow import --credential cattle-global-data:cc-shop
  aksflow import --credential cattle-global-data:cc-shop --all --label-from-tag env
  # Manifests for Git
  aksflow import --credential cattle-global-data:cc-shop shop-eu --dry-run -o yaml`,
		PreRunE: c.check, RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.credential, "credential", "", "the Secret with the Azure credential, as `namespace:name`")
	flags.BoolVar(&c.all, "all", false, "import every cluster that nobody manages")
	flags.StringSliceVar(&c.labelFlags, "label-from-tag", nil,
		"give each cluster a label with the value of this `tag`, or of LABEL=TAG; may be repeated")
	flags.BoolVarP(&c.yes, "yes", "y", false, "import without asking")
	flags.BoolVar(&c.dryRun, "dry-run", false, "only show what would be imported")
	c.format.addFlag(cmd)
	return cmd
}

func (c *importCommand) check(_ *cobra.Command, names []string) error {
	switch {
	case c.credential == "":
		return errors.New("name the Azure credential with --credential namespace:name")
	case !strings.Contains(c.credential, ":"):
		return fmt.Errorf("--credential lacks the namespace. Rancher's would be cattle-global-data:%s", c.credential)
	case c.dryRun && !c.all && len(names) == 0:
		return errors.New("--dry-run shows what would be imported, so name clusters or pass --all")
	case c.all && len(names) > 0:
		return errors.New("name clusters or pass --all, not both")
	case c.format != forPeople && !c.dryRun && (c.all || len(names) > 0):
		return errors.New("--output prints what would be imported, so it needs --dry-run")
	}
	for _, written := range c.labelFlags {
		label, tag, _ := strings.Cut(written, "=")
		if content.IsLabelKey(label) != nil {
			return fmt.Errorf("--label-from-tag: %q cannot name a label. Give one as LABEL=TAG", label)
		}
		c.fromTags[label] = cmp.Or(tag, label)
	}
	return nil
}

func (c *importCommand) run(cmd *cobra.Command, names []string) error {
	p, notes := newPrinter(cmd.OutOrStdout()), newPrinter(cmd.ErrOrStderr())
	f, err := c.fleet()
	if err != nil {
		return err
	}
	survey, err := f.Survey(cmd.Context(), c.credential)
	if err != nil {
		return configs.Explain(err)
	}
	chosen, err := chooseImports(notes, survey, names)
	if err != nil {
		return err
	} else if !c.all && len(names) == 0 {
		return printList(p, c.format, chosen, (*printer).candidates)
	}
	objects := make([]*unstructured.Unstructured, len(chosen))
	for i, cluster := range chosen {
		objects[i], err = survey.Manifest(cluster, c.fromTags)
		if err != nil {
			return fmt.Errorf("nothing was imported: %w", err)
		}
	}
	if c.format != forPeople {
		return printManifests(p, c.format, objects)
	} else if len(chosen) == 0 {
		return nil
	}
	c.preview(p, chosen, objects)
	if c.dryRun {
		return nil
	} else if !c.yes {
		if err := confirm(cmd, "Import "+text.Count(len(chosen), "cluster")+"?", "nothing was imported",
			"--yes"); err != nil {
			return err
		}
	}
	failed := collect.Filter(withProgress(cmd, objects, func(object *unstructured.Unstructured) error {
		return f.Kube.Create(cmd.Context(), object)
	}), func(err error) bool { return err != nil })
	p.line("Importing %s. aksflow status and aksflow ui show them.", text.Count(len(objects)-len(failed), "cluster"))
	return errors.Join(failed...)
}

// chooseImports returns those of the named clusters, or of all, that nobody manages.
func chooseImports(notes *printer, survey *fleet.Survey, names []string) (chosen []*fleet.Candidate, _ error) {
	for _, name := range names {
		switch cluster, err := survey.Find(name); {
		case err != nil:
			return nil, err
		case cluster.ManagedBy != "":
			notes.line("%s is managed already, by %s.", cluster.Name, cluster.ManagedBy)
		case !slices.Contains(chosen, cluster):
			chosen = append(chosen, cluster)
		}
	}
	if len(names) > 0 {
		return chosen, nil
	}
	chosen = collect.Filter(survey.Clusters, func(c *fleet.Candidate) bool { return c.ManagedBy == "" })
	if len(chosen) == 0 {
		notes.line("The credential sees %s, and none that nobody manages.", text.Count(len(survey.Clusters), "cluster"))
	}
	return chosen, nil
}

func (p *printer) candidates(all []*fleet.Candidate) {
	if len(all) == 0 {
		return
	}
	rows := [][]painted{cells(bold, "CLUSTER", "RESOURCE-GROUP", "REGION", "VERSION", "TAGS")}
	for _, c := range all {
		rows = append(rows,
			collect.Map([]string{c.Name, c.ResourceGroup, c.Region, c.KubernetesVersion, labels.Set(c.Tags).String()},
				orDash))
	}
	p.table(rows)
}

func (c *importCommand) preview(p *printer, chosen []*fleet.Candidate, objects []*unstructured.Unstructured) {
	rows := [][]painted{cells(bold, "CLUSTER", "RESOURCE-GROUP", "NAME", "LABELS")}
	for i, cluster := range chosen {
		rows = append(rows, collect.Map([]string{
			cluster.Name, cluster.ResourceGroup, objects[i].GetName(), labels.Set(objects[i].GetLabels()).String(),
		}, orDash))
	}
	p.table(rows)
	for _, label := range collect.Keys(c.fromTags) {
		lacking := collect.Filter(objects, func(o *unstructured.Unstructured) bool { return o.GetLabels()[label] == "" })
		if len(lacking) > 0 {
			p.line("Note: the tag %s is missing on %s.", c.fromTags[label], text.Count(len(lacking), "cluster"))
		}
	}
}

// printManifests prints what kubectl apply takes.
func printManifests(p *printer, f format, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		if err := encodeNext(p.out, f, object); err != nil {
			return err
		}
	}
	return nil
}
