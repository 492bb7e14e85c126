package systemstate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/hoststate/conffile"
	"brine/minion/internal/system/safefs"
)

// maxSysctlLength bounds a value. The longest are lists of ports.
const maxSysctlLength = 64 << 10

func (s system) sysctlPresent(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	if err := s.needLinux("sysctl.present"); err != nil {
		return oldstate.Result{}, err
	}
	wanted := strings.TrimSpace(call.Text("value"))
	if len(wanted) > maxSysctlLength || strings.ContainsAny(wanted, "\r\n\x00") {
		return oldstate.Result{}, fmt.Errorf("value must be one line of at most %d bytes", maxSysctlLength)
	}
	parameter := parameterPath(call.Name)
	if !fs.ValidPath(parameter) || strings.ContainsAny(parameter, "=#;*") || strings.ContainsFunc(parameter, unicode.IsSpace) {
		return oldstate.Result{}, fmt.Errorf("%.80q is not a kernel parameter; write it as sysctl -a does", call.Name)
	}
	config, err := s.sysctlConfig(ctx, call.Text("config"))
	if err != nil {
		return oldstate.Result{}, err
	}
	// A parameter may be one that can only be written, or that an earlier state's module brings.
	path := s.root + "/proc/sys/" + parameter
	current, err := safefs.Read(ctx, path, maxSysctlLength)
	if errors.Is(err, fs.ErrNotExist) && !call.Test {
		return oldstate.Result{}, fmt.Errorf("this kernel has no parameter %s; check the name, or load its module first", call.Name)
	}
	assign, persist := err != nil || !sameWords(current, wanted), setParameter(config, call.Name, wanted)

	changes, setting := value.NewMap().Set(call.Name, value.TextOrBytes(wanted)), call.Name+" = "+wanted
	switch {
	case !assign && !persist:
		return oldstate.Unchanged(setting + " is in force, and in " + config.Path), nil
	case call.Test:
		return oldstate.WouldChange(changes, setting+" would be set, now and in "+config.Path), nil
	}
	// The kernel goes first, so that a value that it refuses is not left for the next boot.
	if assign {
		if err := os.WriteFile(path, []byte(wanted+"\n"), 0o644); err != nil {
			return oldstate.Result{}, fmt.Errorf("the kernel refused %s: %w", setting, err)
		}
	}
	if persist {
		if err := config.Save(ctx); err != nil && assign {
			return oldstate.Changed(changes, ""), fmt.Errorf("%s is in force only until the next boot: %w", setting, err)
		} else if err != nil {
			return oldstate.Result{}, err
		}
	}
	return oldstate.Changed(changes, setting+" was set, now and in "+config.Path), nil
}

func (s system) sysctlConfig(ctx context.Context, path string) (*conffile.File, error) {
	switch {
	case path != "" && !filepath.IsAbs(path):
		return nil, fmt.Errorf("config must be an absolute path, not %.80q", path)
	case path != "":
	case safefs.IsDirectory(s.root + "/run/systemd/system"):
		// Salt's name, so that a host that it managed does not get a second file.
		path = "/etc/sysctl.d/99-salt.conf"
	default:
		path = "/etc/sysctl.conf"
	}
	return conffile.Read(ctx, s.root+path)
}

// parameterPath follows sysctl.d(5): if the first separator is a dot, dots and slashes change places.
func parameterPath(name string) string {
	if at := strings.IndexAny(name, "./"); at >= 0 && name[at] == '/' {
		return name
	}
	return strings.NewReplacer(".", "/", "/", ".").Replace(name)
}

// setParameter reports whether it changed the lines.
func setParameter(config *conffile.File, name, wanted string) (changed bool) {
	found := false
	for i, line := range config.Lines {
		key, text, isSetting := strings.Cut(line, "=")
		// A dash in front lets the setting fail.
		if key = strings.TrimSpace(key); isSetting && parameterPath(strings.TrimPrefix(key, "-")) == parameterPath(name) {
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
