package specfile

import (
	"fmt"
	"strings"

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
		if d := distance(word, strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts the bytes to add, remove or replace to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
