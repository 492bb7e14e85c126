// Package pip has the pip.* and virtualenv.* states. The package of the same name under system runs the programs.
package pip

import (
	"brine/internal/function"
	"brine/internal/state"
	"brine/minion/internal/module"
)

// Module returns the states.
func Module() module.Module {
	const venvExample = "{name: /srv/shop/venv, python: python3, requirements: 'salt://shop/requirements.txt'}"
	return module.Module{States: module.States{
		state.Define(function.Spec{
			Name: "pip.installed", Help: "Keep Python packages installed.",
			Example: "{name: 'django>=4,<5', bin_env: /srv/shop/venv}",
		}, installed),
		state.Define(function.Spec{
			Name: "pip.removed", Help: "Keep a Python package out.", Example: "{name: nose, bin_env: /srv/shop/venv}",
		}, removed),
		state.Define(function.Spec{
			Name: "virtualenv.managed", Help: "Keep a Python environment, with its packages.", Example: venvExample,
		}, managed),
		state.Define(function.Spec{
			Name: "virtualenv.manage", Help: "The same as virtualenv.managed.", Example: venvExample,
		}, managed),
	}}
}
