package aks

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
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
	from, to := strings.Join(sortedSet(live), ", "), strings.Join(sortedSet(want), ", ")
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
	for _, key := range sets.List(sets.KeySet(live).Union(sets.KeySet(want))) {
		if from, to := show(live, key), show(want, key); from != to {
			changes = append(changes, api.Change{Field: field + "[" + key + "]", From: from, To: to})
		}
	}
	return changes
}

func diffSettings(scope settings.Scope, live json.RawMessage, want settings.Set) (changes []api.Change) {
	for _, d := range want.Differences(scope, live) {
		changes = append(changes, api.Change{Field: d.Name(), From: d.From, To: d.Text()})
	}
	return changes
}

func sortedSet(items []string) []string { return sets.List(sets.New(items...)) }
