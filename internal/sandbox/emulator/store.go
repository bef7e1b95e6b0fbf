package emulator

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// store holds the resources that a cluster of any subscription may refer to, by
// resource ID. Its lock is taken last.
type store struct {
	mu        sync.Mutex
	resources map[string]object
}

// get returns nil if there is no such resource.
func (s *store) get(id string) object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.resources[strings.ToLower(id)]
}

func (s *store) put(id string, resource object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resources[strings.ToLower(id)] = resource
}

// under returns the resources below an ID, in the order of their own.
func (s *store) under(parent string) []object {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := []object{}
	for _, id := range slices.Sorted(maps.Keys(s.resources)) {
		if strings.HasPrefix(id, strings.ToLower(parent)+"/") {
			found = append(found, s.resources[id])
		}
	}
	return found
}

// removeUnder removes a resource and all that is below it.
func (s *store) removeUnder(parent string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.resources, func(id string, _ object) bool {
		return strings.HasPrefix(id+"/", strings.ToLower(parent)+"/")
	})
}
