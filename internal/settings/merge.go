package settings

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/aksflow/aksflow/internal/collect"
)

// Under is [Document.With] for one that must win, even where it speaks of every pool and this one names the pool.
func (d *Document) Under(winner Document) Document {
	kept := d.all.Where(func(s Setting) bool { return winner.at(forEveryPool(s.Path)) == nil })
	return Document{all: kept.With(winner.all...), Warnings: slices.Concat(winner.Warnings, d.Warnings)}
}

// forEveryPool returns the path with [EveryPool] in place of a pool's name. Any other path stays as it is.
func forEveryPool(path []string) []string {
	if len(path) < 2 || Scope(path[0]) != Pools {
		return path
	}
	return slices.Concat([]string{path[0], EveryPool}, path[2:])
}

// at returns nil if nothing is set at the path.
func (d *Document) at(path []string) json.RawMessage {
	if s := collect.Find(d.all, func(s Setting) bool { return len(s.Path) == len(path) && s.under(path) }); s != nil {
		return s.Value
	}
	return nil
}

// Difference returns the paths at which two documents differ, as the settings that the other has there.
// One that the other lacks has no value.
func (d *Document) Difference(other Document) (changes Set) {
	for _, s := range d.all {
		if other.at(s.Path) == nil {
			changes = append(changes, Setting{Path: s.Path})
		}
	}
	return append(changes, other.all.Where(func(s Setting) bool { return !bytes.Equal(d.at(s.Path), s.Value) })...)
}

// Changed returns the document with a [Document.Difference] made to it.
func (d *Document) Changed(changes Set) Document {
	changed := *d
	for _, s := range changes {
		if s.Value == nil {
			changed = changed.Without(s.Path)
		} else {
			changed.all = changed.all.With(s)
		}
	}
	return changed
}

// Rebased makes to this document the changes from one of its earlier versions to another document. It
// leaves alone, and names, each setting that has got a third value since.
func (d *Document) Rebased(from, to Document) (rebased Document, conflicts []string) {
	moved := func(path []string) bool {
		return !bytes.Equal(d.at(path), from.at(path)) && !bytes.Equal(d.at(path), to.at(path))
	}
	var changes Set
	for _, s := range from.Difference(to) {
		switch {
		case moved(s.Path):
			conflicts = append(conflicts, s.Name())
		case !moved(forEveryPool(s.Path)):
			changes = append(changes, s)
		}
	}
	return d.Changed(changes), conflicts
}

// Renamed returns the document with one pool's settings moved to another.
func (d *Document) Renamed(pool, to string) Document {
	renamed := d.Without([]string{string(Pools), pool})
	for _, s := range d.part(string(Pools), pool) {
		s.Path = slices.Concat([]string{string(Pools), to}, s.Path)
		renamed.all = renamed.all.With(s)
	}
	return renamed
}
