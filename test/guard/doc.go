// Package guard tests the real daemons against scripted peers that break the rules.
package guard
