// Package upgrade tests today's programs with the last release: on what it stored, beside it in one
// fleet, and in its place. It builds that release from git. `make test-upgrade` runs it.
package upgrade
