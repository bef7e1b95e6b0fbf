package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// value returns a list with all that is in it, or a single value.
func (p *parser) value(path []string, property *Property, node *yaml.Node) tree {
	node = p.resolve(node)
	switch {
	case node == nil:
	case property.ReadOnly:
		p.refuses(path, property)
	case property.nests():
		object := map[string]tree{}
		p.entries(path, property, node, func(key string, child *Property, value *yaml.Node) {
			object[key] = p.value(append(slices.Clip(path), key), child, value)
		})
		return object
	case property.Type == List && node.Kind == yaml.SequenceNode:
		items := []tree{}
		for i, item := range node.Content {
			items = append(items, p.value(append(slices.Clip(path), strconv.Itoa(i)), property.Of, item))
		}
		return items
	case property.Type == List || node.Kind != yaml.ScalarNode || node.ShortTag() == "!!null":
		p.fail(path, "it takes a value of the type %s", property.describe())
	default:
		return p.scalar(path, property, node.Value)
	}
	return nil
}

// withPassword matches a URL that has one in it.
var withPassword = regexp.MustCompile(`^\w+://[^/@]*:[^/@]*@`)

// scalar reads the text as it was written, so that quotes make no difference.
func (p *parser) scalar(path []string, property *Property, written string) tree {
	var value tree
	var err error
	switch property.Type {
	case Bool:
		var word string
		word, err = spelt(written, []string{"true", "false"})
		value = word == "true"
	case Integer:
		value, err = strconv.ParseInt(written, 10, 32)
	case Number:
		var number float64
		err = json.Unmarshal([]byte(written), &number)
		value = number
	case Time:
		_, err = time.Parse(time.RFC3339, written)
		value = written
	case Date:
		_, err = time.Parse(time.DateOnly, written)
		value = written
	default:
		return p.word(path, property, written)
	}
	if err != nil {
		p.fail(path, "%q is not of the type %s", short(written), property.describe())
	}
	return value
}

func (p *parser) word(path []string, property *Property, written string) string {
	if !printable(written) {
		p.fail(path, "%v", errUnprintable)
	}
	if withPassword.MatchString(written) {
		p.fail(path, "the URL has a password in it, and annotations are not kept secret")
	}
	if property.Values == nil {
		return written
	}
	spelling, err := spelt(written, property.Values)
	if err != nil {
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s: %q is not one of %s, so it is left for Azure to judge",
			strings.Join(path, "."), short(written), strings.Join(property.Values, ", ")))
	}
	return cmp.Or(spelling, written)
}

// describe names the type for people.
func (p *Property) describe() string {
	switch p.Type {
	case List:
		return "list of " + string(p.Of.Type) + "s"
	case Time:
		return "time, such as 2027-01-04T07:00:00Z"
	case Date:
		return "date, such as 2027-01-04"
	}
	return string(p.Type)
}

var errUnprintable = errors.New("the value has a character that cannot be printed")

// printable refuses what would not come back from JSON and YAML as it went in.
func printable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsGraphic(r) && !strings.ContainsRune("\t\r\n", r)
	})
}
