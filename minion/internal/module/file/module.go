// Package file has the file.* functions, and the file.* and ini.* states.
package file

import (
	"brine/minion/internal/module"
)

// Options are what the module needs from the minion.
type Options struct {
	// MaxOutput gives max_output_size, which bounds what is read into memory.
	MaxOutput func() int64
}

// Module returns the functions and states.
func Module(options Options) module.Module {
	return module.Module{
		Functions: functionSet{options}.all(),
		States:    states(),
	}
}
