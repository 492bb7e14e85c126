// Package pkg has the pkg functions and states. It reads their arguments and shapes their results, and leaves
// apt, dnf, yum, apk and FreeBSD's pkg to system/packages.
//
// The states of one run share a Session, so the installed packages are listed once and the indexes are fetched once.
// A state fetches indexes only in its Apply, so a test run never does.
package pkg

import (
	"context"
	"io"

	"brine/minion/internal/module"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/packages"
)

// Opener finds the package manager. It is packages.Open, except in tests.
type Opener func(ctx context.Context, tree *proc.Tree, live io.Writer) (*packages.Manager, error)

// Module returns the functions and states.
func Module(open Opener) module.Module {
	return module.Module{Functions: functions(open), States: open.states()}
}
