// Package statetest puts the states of package oldstate on a moduletest.Bed.
package statetest

import (
	"testing"

	"brine/minion/internal/module"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/oldstate"
)

type Bed = moduletest.Bed

func New(t *testing.T, functions []oldstate.Function) *Bed {
	bed := moduletest.New(t, module.Module{States: oldstate.States(functions)})
	bed.Scope.Host = nil
	return bed
}
