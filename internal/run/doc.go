// Package run is the state machine of a run. It calls neither Temporal nor the API server itself,
// so the workflow and the tests that need no server drive the same code.
//
// In the order in which a run meets them:
//
//   - due.go says when a config needs a run, and execution.go what to do about the last one.
//   - begin.go opens the run in the config's record.
//   - converge.go is the loop: plan, apply the stages, and plan again. It is replayed, so it reads no record.
//   - runner*.go have the work that the loop asks for, which is safe to do twice.
//   - guard.go says whether a step may still write to Azure.
//   - end.go has [End], the only function that ends a run.
package run
