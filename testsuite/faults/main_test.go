// Package faults_test kills aksflow's processes, takes its servers away and makes
// Azure misbehave, and checks that every cluster still ends as its spec says.
package faults_test

import (
	"sync"
	"testing"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m, 4) }

// A part is one cluster's share of a test. It calls meet to wait for the others.
type part struct {
	name string
	play func(t *testing.T, meet func())
}

// sideBySide runs the parts as subtests, all at once, so that one fault serves
// many clusters. When each has called meet for the nth time, the nth event
// happens, and then they go on. Parallel subtests would not do: only a few of
// those run at a time.
func sideBySide(t *testing.T, parts []part, events ...func()) {
	t.Helper()
	type meeting struct {
		absent sync.WaitGroup
		over   chan struct{}
	}
	meetings := make([]meeting, len(events))
	for i := range meetings {
		meetings[i].absent.Add(len(parts))
		meetings[i].over = make(chan struct{})
	}
	var playing sync.WaitGroup
	abandoned := make(chan struct{})
	defer func() {
		close(abandoned)
		playing.Wait()
	}()

	for _, p := range parts {
		playing.Go(func() {
			var met int
			t.Run(p.name, func(t *testing.T) {
				p.play(t, func() {
					m := &meetings[met]
					met++
					m.absent.Done()
					select {
					case <-m.over:
					case <-abandoned:
						t.Skip("the test failed while this part was waiting")
					}
				})
			})
			// Nobody waits for a part that failed, or that -run left out.
			for ; met < len(meetings); met++ {
				meetings[met].absent.Done()
			}
		})
	}
	for i, event := range events {
		meetings[i].absent.Wait()
		event()
		close(meetings[i].over)
	}
	playing.Wait()
}
