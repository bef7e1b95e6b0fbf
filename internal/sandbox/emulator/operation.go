package emulator

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Provisioning states.
const (
	creating  = "Creating"
	updating  = "Updating"
	upgrading = "Upgrading"
	scaling   = "Scaling"
	deleting  = "Deleting"
	stopping  = "Stopping"
	starting  = "Starting"
	canceling = "Canceling"
	succeeded = "Succeeded"
	failed    = "Failed"
	canceled  = "Canceled"
)

// operation is a long-running change to a cluster or to one of its pools.
type operation struct {
	id           string
	cluster      *cluster
	pool         *pool // nil for an operation on the cluster
	started, due time.Time
	hold         *Injection
	outcome      string   // the state it will end in, or did
	failure      *refusal // why, unless it succeeds or is aborted
	// apply brings the outcome about. It is nil once the operation has ended.
	apply    func(outcome string)
	reported bool // a client has read its end
}

// start begins an operation on a cluster, or on p if it is not nil.
func (c *call) start(cl *cluster, p *pool, apply func(outcome string)) *operation {
	op := &operation{
		id: uuid.NewString(), cluster: cl, pool: p, apply: apply, outcome: succeeded,
		started: c.now, due: c.now.Add(c.sub.settings.OperationTime), hold: c.trigger(HoldOperation),
	}
	switch in := c.trigger(FailOperation, PreemptOperation); {
	case in == nil:
	case in.fault.Effect == FailOperation:
		op.fail(&refusal{
			code: cmp.Or(in.fault.Code, "InternalOperationError"), message: cmp.Or(in.fault.Message, "The operation failed."),
		})
	default:
		op.outcome, op.failure = canceled, preempted("AKSOperationPreempted")
	}
	c.sub.operations[op.id] = op
	cl.operations = append(cl.operations, op)
	cl.renewETags(p)
	return op
}

func preempted(code string) *refusal {
	return &refusal{code: code, message: "This operation has been preempted by another operation."}
}

// fail dooms the operation, if there is a reason.
func (op *operation) fail(reason *refusal) {
	if reason != nil {
		op.outcome, op.failure = failed, reason
	}
}

// endsAt returns when the operation ends, and false while it is held.
func (op *operation) endsAt() (time.Time, bool) {
	if op.hold == nil {
		return op.due, true
	}
	if op.hold.removedAt.After(op.due) {
		return op.hold.removedAt, true
	}
	return op.due, !op.hold.removedAt.IsZero()
}

// settle ends the cluster's operations whose time is up, earliest first.
func (cl *cluster) settle(now time.Time) {
	for {
		var first *operation
		end := now
		for _, op := range cl.operations {
			if at, ends := op.endsAt(); ends && !at.After(end) {
				first, end = op, at
			}
		}
		if first == nil {
			return
		}
		first.end(end)
	}
}

func (op *operation) end(at time.Time) {
	cl := op.cluster
	if op.pool != nil {
		cl.rememberPools(at)
	}
	cl.operations = slices.DeleteFunc(cl.operations, func(other *operation) bool { return other == op })
	op.apply(op.outcome)
	op.apply, op.due = nil, at
	cl.renewETags(op.pool)
}

// preemptByDelete ends the operation at once.
func (op *operation) preemptByDelete(now time.Time) {
	op.outcome, op.failure = canceled, preempted("AKSOperationPreemptedByDelete")
	op.end(now)
}

func (cl *cluster) preemptAll(now time.Time) {
	for len(cl.operations) > 0 {
		cl.operations[0].preemptByDelete(now)
	}
}

// announce adds the header by which a client finds the operation.
func (c *call) announce(op *operation, answer *reply) *reply {
	answer.header.Set("Azure-AsyncOperation", c.operationURL(op, "operations"))
	return answer
}

// accepted is the answer to a DELETE or POST.
func (c *call) accepted(op *operation) *reply {
	answer := c.announce(op, emptyReply(http.StatusAccepted))
	answer.header.Set("Location", c.operationURL(op, "operationresults"))
	return answer
}

func (c *call) operationURL(op *operation, collection string) string {
	return fmt.Sprintf("%s/subscriptions/%s/providers/%s/%s/%s/%s?api-version=2025-03-01&s=%s",
		c.origin, c.sub.ID, regionType, op.cluster.spec.Location, collection, op.id, op.signature())
}

func (op *operation) signature() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(op.id))) }

func (c *call) findOperation() (*operation, *refusal) {
	op := c.sub.operations[strings.ToLower(c.name)]
	if op != nil {
		op.cluster.settle(c.now)
	}
	if op == nil || c.sub.settings.OnlySignedOperationURLs && c.signature != op.signature() ||
		c.sub.settings.ForgetOperations && op.apply == nil &&
			(op.reported || c.now.Sub(op.due) > time.Minute) {
		return nil, refuse(http.StatusNotFound, "NotFound", "Operation %s could not be found.", c.name)
	}
	return op, nil
}

func (c *call) getOperation() *reply {
	op, refused := c.findOperation()
	if refused != nil {
		return refused.reply()
	}
	status := object{"name": op.id, "status": "InProgress", "startTime": op.started.UTC()}
	if c.sub.settings.StrayPollError && (op.apply != nil || op.outcome == succeeded) {
		status["error"] = (&refusal{
			code: "NotLatestOperation",
			message: "Cannot proceed with the operation. Either the operation has been preempted by another one, " +
				"or the information needed by the operation failed to be saved.",
		}).detail()
	}
	switch {
	case op.apply == nil:
		op.reported = true
		status["status"], status["endTime"] = op.outcome, op.due.UTC()
		if op.failure != nil {
			status["error"] = op.failure.detail()
		}
	case op.pool == nil && op.cluster.state == creating:
		status["status"] = "ProvisioningControlPlane" // A running operation's status is free text.
	}
	return jsonReply(http.StatusOK, status)
}

func (c *call) getOperationResult() *reply {
	op, refused := c.findOperation()
	switch {
	case refused != nil:
		return refused.reply()
	case op.apply != nil:
		return c.accepted(op)
	case op.failure != nil:
		return badRequest(op.failure.code, "%s", op.failure.message).reply()
	}
	return emptyReply(http.StatusNoContent)
}

// abort cancels the running operation. Nothing is rolled back.
func (c *call) abort() *reply {
	cl := c.cluster
	running := cl.operationOn(c.pool)
	switch deletes := cl.state == deleting || c.pool != nil && c.pool.state == deleting; {
	case running == nil && c.sub.settings.AcceptIdleAbort:
		return emptyReply(http.StatusNoContent)
	case running == nil:
		return refuse(http.StatusConflict, "OperationNotAllowed", "There is no running operation to abort.").reply()
	case deletes && c.sub.settings.RefuseAbortOfDelete:
		return refuse(http.StatusConflict, "OperationNotAllowed", "A delete operation cannot be aborted.").reply()
	}
	own := c.start(cl, c.pool, func(string) {})
	running.outcome, running.failure, running.due, running.hold = canceled, nil, own.due, own.hold
	if c.pool != nil {
		c.pool.state = canceling
	} else {
		cl.state = canceling
	}
	return c.accepted(own)
}
