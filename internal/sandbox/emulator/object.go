package emulator

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// object is a JSON object. Once stored it is never changed: the functions here
// copy what they touch, so a refused request leaves nothing behind.
type object = map[string]any

func parseObject(data []byte) (object, error) {
	var o object
	if err := json.Unmarshal(data, &o); err != nil {
		return nil, err
	}
	if o == nil {
		return nil, errors.New("want a JSON object, got null")
	}
	return o, nil
}

// encode marshals values that came from JSON or from literals, which cannot fail.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("emulator: encode %T: %v", value, err))
	}
	return data
}

// decode reads the properties that T names, and checks their types.
func decode[T any](o object) (T, error) {
	var typed T
	err := json.Unmarshal(encode(o), &typed)
	return typed, err
}

// lookup returns the value at a dotted path, or nil.
func lookup(o object, path string) any {
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		return lookup(child(o, key), rest)
	}
	return o[key]
}

// child returns the object at a dotted path, or nil.
func child(o object, path string) object {
	found, _ := lookup(o, path).(object)
	return found
}

// text returns the string at a dotted path, or "".
func text(o object, path string) string {
	found, _ := lookup(o, path).(string)
	return found
}

// with returns o with a value set at a dotted path.
func with(o object, path string, value any) object {
	out := make(object, len(o)+1)
	maps.Copy(out, o)
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		value = with(child(o, key), rest, value)
	}
	out[key] = value
	return out
}

// without returns o less the values at some dotted paths.
func without(o object, paths ...string) object {
	out := maps.Clone(o)
	for _, path := range paths {
		key, rest, nested := strings.Cut(path, ".")
		if !nested {
			delete(out, key)
		} else if inner := child(out, key); inner != nil {
			out[key] = without(inner, rest)
		}
	}
	return out
}

// withoutEmpty drops those of the paths that hold nothing, as Azure's answers do.
func withoutEmpty(o object, paths ...string) object {
	for _, path := range paths {
		if canonical(lookup(o, path)) == "" {
			o = without(o, path)
		}
	}
	return o
}

// merge applies a PUT body: what it omits or sets to null is kept. Lists, and
// the maps whose keys are the user's own, are replaced whole.
func merge(base, sent object) object {
	out := make(object, len(base)+len(sent))
	maps.Copy(out, base)
	for key, value := range sent {
		inner, isObject := value.(object)
		switch {
		case value == nil:
		case isObject && key != "tags" && key != "nodeLabels" && key != "userAssignedIdentities":
			out[key] = merge(child(base, key), inner)
		default:
			out[key] = value
		}
	}
	return out
}

// canonical spells a value so that equal meanings compare equal: without case
// or list order, and with "" for false, empty and absent.
func canonical(value any) string {
	if list, ok := value.([]any); ok {
		items := make([]string, len(list))
		for i, item := range list {
			items[i] = canonical(item)
		}
		slices.Sort(items)
		return strings.Join(items, ",")
	}
	switch spelled := string(encode(value)); spelled {
	case "null", "false", `""`, "{}", "[]":
		return ""
	default:
		return strings.ToLower(spelled)
	}
}

// firstChange returns the first of the paths whose meaning differs, or "".
func firstChange(before, after object, paths ...string) string {
	for _, path := range paths {
		if canonical(lookup(before, path)) != canonical(lookup(after, path)) {
			return path
		}
	}
	return ""
}

// findFold looks a key up without regard to case, and returns it as stored.
func findFold[V any](m map[string]V, key string) (stored string, value V) {
	for stored, value := range m {
		if strings.EqualFold(stored, key) {
			return stored, value
		}
	}
	return "", value
}
