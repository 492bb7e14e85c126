package render

import (
	"context"
	"time"

	"brine/internal/language/jinja"
)

// What the costly steps of filters and functions take from a render's budget. A step is some 30 ns.
const (
	// fileSteps is for asking the tree for a file or a listing, which may mean a round trip.
	fileSteps = 1000
	// logSteps is for a message, whatever the log's level.
	logSteps = 100
	// patternSteps is for compiling a regular expression or a target, and patternByteSteps for each byte of it.
	patternSteps     = 100
	patternByteSteps = 4
	// A search has no count of its own, so it pays for its time. At this price a whole budget is 10 s.
	searchTimePerStep = 500 * time.Nanosecond
)

// search runs a regular expression or a target, and charges the render for it.
func search(ctx context.Context, pattern string, run func() error) error {
	if err := jinja.Charge(ctx, patternSteps+len(pattern)*patternByteSteps, 0); err != nil {
		return err
	}
	began := time.Now()
	if err := run(); err != nil {
		return err
	}
	return jinja.Charge(ctx, int(time.Since(began)/searchTimePerStep), 0)
}

// List is Files.List at a render's cost.
func (s *Scope) List(ctx context.Context, env, prefix string) ([]string, error) {
	paths, err := s.Files.List(ctx, s.envOr(env), prefix)
	if err != nil {
		return nil, err
	}
	return paths, jinja.Charge(ctx, fileSteps+stepsPerItem*len(paths), 0)
}

// chargeParsing pays for a text that a template has parsed, as data or as another template.
func chargeParsing(ctx context.Context, size int) error { return jinja.Charge(ctx, size/2, size) }
