package collect_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aksflow/aksflow/internal/collect"
)

func TestAResultWithoutItemsIsNil(t *testing.T) {
	t.Parallel()
	assert.Nil(t, collect.Map([]string{}, strings.ToUpper))
	assert.Nil(t, collect.Filter([]int{1}, func(n int) bool { return n > 1 }))
	assert.Nil(t, collect.Union([]string{}, nil))
}

func TestUnionAndMergeLeaveTheirArgumentsAlone(t *testing.T) {
	t.Parallel()
	list, under := []string{"c", "a"}, map[string]int{"a": 1, "b": 1}
	assert.Equal(t, []string{"a", "b", "c"}, collect.Union(list, []string{"b", "a"}))
	assert.Equal(t, map[string]int{"a": 1, "b": 2}, collect.Merge(under, map[string]int{"b": 2}))
	assert.Equal(t, []string{"c", "a"}, list)
	assert.Equal(t, map[string]int{"a": 1, "b": 1}, under)
}

func TestFindPointsIntoTheList(t *testing.T) {
	t.Parallel()
	list := []int{1, 2, 2}
	assert.Same(t, &list[1], collect.Find(list, func(n int) bool { return n == 2 }))
	assert.Nil(t, collect.Find(list, func(n int) bool { return n == 3 }))
}

func TestSpellingIsThatOfTheList(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "omsAgent", collect.Spelling([]string{"other", "omsAgent"}, "OMSAGENT"))
	assert.Equal(t, "Absent", collect.Spelling([]string{"other"}, "Absent"))
}
