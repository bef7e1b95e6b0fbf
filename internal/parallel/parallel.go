// Package parallel does the same work for many clusters, a few at a time.
package parallel

import "golang.org/x/sync/errgroup"

const atOnce = 8

// Map returns each item's result, in order.
func Map[In, Out any](items []In, do func(In) Out) []Out {
	results := make([]Out, len(items))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, item := range items {
		group.Go(func() error {
			results[i] = do(item)
			return nil
		})
	}
	_ = group.Wait() // Nothing above returns an error.
	return results
}
