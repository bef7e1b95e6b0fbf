package azure

import (
	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/internal/collect"
)

// The SDK makes every field a pointer. These go to and from plain values.

func value[T any](p *T) (zero T) { return ptr.Deref(p, zero) }

func values[T any](items []*T) []T { return collect.Map(items, value) }

func valueMap(m map[string]*string) map[string]string {
	plain := map[string]string{}
	for key, v := range m {
		plain[key] = value(v)
	}
	return plain
}

// optional returns nil for "", which the SDK then leaves out.
func optional[T ~string](s string) *T {
	if s == "" {
		return nil
	}
	return new(T(s))
}

func pointerMap(m map[string]string) map[string]*string {
	all := map[string]*string{}
	for key, v := range m {
		all[key] = &v
	}
	return all
}
