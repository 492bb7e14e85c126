// Package alternatives has the function and states that choose among programs with update-alternatives.
package alternatives

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
)

// system has its files under a root, which is "" for this host.
type system struct{ root string }

// Module returns the function and the states.
func Module() module.Module { return system{}.module() }

func (s system) module() module.Module {
	return module.Module{Functions: module.Functions{
		function.Define(function.Spec{
			Name:    "alternatives.show_current",
			Help:    "Return the chosen path of a group of alternatives, or False.",
			Example: "editor", Traits: function.ReadOnly,
		}, s.showCurrent),
	}, States: module.States{
		state.Define(function.Spec{
			Name: "alternatives.install", Help: "Register an alternative.",
			Example: "{name: editor, link: /usr/bin/editor, path: /usr/bin/vim, priority: 50}",
		}, s.install),
		state.Define(function.Spec{
			Name: "alternatives.set", Help: "Choose an alternative.",
			Example: "{name: editor, path: /usr/bin/vim}",
		}, s.set),
		state.Define(function.Spec{
			Name: "alternatives.remove", Help: "Forget an alternative.",
			Example: "{name: editor, path: /usr/bin/vim}",
		}, s.remove),
	}}
}

type showArgs struct {
	Name string `arg:"name,required" help:"The group, such as editor."`
}

func (s system) showCurrent(_ context.Context, _ *module.Call, args *showArgs) (value.Value, error) {
	if filepath.Base(args.Name) != args.Name {
		return nil, notAGroup(args.Name)
	}
	if path := s.chosen(args.Name); path != "" {
		return value.TextOrBytes(path), nil
	}
	return value.Bool(false), nil
}

func notAGroup(name string) error {
	return fmt.Errorf("%.80q is not a group of alternatives; give a name such as editor", name)
}

// chosen returns the path in use, or "".
func (s system) chosen(group string) string {
	path, _ := os.Readlink(s.root + "/etc/alternatives/" + group)
	return path
}
