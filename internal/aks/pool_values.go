package aks

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
)

// fieldValue is the type of a pool's field. Most fields are a word, a flag, a number or a set.
type fieldValue interface {
	copy(to, from *api.NodePool)
	// compare returns the change that the edit would make, if any.
	compare(name string, edit *PoolEdit, live *Pool) []api.Change
	// send returns the value to send to Azure, or nil to leave Azure's alone.
	send(edit *PoolEdit, live *Pool) json.RawMessage
}

// field finds one field in a pool.
type field[T any] func(*api.NodePool) *T

func (f field[T]) copy(to, from *api.NodePool) { *f(to) = *f(from) }

func (f field[T]) in(pool *api.NodePool) T { return *f(pool) }

// send sends whatever is set.
func (f field[T]) send(edit *PoolEdit, _ *Pool) json.RawMessage {
	want := f.in(&edit.NodePool)
	return encodeIf(!reflect.ValueOf(want).IsZero(), want)
}

// encodeIf returns the value as JSON, or nil if it is not to be sent.
func encodeIf[T any](send bool, value T) json.RawMessage {
	if !send {
		return nil
	}
	data, _ := json.Marshal(value) // Plain data cannot fail.
	return data
}

// word is text whose case does not matter.
type word struct{ field[string] }

func (w word) compare(name string, edit *PoolEdit, live *Pool) []api.Change {
	return diffWord(name, w.in(&live.NodePool), w.in(&edit.NodePool))
}

type flag struct{ field[*bool] }

func (f flag) compare(name string, edit *PoolEdit, live *Pool) []api.Change {
	return diffFlag(name, f.in(&live.NodePool), f.in(&edit.NodePool))
}

type number struct{ field[*int64] }

func (n number) compare(name string, edit *PoolEdit, live *Pool) []api.Change {
	return diffWord(name, shown(n.in(&live.NodePool)), shown(n.in(&edit.NodePool)))
}

// set is a list whose order does not matter.
type set struct{ field[[]string] }

func (s set) compare(name string, edit *PoolEdit, live *Pool) []api.Change {
	if want := s.in(&edit.NodePool); want != nil {
		return diffSet(name, s.in(&live.NodePool), want)
	}
	return nil
}

// diskSize is a number for which 0 lets Azure choose.
type diskSize struct{ number }

func (s diskSize) compare(name string, edit *PoolEdit, live *Pool) []api.Change {
	if ptr.Deref(s.in(&edit.NodePool), 0) != 0 {
		return s.number.compare(name, edit, live)
	}
	return nil
}

// bound is a limit for the autoscaler. Azure refuses one on a pool that does not autoscale.
type bound struct{ number }

func (b bound) compare(name string, edit *PoolEdit, live *Pool) []api.Change {
	if edit.Autoscales(live) {
		return b.number.compare(name, edit, live)
	}
	return nil
}

func (b bound) send(edit *PoolEdit, live *Pool) json.RawMessage {
	if !edit.Autoscales(live) {
		return json.RawMessage("null")
	}
	return b.number.send(edit, live)
}

// nodeCount belongs to the autoscaler while that is on. It then moves only as far as new bounds demand.
type nodeCount struct{ number }

func (c nodeCount) compare(name string, edit *PoolEdit, live *Pool) []api.Change {
	if !edit.Autoscales(live) {
		return c.number.compare(name, edit, live)
	}
	return nil
}

func (c nodeCount) send(edit *PoolEdit, live *Pool) json.RawMessage {
	if !edit.Autoscales(live) {
		return c.number.send(edit, live)
	}
	first := func(n ...*int64) int64 { return ptr.Deref(cmp.Or(n...), 0) }
	low, high := first(edit.MinCount, live.MinCount), first(edit.MaxCount, live.MaxCount)
	moves := live.Count == nil || low != first(live.MinCount) || high != first(live.MaxCount)
	return encodeIf(moves && cmp.Or(edit.MinCount, edit.MaxCount) != nil,
		new(min(max(first(live.Count, edit.Count), low), high)))
}

// nodeLabels are merged into those that the pool has.
type nodeLabels struct{ field[map[string]string] }

func (nodeLabels) compare(name string, edit *PoolEdit, live *Pool) []api.Change {
	return diffEntries(name, live.NodeLabels, edit.mergeLabels(live.NodeLabels))
}

func (nodeLabels) send(edit *PoolEdit, live *Pool) json.RawMessage {
	merged, patch := edit.mergeLabels(live.NodeLabels), map[string]*string{}
	for key := range live.NodeLabels {
		patch[key] = nil // In a merge patch, null removes.
	}
	for key, value := range merged {
		patch[key] = &value
	}
	return encodeIf(!maps.Equal(merged, live.NodeLabels), patch)
}

// nodeTaints are merged into those that the pool has.
type nodeTaints struct{ set }

func (nodeTaints) compare(name string, edit *PoolEdit, live *Pool) []api.Change {
	return diffSet(name, live.NodeTaints, edit.MergeTaints(live.NodeTaints))
}

func (nodeTaints) send(edit *PoolEdit, live *Pool) json.RawMessage {
	merged := edit.MergeTaints(live.NodeTaints)
	return encodeIf(!slices.Equal(slices.Sorted(slices.Values(merged)), live.NodeTaints), merged)
}

// poolVersion only rises. Sending one that Azure has passed would be a downgrade.
type poolVersion struct{ word }

func (v poolVersion) compare(name string, edit *PoolEdit, live *Pool) []api.Change {
	return diffVersion(name, v.in(&live.NodePool), v.in(&edit.NodePool))
}

func (v poolVersion) send(edit *PoolEdit, live *Pool) json.RawMessage {
	want := v.in(&edit.NodePool)
	return encodeIf(Rises(v.in(&live.NodePool), want), want)
}
