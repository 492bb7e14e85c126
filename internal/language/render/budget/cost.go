// Package budget has the operations on template values whose cost must be limited, such as copying and merging.
//
// A render has a budget of work and memory, so that no template can hang or exhaust a daemon. The
// operations here charge the render that their context comes from. Filters and template functions
// use them in place of value.Clone and the like: start with NewWalk.
package budget

import (
	"context"
	"time"

	"brine/internal/language/jinja"
)

// What the costly steps of filters and functions take from a render's budget. A step is some 30 ns.
const (
	// FileSteps is for asking the tree for a file or a listing, which may mean a round trip.
	FileSteps = 1000
	// LogSteps is for a message, whatever the log's level.
	LogSteps = 100
	// patternSteps is for compiling a regular expression or a target, and patternByteSteps for each byte of it.
	patternSteps     = 100
	patternByteSteps = 4
	// A search has no count of its own, so it charges for its time. At this price a whole budget is 10 s.
	searchTimePerStep = 500 * time.Nanosecond
)

// Search runs a regular expression or a target, and charges the render for it.
func Search(ctx context.Context, pattern string, run func() error) error {
	if err := jinja.Charge(ctx, patternSteps+len(pattern)*patternByteSteps, 0); err != nil {
		return err
	}
	began := time.Now()
	if err := run(); err != nil {
		return err
	}
	return jinja.Charge(ctx, int(time.Since(began)/searchTimePerStep), 0)
}

// ChargeParsing charges for a text that a template has parsed, as data or as another template.
func ChargeParsing(ctx context.Context, size int) error { return jinja.Charge(ctx, size/2, size) }
