// Package all is the one list of the modules that the master, lint and the minion all run. Templates call their
// functions through a render.Scope, which is given Functions. The minion also offers each of them as a job.
//
// To add a function, edit its module's package. To add a module, give it a package beside this one and a line below.
package all

import (
	"sync"

	"brine/internal/language/render"
	"brine/internal/module/config"
	"brine/internal/module/cp"
	"brine/internal/module/defaults"
	"brine/internal/module/file"
	"brine/internal/module/grains"
	"brine/internal/module/hashutil"
	"brine/internal/module/log"
	"brine/internal/module/match"
	"brine/internal/module/pillar"
	"brine/internal/module/random"
	"brine/internal/module/slsutil"
)

// Entry is a module in the list.
type Entry struct {
	// Name is what comes before the dot in the names of its functions.
	Name string
	Load func() render.Functions
}

// Modules returns every module, without loading any.
func Modules() []Entry {
	return []Entry{
		{"config", config.Functions},
		{"cp", cp.Functions},
		{"defaults", defaults.Functions},
		{"file", file.Functions},
		{"grains", grains.Functions},
		{"hashutil", hashutil.Functions},
		{"log", log.Functions},
		{"match", match.Functions},
		{"pillar", pillar.Functions},
		{"random", random.Functions},
		{"slsutil", slsutil.Functions},
	}
}

// table is filled on first use, so that a minion that renders nothing does not pay for it.
var table struct {
	once   sync.Once
	byName map[string]*render.Function
}

// Functions returns every function by its name. The caller must not change the map.
func Functions() map[string]*render.Function {
	table.once.Do(func() {
		table.byName = map[string]*render.Function{}
		for _, entry := range Modules() {
			for _, each := range entry.Load() {
				table.byName[each.Name] = &each
			}
		}
	})
	return table.byName
}
