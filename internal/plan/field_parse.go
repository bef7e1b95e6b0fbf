package plan

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
)

// CredentialField names the Secret with which aksflow logs in. Azure has no value for it.
const CredentialField api.Field = "azureCredentialSecret"

// EveryPool stands for a pool's name in a field that is meant for all that a spec lists.
const EveryPool = "*"

// ParseValue returns the value of a field of the spec that a person has typed.
func ParseValue(field api.Field, typed string) (string, error) {
	kind, err := kindOf(field)
	if err != nil {
		return "", err
	}
	switch path, word := pathOf(field), strings.TrimSpace(typed); {
	case path.name == TaintsName && aks.TaintKey(word) != path.key:
		return "", fmt.Errorf("%s takes a whole taint with that key and effect, such as key=value:NoSchedule", field)
	case kind == reflect.Bool:
		flag, err := strconv.ParseBool(word)
		if err != nil {
			return "", fmt.Errorf("%s is true or false, not %q", field, typed)
		}
		return string(encode(flag)), nil
	case kind == reflect.Int64:
		number, err := strconv.ParseUint(word, 10, 31)
		if err != nil {
			return "", fmt.Errorf("%s is a whole number from 0, not %q", field, typed)
		}
		return string(encode(number)), nil
	case kind == reflect.Slice && path.key == "":
		return string(encode(append([]string{}, strings.Fields(strings.ReplaceAll(word, ",", " "))...))), nil
	case word == "" && path.key == "":
		return "", fmt.Errorf("%s has no value", field)
	default:
		return string(encode(word)), nil
	}
}

// CheckField fails unless a spec has such a field, and a change may name it.
func CheckField(field api.Field) error {
	_, err := kindOf(field)
	return err
}

func kindOf(field api.Field) (reflect.Kind, error) {
	path, object := pathOf(field), reflect.TypeFor[api.Spec]()
	if path.pool != "" {
		object = reflect.TypeFor[api.NodePool]()
	}
	kinds := map[string]reflect.Kind{}
	for member := range object.Fields() {
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		if member.Type.Kind() == reflect.Pointer {
			member.Type = member.Type.Elem()
		}
		kinds[name] = member.Type.Kind()
	}
	for _, name := range []string{"name", "imported", "clusterName", "resourceGroup", string(PoolsField)} {
		delete(kinds, name)
	}
	kind, known := kinds[path.name]
	switch {
	case path.scope != "":
		return kind, fmt.Errorf("%s is a setting, so give it as one", field)
	case !known || !path.isEntry() && path.key != "":
		return kind, fmt.Errorf("there is no field %q to change. Its last part is one of %s",
			field, strings.Join(collect.Keys(kinds), ", "))
	case path.isEntry() && path.key == "":
		return kind, fmt.Errorf("name one entry of %s, as in %[1]s.KEY", field)
	case path.isVersion():
		return kind, fmt.Errorf("%s changes by an upgrade or a rollback", field)
	}
	return kind, nil
}

// PoolOf returns the pool that a field is about, or "".
func PoolOf(field api.Field) string { return pathOf(field).pool }

// ForPool returns the same field of another pool.
func ForPool(field api.Field, pool string) api.Field {
	return PoolField(pool) + field[len(PoolField(PoolOf(field))):]
}

// Values returns the value of each field that a spec sets.
func Values(spec api.Spec) map[api.Field]string {
	return withValue(specValues(aks.Normalize(spec)), CredentialField, string(encode(spec.AzureCredentialSecret)))
}

// IsEntry reports whether the field is one that Azure can be without, such as a tag, a label or a taint.
func IsEntry(field api.Field) bool { return pathOf(field).isEntry() }
