// Package python gives the types of package value Python's behaviour: operators,
// methods, formatting and printing. The operations are methods of a Meter, which
// counts their work and memory against the limits of a render.
//
// Nearly every operation can exceed a limit, so none returns an error. Instead it panics, as in
// text/template, and the nearest Meter.Try returns the error. So call everything here inside Try.
package python

import (
	"errors"
	"fmt"
	"strconv"
)

var (
	// ErrLimit is the cause of every refusal for size, depth or work.
	ErrLimit = errors.New("limit reached")
	// ErrInternal is a panic that Try caught, so that no template stops a daemon.
	ErrInternal = errors.New("internal error")
)

const maxQuoted = 120

type fault struct{ err error }

// Throw ends the nearest Try with err.
func Throw(err error) { panic(fault{err}) }

// Fault returns an error to panic with, for a function that must end in a terminating statement.
// A message never holds a value, which may be a secret.
func Fault(format string, args ...any) any { return fault{fmt.Errorf(format, args...)} }

// Fail ends the nearest Try with a message.
func Fail(format string, args ...any) { panic(Fault(format, args...)) }

func exceed(format string, args ...any) {
	Fail("%w: %s", ErrLimit, fmt.Sprintf(format, args...))
}

func errorOf(recovered any) error {
	if fault, ok := recovered.(fault); ok {
		return fault.err
	}
	return fmt.Errorf("%w: %v", ErrInternal, recovered)
}

// Quote makes a name or a key fit for a message.
func Quote(name string) string {
	if len(name) > maxQuoted {
		return strconv.Quote(name[:maxQuoted]) + "..."
	}
	return strconv.Quote(name)
}
