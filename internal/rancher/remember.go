package rancher

import "time"

const (
	// readLife covers the moment between a plan and the message that follows it.
	readLife = 5 * time.Second
	// shownLife covers a step, and frees the memory of one that another process has ended.
	shownLife = time.Hour
	// maxSeen bounds the memory, since a cluster in Rancher can be large.
	maxSeen = 600
)

// place is one of the two clusters that go by a management cluster's name.
type place struct {
	kind       *kind
	management string
}

// recall hands over the cluster as it was last seen, or nil.
func (c *Client) recall(at place) *object {
	seen, ok := c.seen.Get(at)
	if !ok {
		return nil
	}
	c.seen.Remove(at)
	own := *seen.(*object)
	own.Unstructured = own.DeepCopy()
	return &own
}

// rememberWhileShown keeps a cluster that shows a message, since that is yet to be cleared.
func (c *Client) rememberWhileShown(at place, cluster *object, p progress) {
	if p.message != "" {
		c.seen.Add(at, cluster, shownLife)
	}
}
