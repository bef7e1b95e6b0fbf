package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/text"
)

// Finding is one field that has drifted.
type Finding struct {
	Field api.Field `json:"field"`
	// InAzure and Wanted are for people. Each is empty for no value.
	InAzure string `json:"inAzure"`
	Wanted  string `json:"wanted"`
	// Copied says that Rancher has copied Azure's value into the spec, in place of the wanted one.
	Copied bool `json:"copied,omitempty"`
	// Unfixable says why Azure cannot be given the wanted value, or is empty.
	Unfixable string `json:"unfixable,omitempty"`

	// wanted and actual hold the values of the field and of its companions.
	// Pool is one that a copy has taken out of the spec.
	wanted, actual values
	pool           *api.NodePool
	// setting and document are those of a field of the annotation.
	setting  settings.Setting
	document json.RawMessage
}

// The record keeps this much of the drift, since it shares 256 KiB with all other annotations.
const maxDrift, maxDriftValue = 100, 300

func (f *Finding) String() string {
	path, place := pathOf(f.Field), "the spec"
	if path.scope != "" {
		place = strings.TrimSuffix("the annotation, and "+f.Unfixable, ", and ")
	}
	inAzure, wanted := text.Clip(f.InAzure, maxDriftValue), text.Clip(f.Wanted, maxDriftValue)
	switch {
	case f.exposes():
		return fmt.Sprintf("the API server is open to every address, since %s was cleared in Azure. It was %q",
			path, wanted)
	case path.isPool() && f.Copied:
		return fmt.Sprintf("%s was deleted in Azure, and Rancher has taken it out of the spec", path)
	case path.isPool():
		return fmt.Sprintf("%s is in the spec, but was deleted in Azure", path)
	case f.Copied:
		return fmt.Sprintf("%s is %q in Azure, and was %q in the spec until Rancher copied Azure's value",
			path, inAzure, wanted)
	}
	return fmt.Sprintf("%s is %q in Azure and %q in %s", path, inAzure, wanted, place)
}

func (f *Finding) exposes() bool { return f.Field == IPRangesField && f.InAzure == "" }

// Fix gives the spec the wanted value, and asks for it.
func (f *Finding) Fix(spec *api.Spec, request *api.Request) {
	if f.pool != nil && FindPool(spec.NodePools, f.pool.Name) == nil {
		spec.NodePools = append(spec.NodePools, *f.pool)
	}
	if f.Copied {
		for field, value := range f.wanted {
			SetValue(spec, field, value)
		}
	}
	request.Apply = withValue(request.Apply, f.Field, f.wanted[f.Field])
}

// Accept gives the spec or the settings Azure's value.
func (f *Finding) Accept(spec *api.Spec, doc *settings.Document, request *api.Request) error {
	path := pathOf(f.Field)
	switch {
	case f.Field == routingField:
		return fmt.Errorf("the policy %s decides it. Change that with aksflow set", api.AnnotationRouting)
	case path.scope != "":
		*doc = doc.Accepting(path.scope, cmp.Or(path.pool, path.key), f.setting, f.document)
		return nil
	}
	for field, value := range f.actual {
		SetValue(spec, field, value)
		request.Accept = withValue(request.Accept, field, value)
	}
	return nil
}

// Ask asks for the value that a spec and its settings have for a field.
func Ask(request *api.Request, field api.Field, spec api.Spec, doc *settings.Document) {
	all := allValues(aks.Normalize(spec), settingsByField(doc, spec.NodePools))
	request.Apply = withValue(request.Apply, field, all[field])
}

// Adopt says that a listed pool is wanted, which makes it ours.
func Adopt(request *api.Request, pool string) {
	request.Accept = withValue(request.Accept, PoolField(pool), listedPool)
}

// findDrift returns the drift, in the order of the fields' names. An API server that was opened comes first.
func (c *classification) findDrift() (found []Finding) {
	if c.live == nil {
		return nil
	}
	wanted, replaced := maps.Clone(c.values), map[api.Field]api.Drift{}
	for _, d := range c.Record.Drift {
		wanted[d.Field], replaced[d.Field] = d.Earlier, d
	}
	for _, field := range collect.Keys(wanted) {
		// After a loss of the record, a person must say which of the differences are wanted.
		if c.asks(field) && !c.Record.Lost || c.meets(field, wanted[field]) || c.expected(field, wanted[field]) {
			continue
		}
		if c.looking && c.Observed.StateOf(pathOf(field).pool).Busy() {
			continue
		}
		_, copied := replaced[field]
		f := Finding{
			Field: field, InAzure: Show(c.inAzure(field)), Wanted: Show(wanted[field]), Copied: copied,
			wanted: values{}, actual: values{}, pool: replaced[field].Pool,
		}
		if whyNot := c.unchangeable(field, wanted[field]); whyNot != needsRotation {
			f.Unfixable = whyNot
		}
		if path := pathOf(field); path.scope != "" {
			f.InAzure, _, _ = c.compareSetting(field)
			f.setting, f.Wanted, f.wanted[field] = c.settings[field], c.settings[field].Text(), wanted[field]
			f.document, _ = c.documentOf(path)
		} else {
			for _, one := range append(companions(field), field) {
				f.wanted[one], f.actual[one] = wanted[one], c.inAzure(one)
			}
			f.dropIdleBounds(path)
		}
		if f.exposes() {
			found = slices.Insert(found, 0, f)
		} else {
			found = append(found, f)
		}
	}
	return found
}

// dropIdleBounds keeps a fix that turns autoscaling off from leaving bounds in the spec.
func (f *Finding) dropIdleBounds(path fieldPath) {
	if path.inPool(AutoscalingName) && f.Wanted == "false" {
		for _, bound := range companions(f.Field) {
			f.wanted[bound] = ""
		}
	}
}

// expected reports whether a difference is no drift, because Azure is free to make it or the field has no effect.
func (c *classification) expected(field api.Field, wanted string) bool {
	path, live := pathOf(field), c.Observed
	switch {
	case path.isPool():
		return c.spec.NodePools == nil
	case path.pool != "":
		return !c.lists(path.pool) || c.live[PoolField(path.pool)] == "" || c.expectedOfPool(field, wanted)
	case path.scope != "":
		_, _, known := c.compareSetting(field)
		return !known
	case field == VersionField:
		return c.raisedByChannel(field, wanted)
	case field == routingField:
		return c.Policy.Routing != policy.RoutingOff
	case field == workspaceGroupField, field == workspaceNameField:
		return !isTrue(live.Monitoring) || !ptr.Deref(c.spec.Monitoring, true)
	case foundationOf(field) != nil && wanted == c.values[field]:
		change, differs := c.foundationChange(field)
		return !differs || change.From == ""
	case field == pluginField, field == engineField:
		return c.setByProperties(field)
	}
	return path.isTag() && c.spec.Tags == nil
}

func (c *classification) expectedOfPool(field api.Field, wanted string) bool {
	path := pathOf(field)
	live := c.source(path.pool)
	switch {
	case path.scope != "":
		set := c.Policy.Settings.Pool(path.pool, live.OSType == aks.Windows)
		return !fitting(set, live.Spot).Has(c.settings[field])
	case c.setAside(path.pool) && path.inPool(modeName, CountName, AutoscalingName):
		return true
	case path.inPool(CountName):
		return isTrue(live.EnableAutoScaling) || live.Stopped || live.ScaleProfiles ||
			slices.Contains(c.Record.StoppedAtZero, path.pool) && wanted == "0"
	case path.inPool(MinCountName, MaxCountName):
		return !isTrue(live.EnableAutoScaling) || c.values[PoolField(path.pool, AutoscalingName)] == "false"
	case path.inPool(AutoscalingName) && c.pausedAutoscaling(path.pool) != nil:
		return true
	case path.inPool(SizeName, AutoscalingName):
		return live.ScaleProfiles
	case path.inPool(SurgeName):
		return live.Spot
	case path.inPool(zonesName):
		return wanted == "[]" // Rancher's form saves that for a pool whose zones it does not know.
	case path.isVersion():
		return c.raisedByChannel(field, wanted)
	}
	return strings.HasPrefix(path.key, azurePrefix)
}

func (c *classification) raisedByChannel(field api.Field, wanted string) bool {
	return c.Observed.AutoUpgrade && aks.Rises(Show(wanted), Show(c.live[field]))
}

// forgetEndedDrift drops the replaced values that the spec and Azure both have again, and those
// that have lost their meaning.
func (c *classification) forgetEndedDrift() {
	record.ForgetDrift(&c.Record, func(d api.Drift) bool {
		path := pathOf(d.Field)
		orphaned := path.pool != "" && !path.isPool() && !c.lists(path.pool)
		ended := c.meets(d.Field, d.Earlier) && c.meets(d.Field, c.values[d.Field])
		return orphaned || ended || d.Earlier == c.values[d.Field] ||
			path.isVersion() && c.raisedByChannel(d.Field, d.Earlier)
	})
}

// HasDrifted reports whether a stored report has a finding on the field.
func HasDrifted(report api.Report, field api.Field) bool {
	return field == IPRangesField && report.Exposed || slices.ContainsFunc(report.Drift, func(sentence string) bool {
		return strings.HasPrefix(sentence, pathOf(field).String()+" ")
	})
}
