package rig

import (
	"strings"
	"sync"
)

// Transcript collects what a program prints, and may be read meanwhile.
type Transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *Transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

// Output returns what has been printed so far.
func (t *Transcript) Output() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
