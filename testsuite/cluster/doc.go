// Package cluster tests aksflow against Temporal's real server on PostgreSQL. It needs the build tag cluster.
package cluster
