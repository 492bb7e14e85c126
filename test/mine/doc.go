// Package mine tests the mine on real fleets.
package mine
