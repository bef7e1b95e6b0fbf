package azure

// The SDK makes every field a pointer. These go to and from plain values.

func value[T any](p *T) (zero T) {
	if p == nil {
		return zero
	}
	return *p
}

func values(items []*string) []string {
	var plain []string
	for _, item := range items {
		plain = append(plain, value(item))
	}
	return plain
}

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
