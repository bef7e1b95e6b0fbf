package specfile

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/aksflow/aksflow/internal/text"
)

// short keeps what a file says from swamping the error that quotes it.
func short(s string) string { return text.Clip(s, 80) }

func suggestion(word string, known []string) string {
	if near := nearest(word, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// nearest returns the known word that word is likeliest to be a slip for, or "".
func nearest(word string, known []string) (best string) {
	word = strings.ToLower(short(word))
	least := max(len(word)/3, 2) + 1
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}
