package plan

import (
	"slices"

	"github.com/aksflow/aksflow/internal/collect"
)

// Sets are sorted slices here, so that no plan depends on map order.

// keep returns the items that pass, never as nil: to Azure, nil is "no change".
func keep[T any](items []T, pass func(T) bool) []T {
	return append([]T{}, collect.Filter(items, pass)...)
}

func isTrue(b *bool) bool { return b != nil && *b }

func common(a, b []string) []string {
	return keep(a, func(s string) bool { return slices.Contains(b, s) })
}

// appendNew keeps the order, and leaves out "" and what is there already.
func appendNew(items []string, item string) []string {
	if item == "" || slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
