package specfile

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// wholeNumber has no leading zero, which YAML readers take for octal or not.
var wholeNumber = regexp.MustCompile(`^([-+]?(?:0|[1-9][0-9]*))(?:\.0+)?$`)

// decodeInto is [reader.decode] for a variable.
func decodeInto[T any](f *reader, node *yaml.Node, target *T, path string) {
	f.decode(node, reflect.ValueOf(target).Elem(), path)
}

// decode fills target, one of the API's types. A string gets the text as it was
// written, so that 1.30 stays 1.30 and a tag's "no" stays no.
func (f *reader) decode(node *yaml.Node, target reflect.Value, path string) {
	if isNull(node) {
		return
	}
	node = resolve(node)
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		f.decode(node, target.Elem(), path)
	case reflect.Struct:
		if f.decodeWrapped(node, target, path) {
			return
		}
		m := f.mapping(node, path)
		keys := keysOf(target.Type())
		f.checkKeys(m, keys, path)
		for i, key := range keys {
			f.decode(m.get(key), target.Field(i), path+"."+key)
		}
	case reflect.Map:
		target.Set(reflect.MakeMap(target.Type()))
		for _, p := range f.mapping(node, path) {
			value := reflect.New(target.Type().Elem()).Elem()
			f.decodeItem(p.value, value, fmt.Sprintf("%s[%q]", path, short(p.key.Value)))
			target.SetMapIndex(reflect.ValueOf(p.key.Value), value)
		}
	case reflect.Slice:
		if f.expect(node, yaml.SequenceNode, path) {
			target.Set(reflect.MakeSlice(target.Type(), len(node.Content), len(node.Content)))
			for i, item := range node.Content {
				f.decodeItem(item, target.Index(i), fmt.Sprintf("%s[%d]", path, i))
			}
		}
	default:
		if f.expect(node, yaml.ScalarNode, path) {
			f.decodeScalar(node, target, path)
		}
	}
}

// decodeItem refuses a null in a list or a map, where it could mean empty or absent. A pointer can hold one.
func (f *reader) decodeItem(node *yaml.Node, target reflect.Value, path string) {
	if isNull(node) && target.Kind() != reflect.Pointer {
		f.problem(node, "%s has no value: give one, in quotes if it is empty, or remove the entry", path)
	}
	f.decode(node, target, path)
}

func (f *reader) decodeScalar(node *yaml.Node, target reflect.Value, path string) {
	quoted := node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	switch target.Kind() {
	case reflect.Bool:
		// This takes yes and no too, as kubectl does.
		if quoted || node.Decode(target.Addr().Interface()) != nil {
			f.problem(node, "%s must be true or false, without quotes; it is %q", path, short(node.Value))
		}
	case reflect.Int64:
		n, err := strconv.ParseInt(wholeNumber.ReplaceAllString(node.Value, "$1"), 10, 64)
		if quoted || err != nil || !wholeNumber.MatchString(node.Value) {
			f.problem(node, "%s must be a whole number, without quotes or leading zeros; it is %q", path, short(node.Value))
		}
		target.SetInt(n)
	default:
		if node.Style&yaml.TaggedStyle != 0 && node.ShortTag() != "!!str" {
			f.problem(node, "%s has the YAML tag %s, which aksflow does not read: put the text in quotes",
				path, short(node.Tag))
		}
		if f.forKubectl && node.Style == 0 && (node.Decode(new(float64)) == nil || node.Decode(new(bool)) == nil) {
			f.problem(node, "%s is %s, which Kubernetes takes as text only in quotes", path, short(node.Value))
		}
		target.SetString(node.Value)
	}
}

// keysOf returns the JSON name of each field of a struct.
func keysOf(t reflect.Type) []string {
	keys := make([]string, t.NumField())
	for i := range keys {
		keys[i], _, _ = strings.Cut(t.Field(i).Tag.Get("json"), ",")
	}
	return keys
}

func (f *reader) checkKeys(m mapping, known []string, what string) {
	for _, p := range m {
		if key := p.key.Value; !slices.Contains(known, key) && len(f.problems) <= maxProblems {
			f.problem(p.key, "unknown key %q in %s%s", short(key), what, suggestion(key, known))
		}
	}
}
