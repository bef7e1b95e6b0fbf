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
func ReadOne[T any](data []byte, object *T) error {
	var found int
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		} else if document.Content[0].ShortTag() == "!!null" {
			continue
		} else if found++; found > 1 {
			return errors.New("it has more than one object")
		}
		text, err := yaml.Marshal(&document)
		if err == nil {
			text, err = kubeyaml.YAMLToJSONStrict(text)
		}
		if err != nil {
			return err
		}
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(object); err != nil {
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Type.Kind() == reflect.String {
				return fmt.Errorf("%s must be text, so put its value in quotes", wrong.Field)
			}
			return errors.New(strings.TrimPrefix(err.Error(), "json: "))
		}
	}
	return nil
}
