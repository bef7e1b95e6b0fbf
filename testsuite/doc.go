// Package testsuite tests aksflow end to end, on real Temporal and Kubernetes
// servers. This folder has the path of an edit; those below it have a cluster's
// life, the commands, faults, packaging, the web UI and the benchmark.
package testsuite
