// Package simulation plays random stories against aksflow in one process, and judges what it does.
//
// A [Story] is a seed and a list of events, each of a kind in events.go. A world plays it with the product's own
// starter, runs, commands and rollouts, the real Azure SDK and the emulator. Kubernetes (kube.go), Rancher (rancher.go)
// and Temporal (temporal.go, rollouts.go) are small models. The clock is synctest's, and the scheduler lets one
// goroutine move at a time, so a story always goes the same way.
//
// The oracle shares no code with the planner. It keeps a ledger of what people have asked for (asks.go), judges each
// write to Azure (rules_writes.go) and all that aksflow says (rules_status.go), and ends each story by doing what the
// messages tell a person to do (recovery.go).
package simulation
