package specfile

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	// maxObjectSize is the largest request that Kubernetes takes. It stores about half as much.
	maxObjectSize = 3 << 20
	// punctuation is about what JSON adds to a node: two quotes or brackets, and a comma or colon.
	punctuation = 3
)

// position is a place in a file. Both numbers start at 1.
type position struct{ line, column int }

func positionOf(node *yaml.Node) position { return position{node.Line, node.Column} }

// tooLargeError refuses the object that starts at its position.
type tooLargeError position

func (tooLargeError) Error() string {
	return fmt.Sprintf("the object is over %d MiB, the most that Kubernetes takes", maxObjectSize>>20)
}

// jsonSize estimates a node's size as JSON without spaces, with its aliases expanded.
func jsonSize(node *yaml.Node) int {
	node = resolve(node)
	size := punctuation + len(node.Value)
	for _, child := range node.Content {
		size += jsonSize(child)
	}
	return size
}
