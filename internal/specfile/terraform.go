package specfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	tfjson "github.com/hashicorp/terraform-json"
)

// fromTerraform matches the first bytes of all that Terraform and OpenTofu print as JSON.
var fromTerraform = regexp.MustCompile(`^\s*\{[\s\S]*"(format_version|terraform_version|@module)"\s*:`)

const (
	terraformHead     = 300
	terraformResource = "rancher2_cluster"
	terraformBlock    = "aks_config_v2"
	terraformPools    = "node_pools"
)

// readTerraform returns an entry for each AKS cluster that a plan changes, which may be none.
func readTerraform(file string, data []byte) (entries []Entry, _ error) {
	var plan tfjson.Plan
	var outcome struct{ Errored bool }
	switch err := cmp.Or(json.Unmarshal(data, &outcome), json.Unmarshal(data, &plan)); {
	case err != nil:
		return nil, fmt.Errorf("%s is not what terraform show -json prints for a saved plan: %w", file, err)
	case plan.PlannedValues == nil:
		return nil, fmt.Errorf("%s is Terraform's state. Run terraform plan -out PLAN, and then terraform show -json PLAN",
			file)
	case outcome.Errored:
		return nil, fmt.Errorf("%s is a plan that Terraform could not finish", file)
	}
	for _, r := range plan.ResourceChanges {
		if r.Type != terraformResource || r.Mode != tfjson.ManagedResourceMode || r.Change == nil ||
			fateOf(r.Change.Actions) == "" {
			continue
		}
		entry, err := terraformEntry(r, expressionsOf(&plan, r))
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", file, r.Address, err)
		} else if entry != nil {
			entry.Place = file + ": " + r.Address
			entries = append(entries, *entry)
		}
	}
	return entries, nil
}

func fateOf(actions tfjson.Actions) Fate {
	switch {
	case actions.Create():
		return Created
	case actions.Update():
		return Updated
	case actions.Delete():
		return Deleted
	case actions.Replace():
		return Replaced
	}
	return ""
}

// terraformEntry returns nil for a cluster that is not on AKS.
func terraformEntry(r *tfjson.ResourceChange, written expressions) (*Entry, error) {
	var before, after, unknown attributes
	if err := errors.Join(recode(r.Change.Before, &before), recode(r.Change.After, &after),
		recode(r.Change.AfterUnknown, &unknown)); err != nil {
		return nil, err
	}
	e := &Entry{Home: InRancher, Fate: fateOf(r.Change.Actions)}
	if e.Fate == Deleted || e.Fate == Replaced {
		after = before
	} else {
		e.Unknown = after.settle(before, unknown, written)
	}
	var was, cluster terraformCluster
	if err := errors.Join(recode(before, &was), recode(after, &cluster)); err != nil || len(cluster.AKS) == 0 {
		return nil, err
	}
	e.Name, e.RancherAnnotations, e.Spec = was.ID, cluster.Annotations, cluster.spec()
	if e.Spec.Imported && e.Fate != Deleted && cluster.AKS[0].asksForMore() {
		e.Notes = []string{
			"with imported = true, the provider sends Rancher no version, pools or tags, so those have no effect",
		}
	}
	return e, nil
}

// recode gives plain JSON data a type.
func recode[From, To any](value From, target *To) error {
	data, err := json.Marshal(value)
	return cmp.Or(err, json.Unmarshal(data, target))
}
