// Package all is the one list of the master's modules. A new module takes one line here.
package all

import (
	"brine/master/internal/runner"
	"brine/master/internal/runner/cache"
	"brine/master/internal/runner/config"
	"brine/master/internal/runner/jobs"
	"brine/master/internal/runner/key"
	"brine/master/internal/runner/manage"
	"brine/master/internal/runner/mine"
	"brine/master/internal/runner/minions"
	"brine/master/internal/runner/pillar"
)

// Runners returns the modules of `ctl run`.
func Runners() runner.Modules {
	return runner.Modules{
		cache.Module(),
		jobs.Module(),
		manage.Module(),
		mine.Module(),
		pillar.Module(),
	}
}

// Wheel returns the modules of Salt's wheel client.
func Wheel() runner.Modules {
	return runner.Modules{
		config.Module(),
		key.Module(),
		minions.Module(),
	}
}
