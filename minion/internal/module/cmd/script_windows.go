package cmd

import (
	"os"

	"brine/minion/internal/proc"
)

// closeForRunning closes a new script. Windows has no mode to set.
func closeForRunning(script *os.File, _ *proc.Account) error { return script.Close() }
