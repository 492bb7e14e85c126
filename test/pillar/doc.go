// Package pillar tests pillar with real masters and minions.
package pillar
