package aks

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/settings"
)

// Each function here compares by meaning, and returns a change if there is one. A wanted value that is unset is none.

func diffWord(field, live, want string) []api.Change {
	if want == "" || strings.EqualFold(live, want) {
		return nil
	}
	return []api.Change{{Field: field, From: live, To: want}}
}

func diffFlag(field string, live, want *bool) []api.Change {
	return diffWord(field, strconv.FormatBool(ptr.Deref(live, false)), shown(want))
}

func shown[T bool | int64](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

// diffVersion counts only a rise, so that a step never undoes an upgrade that
// somebody else made while it waited.
func diffVersion(field, live, want string) []api.Change {
	if !Rises(live, want) {
		return nil
	}
	return diffWord(field, live, want)
}

func diffSet(field string, live, want []string) []api.Change {
	from, to := strings.Join(collect.Union(live), ", "), strings.Join(collect.Union(want), ", ")
	if from == to {
		return nil
	}
	return []api.Change{{Field: field, From: from, To: to}}
}

func diffEntries(field string, live, want map[string]string) (changes []api.Change) {
	show := func(m map[string]string, key string) string {
		if value, ok := m[key]; ok {
			return strconv.Quote(value)
		}
		return ""
	}
	for _, key := range collect.Union(collect.Keys(live), collect.Keys(want)) {
		if from, to := show(live, key), show(want, key); from != to {
			changes = append(changes, api.Change{Field: field + "[" + key + "]", From: from, To: to})
		}
	}
	return changes
}

func diffSettings(scope settings.Scope, live json.RawMessage, want settings.Set) []api.Change {
	return collect.Map(want.Differences(scope, live), func(d settings.Difference) api.Change {
		return api.Change{Field: d.Name(), From: d.From, To: d.Text()}
	})
}
