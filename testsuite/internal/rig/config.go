package rig

import (
	"fmt"

	"github.com/aksflow/aksflow/api"
)

// Attempt returns what the config's record says of its newest run, which may be open.
func (c *Cluster) Attempt() api.Attempt {
	c.t.Helper()
	config, err := c.reopen(nil)
	Must(c.t, err)
	return config.Record.Attempt
}

// WaitPhase waits until the config exists and is in a phase.
func (c *Cluster) WaitPhase(want api.Phase) {
	c.t.Helper()
	Eventually(c.t, func() error {
		config := c.Config()
		if config == nil {
			return fmt.Errorf("the config %s does not exist", c.Name)
		}
		return Unless(config.Status.Phase == want, "the phase of %s is %q, want %q", c.Name, config.Status.Phase, want)
	})
}

// WaitDelivered waits until the last edit is on the config, whatever runs meanwhile.
func (c *Cluster) WaitDelivered() {
	c.t.Helper()
	Eventually(c.t, func() error { return c.checkDelivered(c.Config()) })
}
