package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aksflow/aksflow/internal/aks"
)

// diff collects differences in meaning. A wanted value that is unset is none.
type diff []Change

func (d *diff) word(field, live, want string) {
	if want != "" && !strings.EqualFold(live, want) {
		*d = append(*d, Change{field, live, want})
	}
}

func (d *diff) flag(field string, live, want *bool) {
	if want != nil {
		d.word(field, strconv.FormatBool(isTrue(live)), strconv.FormatBool(*want))
	}
}

func (d *diff) number(field string, live, want *int64) {
	show := func(n *int64) string {
		if n == nil {
			return ""
		}
		return strconv.FormatInt(*n, 10)
	}
	d.word(field, show(live), show(want))
}

// version counts only a rise, so that a step never undoes an upgrade that
// somebody else made while it waited.
func (d *diff) version(field, live, want string) {
	if aks.Rises(live, want) {
		*d = append(*d, Change{field, live, want})
	}
}

func (d *diff) set(field string, live, want []string) {
	if live, want := sortedSet(live), sortedSet(want); !slices.Equal(live, want) {
		*d = append(*d, Change{field, strings.Join(live, ", "), strings.Join(want, ", ")})
	}
}

func (d *diff) entries(field string, live, want map[string]string) {
	show := func(m map[string]string, key string) string {
		if value, ok := m[key]; ok {
			return strconv.Quote(value)
		}
		return ""
	}
	for _, key := range union(keys(live), keys(want)) {
		if from, to := show(live, key), show(want, key); from != to {
			*d = append(*d, Change{field + "[" + key + "]", from, to})
		}
	}
}
