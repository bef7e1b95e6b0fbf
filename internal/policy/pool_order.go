package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/internal/text"
)

// otherPools stands in a [PoolOrder] for those that it does not name.
const otherPools = "*"

// PoolOrder says which pools are rolled first.
type PoolOrder []string

var orderEntry = regexp.MustCompile(`^(\*|[a-z][a-z0-9]{0,11})$`)

func (p *Policy) setPoolOrder(value string) error {
	order := PoolOrder(strings.Fields(strings.ReplaceAll(strings.ToLower(value), ",", " ")))
	for i, entry := range order {
		if !orderEntry.MatchString(entry) {
			return fmt.Errorf("%q is neither a node pool's name nor *. Write a list such as web,*,db", text.Clip(entry, 80))
		} else if slices.Contains(order[:i], entry) {
			return fmt.Errorf("it has %s twice", entry)
		}
	}
	p.PoolOrder = nil
	if order.Named() != nil {
		p.PoolOrder = order
	}
	return nil
}

// Turn is lowest for the pools that go first. Without a star, those that are not named go last.
func (o PoolOrder) Turn(pool string) int {
	for _, entry := range []string{pool, otherPools} {
		if i := slices.Index(o, entry); i >= 0 {
			return i
		}
	}
	return len(o)
}

// Named returns the pools that have a turn of their own.
func (o PoolOrder) Named() (pools []string) {
	for _, entry := range o {
		if entry != otherPools {
			pools = append(pools, entry)
		}
	}
	return pools
}
