package steps_test

import (
	"fmt"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// care sometimes stops a settled cluster or pool and starts it with the next edit, or asks for a new node image.
func (l *life) care() {
	if !l.settled || l.cluster().Busy {
		return
	}
	switch pick(l.t, "care", "", "", "image", "stop", "stop a pool") {
	case "image":
		l.image = fmt.Sprintf("AKSUbuntu-2204gen2containerd-202601.%02d.0", l.record.Serial)
		l.Configure(func(s *emulator.Settings) { s.LatestNodeImage = l.image })
		l.annotations[api.AnnotationNodeImage] = l.image
	case "stop":
		l.stopAndStart("")
	case "stop a pool":
		if pool := pick(l.t, "pool to stop", l.cluster().Pools...); pool.Mode == api.ModeUser && pool.State == "Succeeded" {
			l.stopAndStart(pool.Name)
		}
	}
}

// stopAndStart leaves the judge to find any count or setting that was lost on the way.
func (l *life) stopAndStart(pool string) {
	l.update(false) // What was begun outside ends first.
	for _, state := range []string{policy.Stopped, policy.Running} {
		l.annotations[api.AnnotationPower] = policy.Powers{pool: {State: state}}.String()
		l.update(false)
		equal(l.t, l.cluster().Stopped || l.pool(pool).Stopped, state == policy.Stopped)
	}
	delete(l.annotations, api.AnnotationPower)
}

func (l *life) checkImages() {
	for _, pool := range l.cluster().Pools {
		if l.image != "" && pool.State == "Succeeded" && pool.NodeImage != l.image {
			l.t.Fatalf("pool %s has the image %s, not %s", pool.Name, pool.NodeImage, l.image)
		}
	}
	l.image = ""
}
