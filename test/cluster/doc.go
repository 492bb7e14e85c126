// Package cluster tests masters that share a PostgreSQL server. `make test-cluster` runs it.
package cluster
