package simulation

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// inject has a fault befall the cluster's next writes, whoever makes them.
func (c *cluster) inject(fault emulator.Fault, times string) *emulator.Injection {
	fault.Kind, fault.Cluster, fault.Times = emulator.AnyWrite, c.name, must(strconv.Atoi(times))
	injection := c.subscription.Inject(fault)
	c.faults = append(c.faults, injection)
	return injection
}

func (w *world) hasFaults() bool { return len(w.faults) > 0 }

func injecting(effect emulator.Effect) func(*cluster, []string) bool {
	return func(c *cluster, words []string) bool {
		c.inject(emulator.Fault{Effect: effect}, words[0])
		return true
	}
}

func (c *cluster) failOperations(words []string) bool {
	pool := strings.TrimPrefix(words[0], "any")
	c.inject(emulator.Fault{Effect: emulator.FailOperation, Pool: pool, Code: words[1]}, words[2])
	return true
}

func (c *cluster) refuseRequest(words []string) bool {
	c.inject(emulator.Fault{Effect: emulator.Refuse, Status: must(strconv.Atoi(words[0]))}, "1")
	return true
}

// hang keeps the next operation running for some minutes.
func (c *cluster) hang([]string) bool {
	injection := c.inject(emulator.Fault{Effect: emulator.HoldOperation}, "1")
	c.spawn("a hanging operation", func() {
		_ = azure.Pause(c.ctx, 3*time.Minute+time.Microsecond)
		injection.Remove()
	})
	return true
}

func (c *cluster) setQuota(words []string) bool {
	c.subscription.Configure(func(s *emulator.Settings) {
		s.VCPUQuota = nil
		if words[0] != none {
			s.VCPUQuota = map[string]int{"cores": 8}
		}
	})
	return true
}

// killWorker does so now, or after so many more writes to Kubernetes.
func (c *cluster) killWorker(words []string) bool {
	c.worker.writesLeft = must(strconv.Atoi(words[0]))
	if c.worker.writesLeft == 0 {
		c.worker.kill()
	}
	return true
}

func (c *cluster) killStarter([]string) bool {
	for _, c := range c.clusters {
		config := c.config()
		c.recordLost = c.recordLost || config != nil && config.Annotations[api.AnnotationRecord] == ""
	}
	c.startStarter()
	return true
}

// endRun is a button in Temporal's web UI.
func (c *cluster) endRun(words []string) bool {
	switch {
	case !c.running():
		return false
	case words[0] == "cancel":
		c.cancelled = c.execution.working && c.inSync() && c.both(api.AnnotationAbort) == ""
		c.execution.cancel()
	default:
		c.cancelled = false
		c.execution.end(run.Terminated)
	}
	return true
}

func (c *cluster) loseTemporal([]string) bool {
	lost := slices.ContainsFunc(c.clusters, (*cluster).running)
	for _, c := range c.clusters {
		if c.execution != nil {
			c.execution.end(run.Closed)
		}
		c.execution, c.cancelled = nil, false
	}
	return lost
}

// changeDefaults restarts the worker with other flags.
func (c *cluster) changeDefaults(words []string) bool {
	values := map[string]string{"approval": "required", "window": "nightly", "freeze": "today"}
	c.defaults = policy.Defaults{}
	if words[0] != none {
		c.defaults[api.AnnotationPrefix+words[0]] = policyValue(values[words[0]])
	}
	c.worker.kill()
	c.startWorker()
	for _, c := range c.clusters {
		signal(c.starterWake)
	}
	return true
}
