package fleet

import (
	"slices"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
)

func TestAListThatBreaksOffIsNoSmallerFleet(t *testing.T) {
	t.Parallel()
	const list = `{"metadata":{"continue":"["},"items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"}}]}`
	var names []string
	see := func(c *api.AKSClusterConfig) { names = append(names, c.Name) }
	if err := decodeItems(strings.NewReader(list), see); err != nil || !slices.Equal(names, []string{"a", "b"}) {
		t.Errorf("the whole list gives %q and %v", names, err)
	}
	for end := range len(list) - len("}") {
		if decodeItems(strings.NewReader(list[:end]), see) == nil {
			t.Errorf("%s passes for a whole list", list[:end])
		}
	}
}
