package cli

import (
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/plan"
)

// fieldFlags are --field, and the short forms for the fields that people change most. A nil value removes a field.
type fieldFlags struct {
	whole map[api.Field]*string
	// ofPool has the paths below a pool, which a later flag may name.
	ofPool map[string]*string
}

func (f *fieldFlags) add(flags *pflag.FlagSet) {
	f.whole, f.ofPool = map[api.Field]*string{}, map[string]*string{}
	flags.Func("field", "`path=value` for any field of the spec, such as nodePools.work.maxPods=50, or path-; "+
		"may be repeated", func(written string) error {
		path, value, err := assignment(written)
		f.whole[api.Field(path)] = value
		return err
	})
	flags.Func("credential", "cloud credential to use from now on, as `namespace:name`; it is tested first",
		func(name string) error {
			f.whole[plan.CredentialField] = &name
			return nil
		})
	flags.BoolFunc("autoscale", "turn the pool's autoscaling on, or with =false off", f.setter(plan.AutoscalingName))
	flags.Func("min-count", "the fewest `nodes` of a pool that autoscales", f.setter(plan.MinCountName))
	flags.Func("max-count", "the most `nodes` of a pool that autoscales", f.setter(plan.MaxCountName))
	flags.Func("max-surge", "`number` or percentage of extra nodes for the pool's upgrades", f.setter(plan.SurgeName))
	flags.Func("label", "`key=value` for the pool's nodes, or key- to remove; may be repeated",
		func(written string) error {
			key, value, err := assignment(written)
			f.ofPool[plan.LabelsName+"."+key] = value
			return err
		})
	flags.Func("taint", "`key=value:Effect` for the pool's nodes, or key:Effect- to remove; may be repeated", f.addTaint)
}

func (f *fieldFlags) setter(name string) func(string) error {
	return func(value string) error {
		f.ofPool[name] = &value
		return nil
	}
}

func (f *fieldFlags) addTaint(written string) error {
	taint, removes := strings.CutSuffix(strings.TrimSpace(written), "-")
	if !strings.Contains(taint, ":") {
		return errors.New("it has no effect, such as :NoSchedule")
	}
	path := plan.TaintsName + "." + aks.TaintKey(taint)
	f.ofPool[path] = &taint
	if removes {
		f.ofPool[path] = nil
	}
	return nil
}

// parse puts the fields in the change.
func (f *fieldFlags) parse(change *v1alpha1.Change, pool string) error {
	if len(f.ofPool) > 0 && pool == "" {
		return errors.New("name the node pool with --pool or --add-pool. For every pool, use --field 'nodePools.*.…'")
	}
	for path, value := range f.ofPool {
		f.whole[plan.PoolField(pool, path)] = value
	}
	for _, field := range collect.Keys(f.whole) {
		if value := f.whole[field]; value == nil {
			change.RemoveFields = append(change.RemoveFields, field)
		} else {
			change.Fields = collect.Merge(change.Fields, map[api.Field]string{field: *value})
		}
	}
	return nil
}

// assignment reads key=value, or key- for no value, as kubectl does.
func assignment(written string) (key string, value *string, _ error) {
	if key, value, sets := strings.Cut(written, "="); sets && key != "" {
		return key, &value, nil
	} else if key, removes := strings.CutSuffix(written, "-"); removes && !sets && key != "" {
		return key, nil, nil
	}
	return "", nil, errors.New("it is neither key=value nor key-")
}
