// Package collect has the few functions on slices and maps that the standard library lacks.
// None of them changes its arguments, and no result depends on the order of a map.
package collect

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Map returns what convert makes of each item, or nil if there are none.
func Map[T, U any](items []T, convert func(T) U) (converted []U) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Filter returns the items that pass, or nil if none does.
func Filter[T any](items []T, pass func(T) bool) (passed []T) {
	for _, item := range items {
		if pass(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

// Find returns the first item that matches, in place, or nil.
func Find[T any](items []T, matches func(T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return &items[i]
	}
	return nil
}

// Union returns each item of the lists once and in order, or nil if there are none.
func Union[T cmp.Ordered](lists ...[]T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// Keys returns those of the map, in order.
func Keys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// Merge returns a new map with the entries of both. Those of the second win.
func Merge[K comparable, V any](under, over map[K]V) map[K]V {
	merged := map[K]V{}
	maps.Copy(merged, under)
	maps.Copy(merged, over)
	return merged
}

// Spelling returns the word in the letter case that the list has it in, or as given if the list lacks it.
func Spelling(words []string, word string) string {
	for _, known := range words {
		if strings.EqualFold(known, word) {
			return known
		}
	}
	return word
}

// ContainsFold reports whether one of the words equals this one in any letter case.
func ContainsFold(words []string, word string) bool {
	return slices.ContainsFunc(words, func(known string) bool { return strings.EqualFold(known, word) })
}
