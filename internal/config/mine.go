package config

import (
	"time"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// Mine says what a minion puts in the mine automatically.
type Mine struct {
	Enabled bool
	// Functions may be nil.
	Functions *value.Map
	Interval  time.Duration
}

// minutes is a duration whose plain number counts minutes.
func minutes(node *yamlvalue.Node) (time.Duration, error) {
	written := numberText(node)
	if _, unit, _, _ := cutQuantity(written); unit == "" {
		written += "m"
	}
	length, ok := parseDuration(written)
	if !ok || length < time.Second {
		return 0, mustBe(node, "a number of minutes, or a duration of at least 1s")
	}
	return length, nil
}
