package settings_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

	"github.com/aksflow/aksflow/internal/settings"
)

// fill gives every field of one of the SDK's models a value.
func fill(v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.Pointer:
		if depth < 10 { // Azure's error details hold further ones.
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem(), depth)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(value, depth+1)
			}
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), depth)
	case reflect.Map:
		entry := reflect.New(v.Type().Elem()).Elem()
		fill(entry, depth)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), entry)
	case reflect.String:
		v.SetString("text")
	default:
	}
}

// leaves calls visit with a document for each single value that is in another.
func leaves(data json.RawMessage, around string, visit func(string)) {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	if json.Unmarshal(data, &list) == nil && len(list) > 0 {
		leaves(list[0], fmt.Sprintf(around, "[%s]"), visit)
	} else if json.Unmarshal(data, &object) != nil {
		visit(fmt.Sprintf(around, data))
	}
	for key, value := range object {
		leaves(value, fmt.Sprintf(around, `{"`+key+`":%s}`), visit)
	}
}

// The schema comes from the SDK's source. This checks it against what the compiled SDK really sends.
func TestEveryPropertyOfTheSDKIsAcceptedOrRefusedWithAReason(t *testing.T) {
	t.Parallel()
	var accepted, refused, readOnly int
	for _, scope := range []struct {
		around string
		model  json.Marshaler
	}{
		{`{"cluster":%s}`, &armcontainerservice.ManagedCluster{}},
		{`{"cluster":%s}`, &armcontainerservice.ManagedClusterProperties{}},
		{`{"pools":{"work":%s}}`, &armcontainerservice.ManagedClusterAgentPoolProfileProperties{}},
		{`{"maintenance":{"default":%s}}`, &armcontainerservice.MaintenanceConfigurationProperties{}},
	} {
		fill(reflect.ValueOf(scope.model).Elem(), 0)
		if cluster, ok := scope.model.(*armcontainerservice.ManagedCluster); ok {
			cluster.Properties = nil
		}
		data, err := scope.model.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		leaves(data, scope.around, func(annotation string) {
			doc, err := settings.Parse(annotation)
			switch _, reason, _ := strings.Cut(fmt.Sprint(err), "it cannot be set here, since "); {
			case err == nil && doc.String() == annotation:
				accepted++
			case reason == "it is read-only in Azure":
				readOnly++
			case reason != "":
				refused++
			default:
				t.Errorf("%s reads as %q (%v)", annotation, &doc, err)
			}
		})
	}
	t.Logf("%d accepted, %d refused, %d read-only", accepted, refused, readOnly)
	if accepted < 200 || refused == 0 ||
		readOnly == 0 {
		t.Error("the walk missed much of the SDK")
	}
}
