package rig

import (
	"strings"
	"testing"
)

// ExpectText checks that a text has every fragment.
func ExpectText(t testing.TB, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("%q is missing from:\n%s", fragment, text)
		}
	}
}
