package specfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// Terraform marks two things as unknown: a value that depends on another resource, and one that nobody has written,
// which the provider then leaves out. Only the configuration tells them apart.

// attributes are those of one block.
type attributes map[string]json.RawMessage

// expressions are those that a block has in the configuration. They are nil if that is not known.
type expressions map[string]*tfjson.Expression

var instanceKey = regexp.MustCompile(`\[("(\\.|[^"])*"|\d+)\]`)

func expressionsOf(plan *tfjson.Plan, r *tfjson.ResourceChange) expressions {
	module := cmp.Or(plan.Config, &tfjson.Config{}).RootModule
	for _, name := range strings.Split("."+instanceKey.ReplaceAllString(r.ModuleAddress, ""), ".module.")[1:] {
		if module != nil {
			module = cmp.Or(module.ModuleCalls[name], &tfjson.ModuleCall{}).Module
		}
	}
	for _, written := range cmp.Or(module, &tfjson.ConfigModule{}).Resources {
		if written.Type == r.Type && written.Name == r.Name && written.Mode == r.Mode {
			return written.Expressions
		}
	}
	return nil
}

// nested returns nil for a dynamic block, of which a plan has no expressions.
func (e expressions) nested(name string, i int) expressions {
	if e[name] == nil || e[name].ExpressionData == nil || i >= len(e[name].NestedBlocks) {
		return nil
	}
	return e[name].NestedBlocks[i]
}

// blocks returns those of that name, or none if the attribute is something else.
func (a attributes) blocks(name string) (list []attributes) {
	_ = json.Unmarshal(a[name], &list)
	return list
}

func (a attributes) text(name string) (value string) {
	_ = json.Unmarshal(a[name], &value) // One that is absent is empty.
	return value
}

func (a attributes) setBlocks(name string, list []attributes) {
	a[name], _ = json.Marshal(list) // They have just been decoded.
}

func nth(list []attributes, i int) attributes {
	if i < len(list) {
		return list[i]
	}
	return nil
}

// settle gives each value of a cluster that is not known yet its earlier one, and returns their names.
func (a attributes) settle(before, unknown attributes, written expressions) (names []string) {
	names = a.keep(before, unknown, written, []string{"annotations"})
	aks := nth(a.blocks(terraformBlock), 0)
	if aks == nil { // A dynamic block may be unknown as a whole.
		a.setBlocks(terraformBlock, before.blocks(terraformBlock))
		return append(names, terraformBlock)
	}
	before, unknown = nth(before.blocks(terraformBlock), 0), nth(unknown.blocks(terraformBlock), 0)
	written = written.nested(terraformBlock, 0)
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(unknown)),
		func(name string) bool { return name == terraformPools })
	names = slices.Concat(names, aks.keep(before, unknown, written, others), aks.settlePools(before, unknown, written))
	a.setBlocks(terraformBlock, []attributes{aks})
	return names
}

// settlePools leaves out a new pool that cannot be planned without what is unknown.
func (a attributes) settlePools(before, unknown attributes, written expressions) (names []string) {
	if string(unknown[terraformPools]) == "true" {
		return a.keep(before, unknown, nil, []string{terraformPools})
	}
	var pools []attributes
	for i, pool := range a.blocks(terraformPools) {
		name, marks, earlier := pool.text("name"), nth(unknown.blocks(terraformPools), i), before.blocks(terraformPools)
		if name == "" { // Any of them may be the same as before, or be replaced.
			return a.keep(before, attributes{terraformPools: json.RawMessage("true")}, nil, []string{terraformPools})
		}
		var old attributes
		if j := slices.IndexFunc(earlier, func(other attributes) bool { return other.text("name") == name }); j >= 0 {
			old = earlier[j]
		}
		open := pool.keep(old, marks, written.nested(terraformPools, i), slices.Sorted(maps.Keys(marks)))
		if old == nil && slices.Contains(open, "vm_size") {
			names = append(names, fmt.Sprintf("vm_size of the new node pool [%s], which is left out", name))
			continue
		}
		for _, attribute := range open {
			names = append(names, fmt.Sprintf("%s of node pool [%s]", attribute, name))
		}
		pools = append(pools, pool)
	}
	a.setBlocks(terraformPools, pools)
	return names
}

// keep is settle for some attributes of one block.
func (a attributes) keep(before, unknown attributes, written expressions, candidates []string) (names []string) {
	for _, name := range candidates {
		if !bytes.Contains(unknown[name], []byte("true")) {
			continue
		}
		delete(a, name)
		if before[name] != nil {
			a[name] = before[name]
		}
		if written == nil || written[name] != nil {
			names = append(names, name)
		}
	}
	return names
}
