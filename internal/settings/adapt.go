package settings

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/aksflow/aksflow/internal/collect"
)

// The settings whose meaning depends on more than their value.
const (
	noProxy   = "httpProxyConfig.noProxy"
	StartDate = "maintenanceWindow.startDate"
)

// Adapted returns what the setting asks of Azure's document today.
// Earlier is the value that it had before this edit, or nil.
func (s Setting) Adapted(live, earlier json.RawMessage, now time.Time) Setting {
	switch s.Name() {
	case noProxy:
		// Azure adds entries, and those of a network of the user's own cannot be told from the user's.
		// So more than the list has is no difference, unless an edit has dropped it.
		var was, wanted []string
		_, _ = json.Unmarshal(earlier, &was), json.Unmarshal(s.Value, &wanted) // No list has no entries.
		kept := slices.Concat(wanted, neverProxied(decode(live)))
		s.Dropped = collect.Filter(was, func(entry string) bool { return !slices.Contains(kept, entry) })
	case StartDate:
		// Azure takes no day that has passed. Any such day means that the window is in force.
		today, have := now.UTC().Format(time.DateOnly), show(valueAt(decode(live), s.Path))
		if have != "" && s.Text() < today {
			s.Value = encode(min(have, today))
		} else if s.Text() < today {
			s.Value = encode(today)
		}
	}
	return s
}

// neverProxied returns the entries that Azure is known to add to noProxy.
func neverProxied(cluster tree) []string {
	entries := []string{"localhost", "127.0.0.1", "168.63.129.16", "169.254.169.254", "konnectivity", "10.224.0.0/12"}
	for _, path := range [][]string{
		{"fqdn"}, {"privateFQDN"}, {"networkProfile", "podCidr"}, {"networkProfile", "serviceCidr"},
	} {
		entries = append(entries, show(valueAt(cluster, Cluster.locate(path))))
	}
	return entries
}

// includes reports whether Azure's list has every item of the setting's, and none that it has dropped.
func (s Setting) includes(have tree) bool {
	items, _ := have.([]tree)
	listed := collect.Map(items, show)
	wanted, _ := decode(s.Value).([]tree)
	return !slices.ContainsFunc(wanted, func(item tree) bool { return !collect.ContainsFold(listed, show(item)) }) &&
		!slices.ContainsFunc(s.Dropped, func(item string) bool { return slices.Contains(listed, item) })
}
