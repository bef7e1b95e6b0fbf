package simulation

import (
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// These commands are for a long change.

func (c *cluster) undo(words []string) bool {
	listed := poolIn(&c.saved, c.lastReplaced) != nil // Then an edit has brought it back, and no undo.
	whole := c.config() != nil && !c.status().State.Failed()
	meaning := &intent{undo: true, named: func(c *cluster) facts {
		azure, _ := c.inAzure()
		if _, exists := azure.Pool(c.lastReplaced); !exists && c.lastReplaced != "" &&
			poolIn(&c.saved, c.lastReplaced) != nil && !listed {
			c.replacements[addedPool] = &replacement{with: c.lastReplaced}
		}
		for f := range c.asks {
			if f.name == image {
				c.excuse(f)
			}
		}
		clear(c.owed)
		return nil
	}}
	return c.command(edit.Undo{}, meaning, words[0], func() {
		if whole && words[0] == atOnce && !c.running() {
			c.callOffUpgrades()
		}
	})
}

// replacePool gives the copy the name of the pool that other events add and edit.
func (c *cluster) replacePool(words []string) bool {
	change := edit.ReplacePool{Pool: words[0], With: addedPool, VMSize: largeSize}
	if azure, _ := c.inAzure(); words[1] == versionOf {
		change.VMSize, change.KubernetesVersion = "", azure.CurrentVersion
	}
	asked := &replacement{with: addedPool, soak: never}
	if words[2] != none {
		asked.soak = must(time.ParseDuration(words[2]))
		change.Soak = new(asked.soak)
	}
	return c.command(change, &intent{named: func(c *cluster) facts {
		if c.replacements[change.Pool] == nil || poolIn(&c.saved, addedPool) != nil && !c.inAzureHas(addedPool) {
			c.replacements[change.Pool], c.lastReplaced = asked, change.Pool
		}
		c.confirmed.Insert(change.Pool)
		return nil
	}}, words[3], nil)
}

func (c *cluster) inAzureHas(pool string) bool {
	azure, _ := c.inAzure()
	_, found := azure.Pool(pool)
	return found
}

func (c *cluster) force(words []string) bool {
	q := c.newRequest("version:" + words[0])
	meaning := q.intent()
	named := meaning.named
	meaning.named = func(c *cluster) facts {
		c.mayForce = true
		c.noteRetry() // It is the cure for an upgrade that has failed.
		return named(c)
	}
	return c.command(edit.Set{Change: &q.change, Attended: true, Force: true}, meaning, words[1], nil)
}

// The words of the event renew.
const (
	certificates = "certificates"
	principal    = "principal"
)

func (c *cluster) renew(words []string) bool {
	task, kind := api.TaskRotateCertificates, emulator.RotateCertificates
	if words[0] == principal {
		task, kind = api.TaskResetServicePrincipal, emulator.ResetPrincipal
	}
	meaning := noField()
	asked := c.renewals[kind]
	meaning.named = func(c *cluster) facts {
		c.renewals[kind]++
		if asked == 0 && !c.busy() && !c.running() {
			c.owed.Insert(kind)
		}
		return nil
	}
	return c.command(edit.Renew{Task: task}, meaning, words[1], nil)
}
