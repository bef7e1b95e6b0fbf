// Package lists has the functions on slices that the standard library lacks. None changes its argument.
package lists

import "slices"

// Map returns what convert makes of each item. It returns nil if there is none.
func Map[In, Out any](items []In, convert func(In) Out) (converted []Out) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Filter returns the items that match.
func Filter[T any](items []T, matches func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !matches(item) })
}

// Count returns how many items match.
func Count[T any](items []T, matches func(T) bool) int { return len(Filter(items, matches)) }

// Find points to the first item that matches, or returns nil.
func Find[T any](items []T, matches func(T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return &items[i]
	}
	return nil
}
