// Package extensions tests executable extensions on real fleets.
package extensions
