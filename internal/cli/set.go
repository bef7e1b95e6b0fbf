package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/settings"
)

// setFlags are the parts of a change as the command line has them.
type setFlags struct {
	v1alpha1.Change
	tags, settings, policies []string
	fields                   fieldFlags

	pool, matchSize, addPool, size string
	count                          int64
	spot                           bool
}

func newSet(g *globals) *cobra.Command {
	c, s := newChange(g), &setFlags{}
	cmd := c.command(&cobra.Command{
		Use:   "set [CLUSTER]",
		Short: "Change any field of the spec, any other AKS setting, or a policy",
		Long: `Edits one cluster or many, in Rancher if the spec is owned there, after showing
one plan for all of the change. aksflow explain lists the settings.

A name followed by a minus sign removes a tag, a label, a taint or a policy, and
leaves a field or a setting to Azure.`,
		Example: `  aksflow set -l env=prod --tag cost-center=4711 --tag old- --add-ip 192.0.2.0/24
  aksflow set shop-eu --setting cluster.sku.tier=Standard
  aksflow set shop-eu --pool work --vm-size Standard_D4s_v5 --policy rotation=allow
  aksflow set shop-eu --pool work --autoscale --min-count 3 --max-count 20
  aksflow set shop-eu --field 'nodePools.*.maxSurge=33%'
  aksflow set shop-eu --add-pool cheap --vm-size Standard_D4s_v5 --count 3 --spot`,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return s.parse(cmd) },
	}, "is changed", edit.Set{Change: &s.Change, Attended: true})
	s.add(cmd)
	g.addInsideFlag(cmd)
	return cmd
}

func (s *setFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&s.tags, "tag", nil, "`key=value` to set, or key- to remove; may be repeated")
	flags.StringSliceVar(&s.IPRanges.Add, "add-ip", nil, "`range` that may reach the API server; may be repeated")
	flags.StringSliceVar(&s.IPRanges.Remove, "remove-ip", nil,
		"`range` that may no longer reach the API server; may be repeated")
	flags.StringArrayVar(&s.settings, "setting", nil,
		"`name=value`, such as cluster.sku.tier=Standard, or name-; may be repeated")
	flags.StringArrayVar(&s.policies, "policy", nil,
		"`name=value`, such as rotation=allow, or name-; may be repeated. The names are "+
			strings.Join(policy.Settable, ", "))
	flags.Var(once{&s.pool}, "pool", "`name` of the node pool to change")
	flags.StringVar(&s.matchSize, "pools-of-size", "", "change the listed pools that have this VM `size`")
	flags.Var(once{&s.addPool}, "add-pool", "`name` of a node pool to add")
	flags.StringSliceVar(&s.RemovePools, "remove-pool", nil, "`name` of a node pool to delete; may be repeated")
	flags.StringVar(&s.size, "vm-size", "", "the pool's VM `size`")
	flags.Int64Var(&s.count, "count", 0, "the pool's number of nodes")
	flags.BoolVar(&s.spot, "spot", false, "make it a Spot pool, or with =false a regular one")
	addUpgradeFlags(cmd, "kubernetes", &s.Change)
	s.fields.add(flags)
	cmd.MarkFlagsMutuallyExclusive("pool", "pools-of-size", "add-pool")
	cmd.MarkFlagsMutuallyExclusive("pool", "pools-of-size", "control-plane-only")
	_ = cmd.RegisterFlagCompletionFunc("setting", completeSetting) // It fails only for a flag that does not exist.
}

func (s *setFlags) parse(cmd *cobra.Command) (err error) {
	s.Tags, s.RemoveTags, err = assignments("--tag", s.tags)
	if err != nil {
		return err
	}
	err = cmp.Or(checkUpgradeFlags(cmd, "kubernetes", &s.Change), s.parsePolicies(),
		s.fields.parse(&s.Change, s.pool+s.addPool), s.parsePool(cmd), s.parseSettings())
	if err != nil {
		return err
	}
	if reflect.ValueOf(s.Change).IsZero() {
		return errors.New("say what to change, such as --tag, --setting or --pool. aksflow set --help lists all")
	}
	return edit.CheckChange(&s.Change)
}

// assignments reads each value of a flag. The keys to remove are a list of their own, which survives
// kubectl apply as a null does not. Both results are nil if there is no value.
func assignments(flag string, values []string) (set map[string]*string, remove []string, _ error) {
	for _, written := range values {
		if set == nil {
			set = map[string]*string{}
		}
		key, value, err := assignment(written)
		if err != nil {
			return nil, nil, fmt.Errorf("%s %q is neither key=value nor key-", flag, written)
		}
		set[key] = value
	}
	remove = collect.Filter(collect.Keys(set), func(key string) bool { return set[key] == nil })
	maps.DeleteFunc(set, func(_ string, value *string) bool { return value == nil })
	return set, remove, nil
}

func (s *setFlags) parsePolicies() (err error) {
	for i, written := range s.policies {
		s.policies[i] = strings.TrimPrefix(written, api.AnnotationPrefix)
	}
	s.Policies, s.RemovePolicies, err = assignments("--policy", s.policies)
	return err
}

func (s *setFlags) parsePool(cmd *cobra.Command) error {
	var count *int64
	if cmd.Flags().Changed("count") {
		count = &s.count
	}
	named, spot := s.pool+s.addPool, cmd.Flags().Changed("spot")
	chosen := named+s.matchSize != ""
	upgrades := s.NodeImage+s.KubernetesVersion != ""
	switch changed := s.size != "" || count != nil || spot || chosen && upgrades || len(s.fields.ofPool) > 0; {
	case changed && !chosen, spot && named == "":
		return errors.New("name the node pool with --pool or --add-pool")
	case s.addPool != "" && s.size == "":
		return errors.New("--add-pool needs --vm-size")
	case s.addPool != "" && s.NodeImage != "":
		return errors.New(
			"a new pool gets the latest node image anyway. For the other pools, run aksflow upgrade --node-image")
	case chosen && !changed:
		return errors.New("say what to change in the pool, such as with --count or --vm-size. aksflow set --help lists all")
	case s.addPool != "":
		s.AddPools = []api.NodePool{{Name: s.addPool, VMSize: s.size, Count: cmp.Or(count, new(int64(1)))}}
	case chosen:
		if count != nil && len(s.fields.ofPool) > 0 { // As a field, it is judged after --autoscale.
			s.Fields = collect.Merge(s.Fields,
				map[api.Field]string{plan.PoolField(s.pool, plan.CountName): fmt.Sprint(*count)})
			count = nil
		}
		onlyFor(&s.Change, v1alpha1.PoolValues{VMSize: s.size, Count: count},
			v1alpha1.PoolMatch{Name: s.pool, VMSize: s.matchSize})
	}
	if spot {
		s.settings = append(s.settings,
			"pools."+named+"."+settings.Priority+"="+map[bool]string{true: "Spot", false: "Regular"}[s.spot])
	}
	return nil
}

func (s *setFlags) parseSettings() error {
	var all settings.Document
	for _, written := range s.settings {
		var err error
		var one settings.Document
		if name, drops := strings.CutSuffix(written, "-"); drops && !strings.Contains(name, "=") {
			_, err = settings.ParsePath(name)
			s.DropSettings = append(s.DropSettings, name)
		} else {
			one, err = settings.ParseAssignment(written)
		}
		if err != nil {
			return fmt.Errorf("--setting: %w", err)
		}
		all = all.With(one)
	}
	if all.String() != "" {
		s.Settings = &runtime.RawExtension{Raw: []byte(all.String())}
	}
	return nil
}
