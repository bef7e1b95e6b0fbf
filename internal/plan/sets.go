package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Sets are sorted slices here, so that no plan depends on map order.

func keys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// sortedSet keeps the difference between nil and empty.
func sortedSet(items []string) []string {
	items = slices.Clone(items)
	slices.Sort(items)
	return slices.Compact(items)
}

func union(a, b []string) []string { return sortedSet(slices.Concat(a, b)) }

// keep returns the items that pass, never as nil: to Azure, nil is "no change".
func keep[T any](items []T, pass func(T) bool) []T {
	kept := []T{}
	for _, item := range items {
		if pass(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func containsFold(items []string, s string) bool {
	return slices.ContainsFunc(items, func(item string) bool { return strings.EqualFold(item, s) })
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
