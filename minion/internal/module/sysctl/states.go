// Package sysctl has the state that sets a parameter of the Linux kernel.
package sysctl

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
)

// maxLength bounds a value. The longest are lists of ports.
const maxLength = 64 << 10

// system has its files under a root, which is "" for this host.
type system struct{ root string }

// Module returns the state.
func Module() module.Module { return system{}.module() }

func (s system) module() module.Module {
	return module.Module{States: module.States{
		state.Define(function.Spec{
			Name: "sysctl.present", Help: "Set a kernel parameter on Linux, now and at boot.",
			Example: "{name: vm.swappiness, value: 10}",
		}, s.present),
	}}
}

type presentArgs struct {
	Name   string        `arg:"name,required" help:"The parameter, such as vm.swappiness."`
	Value  string        `arg:"value,required" help:"Its value."`
	Config function.Path `arg:"config" help:"The file that sets it at boot."`
}

func (a *presentArgs) Check() error {
	if a.Value = strings.TrimSpace(a.Value); len(a.Value) > maxLength || strings.ContainsAny(a.Value, "\r\n\x00") {
		return fmt.Errorf("value must be one line of at most %d bytes", maxLength)
	}
	path := parameterPath(a.Name)
	if !fs.ValidPath(path) || strings.ContainsAny(path, "=#;*") || strings.ContainsFunc(path, unicode.IsSpace) {
		return fmt.Errorf("%.80q is not a kernel parameter; write it as sysctl -a does", a.Name)
	}
	return nil
}

func (s system) present(ctx context.Context, _ *module.Host, args *presentArgs) (state.Plan, error) {
	if runtime.GOOS != "linux" && s.root == "" {
		return state.Plan{}, fmt.Errorf("sysctl.present is not supported on %s; run its own tools with cmd.run",
			runtime.GOOS)
	}
	config, err := safefs.ReadConfig(ctx, s.configPath(string(args.Config)))
	if err != nil {
		return state.Plan{}, err
	}
	// A parameter may be one that can only be written.
	path := s.root + "/proc/sys/" + parameterPath(args.Name)
	current, err := safefs.Read(ctx, path, maxLength)
	assign, persist := err != nil || !sameWords(current, args.Value), setParameter(config, args.Name, args.Value)
	changes, setting := value.NewMap().Set(args.Name, value.TextOrBytes(args.Value)), args.Name+" = "+args.Value
	if !assign && !persist {
		return state.NoChange(setting + " is in force, and in " + config.Path), nil
	}
	plan := state.Plan{Changes: changes, Comment: setting + " would be set, now and in " + config.Path}
	if errors.Is(err, fs.ErrNotExist) {
		plan.Unmet = fmt.Errorf("this kernel has no parameter %s; check the name, or load its module first", args.Name)
	}
	plan.Apply = func(ctx context.Context) (state.Result, error) {
		// The kernel goes first, so that a value that it refuses is not left for the next boot.
		if assign {
			if err := os.WriteFile(path, []byte(args.Value+"\n"), 0o644); err != nil {
				return state.Result{}, fmt.Errorf("the kernel refused %s: %w", setting, err)
			}
		}
		if persist {
			if err := config.Save(ctx); err != nil && assign {
				return state.Changed(changes, ""), fmt.Errorf("%s is in force only until the next boot: %w", setting,
					err)
			} else if err != nil {
				return state.Result{}, err
			}
		}
		return state.Changed(changes, setting+" was set, now and in "+config.Path), nil
	}
	return plan, nil
}

func (s system) configPath(given string) string {
	switch {
	case given != "":
		return s.root + given
	case safefs.IsDirectory(s.root + "/run/systemd/system"):
		// Salt's name, so that a host that it managed does not get a second file.
		return s.root + "/etc/sysctl.d/99-salt.conf"
	default:
		return s.root + "/etc/sysctl.conf"
	}
}

// parameterPath follows sysctl.d(5): if the first separator is a dot, dots and slashes change places.
func parameterPath(name string) string {
	if at := strings.IndexAny(name, "./"); at >= 0 && name[at] == '/' {
		return name
	}
	return strings.NewReplacer(".", "/", "/", ".").Replace(name)
}

// setParameter reports whether it changed the lines.
func setParameter(config *safefs.Config, name, wanted string) (changed bool) {
	found := false
	for i, line := range config.Lines {
		key, text, isSetting := strings.Cut(line, "=")
		// A dash in front lets the setting fail.
		key = strings.TrimSpace(key)
		if isSetting && parameterPath(strings.TrimPrefix(key, "-")) == parameterPath(name) {
			found = true
			if !sameWords(text, wanted) {
				config.Lines[i], changed = key+" = "+wanted, true
			}
		}
	}
	if !found {
		config.Lines = append(config.Lines, name+" = "+wanted)
	}
	return changed || !found
}

func sameWords(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }
