package specfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// ReadOne decodes a file that holds one object of another kind. A name that the
// type lacks is an error, and so is a number where text belongs: YAML reads 1.30 as 1.3.
func ReadOne[T any](source io.Reader, maxSize int, object *T) error {
	data, err := io.ReadAll(io.LimitReader(source, int64(maxSize)+1))
	if err != nil {
		return err
	}
	if len(data) > maxSize {
		return fmt.Errorf("it is over %d MiB", maxSize>>20)
	}
	var documents []*yaml.Node
	err = parseYAML(data, func(node *yaml.Node) {
		if !isNull(node) {
			documents = append(documents, node)
		}
	})
	if err != nil || documents == nil {
		return err
	}
	if len(documents) > 1 {
		return errors.New("it has more than one object")
	}
	text, err := yaml.Marshal(documents[0])
	if err == nil {
		text, err = kubeyaml.YAMLToJSONStrict(text)
	}
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(object)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Type.Kind() == reflect.String {
		return fmt.Errorf("%s must be text, so put its value in quotes", wrong.Field)
	}
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}
