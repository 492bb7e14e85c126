// Package toolstate has the states that run commands, functions and tools.
package toolstate

import (
	"slices"

	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/archivestate"
	"brine/minion/internal/states/toolstate/cmdstate"
	"brine/minion/internal/states/toolstate/cronstate"
	"brine/minion/internal/states/toolstate/eventstate"
	"brine/minion/internal/states/toolstate/gitstate"
	"brine/minion/internal/states/toolstate/modulestate"
	"brine/minion/internal/states/toolstate/pipstate"
	"brine/minion/internal/states/toolstate/schedulestate"
	"brine/minion/internal/states/toolstate/sshstate"
	"brine/minion/internal/states/toolstate/teststate"
)

// Functions returns the package's state functions.
func Functions() []oldstate.Function {
	return slices.Concat(
		teststate.Functions(), cmdstate.Functions(), modulestate.Functions(), archivestate.Functions(),
		gitstate.Functions(), cronstate.Functions(), sshstate.Functions(), pipstate.Functions(), schedulestate.Functions(), eventstate.Functions(),
	)
}
