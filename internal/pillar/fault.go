package pillar

import (
	"errors"
	"fmt"

	"brine/internal/render"
	"brine/internal/top"
	"brine/proto"
)

// openError is a cause that quotes no file, so the minion may know it.
type openError string

func (e openError) Error() string { return string(e) }

func errTooLarge() error {
	return openError(fmt.Sprintf("it is over the limit of %d MiB; serve large data from file_roots", proto.MaxPillar>>20))
}

// Summary returns what a minion may know of an error of Render: the place, and the cause
// only if that cannot quote a template, which may have handled other minions' secrets.
func Summary(err error) string {
	cause := "a fault in the file"
	if open, ok := errors.AsType[openError](err); ok {
		cause = open.Error()
	} else if missing, ok := errors.AsType[*top.MissingError](err); ok {
		cause = missing.Error()
	}
	if fault, ok := errors.AsType[*render.Error](err); ok {
		return fault.Place.String() + ": " + cause
	}
	return cause
}
