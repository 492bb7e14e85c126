package systemstate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"

	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/tool"
)

// alternativesProgram has this name on Debian and, as a link, on Red Hat.
const alternativesProgram = "update-alternatives"

// alternative is one path of a group, as the system has it.
type alternative struct {
	group, path string
	// priority is empty unless the path is registered.
	priority string
}

func (s system) findAlternative(ctx context.Context, call *oldstate.Call) (alternative, error) {
	found := alternative{group: call.Name, path: call.Text("path")}
	if err := s.needLinux("alternatives"); err != nil {
		return found, err
	}
	if found.group == "" || strings.ContainsAny(found.group[:1], "-.") || strings.Contains(found.group, "/") || strings.ContainsFunc(found.group, unicode.IsSpace) {
		return found, fmt.Errorf("%.80q is not a group of alternatives; give a name such as editor", found.group)
	}
	if err := needAbsolute("path", found.path); err != nil {
		return found, err
	}
	output, err := tool.Query(ctx, call.Tree, alternativesProgram, "--display", found.group)
	// The tools fail for a group that they do not know.
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Result.Ending == proc.Finished && s.chosen(found.group) == "" {
		return found, nil
	}
	for line := range strings.Lines(output) {
		if details, isPath := strings.CutPrefix(line, found.path+" - "); isPath {
			_, priority, _ := strings.Cut(details, "priority ")
			found.priority = strings.TrimSpace(priority)
		}
	}
	return found, err
}

// chosen returns the path in use, or "".
func (s system) chosen(group string) string {
	path, _ := os.Readlink(s.root + "/etc/alternatives/" + group)
	return path
}

func needAbsolute(argument, path string) error {
	if !strings.HasPrefix(path, "/") || strings.ContainsFunc(path, unicode.IsControl) {
		return fmt.Errorf("%s must be an absolute path, not %.80q", argument, path)
	}
	return nil
}

func (a alternative) String() string { return "The alternative " + a.path + " for " + a.group }

// change runs the tool, unless this is a test run.
func (a alternative) change(ctx context.Context, call *oldstate.Call, changes *value.Map, done string, arguments ...string) (oldstate.Result, error) {
	if call.Test {
		return oldstate.WouldChange(changes, a.String()+" would be "+done), nil
	}
	if _, err := tool.Query(ctx, call.Tree, append([]string{alternativesProgram}, arguments...)...); err != nil {
		return oldstate.Result{}, err
	}
	return oldstate.Changed(changes, a.String()+" was "+done), nil
}

func (s system) alternativeInstall(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	link, priority := call.Text("link"), strconv.FormatInt(call.Int("priority"), 10)
	if err := needAbsolute("link", link); err != nil {
		return oldstate.Result{}, err
	}
	a, err := s.findAlternative(ctx, call)
	if err != nil || a.priority == priority {
		return oldstate.Unchanged(a.String() + " is registered"), err
	}
	changes := value.NewMap()
	for _, argument := range []string{"name", "link", "path", "priority"} {
		changes.Set(argument, call.Value(argument))
	}
	return a.change(ctx, call, changes, "registered", "--install", link, a.group, a.path, priority)
}

func (s system) alternativeSet(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	a, err := s.findAlternative(ctx, call)
	switch {
	case err != nil || s.chosen(a.group) == a.path:
		return oldstate.Unchanged(a.String() + " is chosen"), err
	case a.priority == "" && !call.Test:
		return oldstate.Result{}, fmt.Errorf("%s is not an alternative for %s; register it with alternatives.install", a.path, a.group)
	}
	return a.change(ctx, call, value.NewMap().Set("path", value.TextOrBytes(a.path)), "chosen", "--set", a.group, a.path)
}

func (s system) alternativeRemove(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	a, err := s.findAlternative(ctx, call)
	if err != nil || a.priority == "" {
		return oldstate.Unchanged(a.String() + " is not registered"), err
	}
	changes := value.NewMap().Set("removed", value.TextOrBytes(a.path))
	result, err := a.change(ctx, call, changes, "removed", "--remove", a.group, a.path)
	if current := s.chosen(a.group); current != "" && !call.Test {
		changes.Set("path", value.TextOrBytes(current))
	}
	return result, err
}
