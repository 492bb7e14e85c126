// Package git has the states that keep a clone up to date and edit git's settings. Package system/git runs git.
//
// git.latest first surveys the remote and the clone, and lists the steps that would bring the clone to rev.
// A test run reports those steps, and a real run takes them.
package git

import (
	"brine/internal/function"
	"brine/internal/state"
	"brine/minion/internal/module"
)

// Module returns the states.
func Module() module.Module {
	return module.Module{States: module.States{
		state.Define(function.Spec{
			Name: "git.latest", Help: "Keep a clone at a revision of its remote.",
			Example: "{name: 'https://git.example.com/app.git', target: /srv/app, rev: main, user: deploy}",
		}, latest),
		state.Define(function.Spec{
			Name: "git.config_set", Help: "Keep a setting of git.",
			Example: "{name: pull.ff, value: only, repo: /srv/app}",
		}, setConfig),
		state.Define(function.Spec{
			Name: "git.config_unset", Help: "Remove settings of git.", Example: "{name: http.proxy, global: True}",
		}, unsetConfig),
	}}
}

// userArgs are the arguments that all the states take.
type userArgs struct {
	User string `arg:"user" help:"The user to run git as."`

	_ function.Unsupported `arg:"password"`
	_ function.Unsupported `arg:"output_encoding" harmless:"utf-8"`
}
