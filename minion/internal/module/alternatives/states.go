package alternatives

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"unicode"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/tool"
)

// program has this name on Debian and, as a link, on Red Hat.
const program = "update-alternatives"

// alternative is one path of a group.
type alternative struct {
	Group string        `arg:"name,required" help:"The group of alternatives, such as editor."`
	Path  function.Path `arg:"path,required" help:"The alternative's absolute path."`
}

func (a *alternative) Check() error {
	if a.Group == "" || strings.ContainsAny(a.Group[:1], "-.") || strings.Contains(a.Group, "/") ||
		strings.ContainsFunc(a.Group, unicode.IsSpace) {
		return notAGroup(a.Group)
	}
	return needAbsolute("path", string(a.Path))
}

func needAbsolute(argument, path string) error {
	if !strings.HasPrefix(path, "/") || strings.ContainsFunc(path, unicode.IsControl) {
		return fmt.Errorf("%s must be an absolute path, not %.80q", argument, path)
	}
	return nil
}

func (a *alternative) String() string { return "The alternative " + string(a.Path) + " for " + a.Group }

// priority returns "" unless the alternative is registered.
func (s system) priority(ctx context.Context, host *module.Host, a *alternative) (priority string, err error) {
	if runtime.GOOS != "linux" && s.root == "" {
		return "", fmt.Errorf("alternatives is not supported on %s; run its own tools with cmd.run", runtime.GOOS)
	}
	output, err := tool.Query(ctx, host.Tree, program, "--display", a.Group)
	// The tools fail for a group that they do not know.
	exit, exited := errors.AsType[*proc.ExitError](err)
	if exited && exit.Result.Ending == proc.Finished && s.chosen(a.Group) == "" {
		return "", nil
	}
	for line := range strings.Lines(output) {
		if details, isPath := strings.CutPrefix(line, string(a.Path)+" - "); isPath {
			_, priority, _ = strings.Cut(details, "priority ")
		}
	}
	return strings.TrimSpace(priority), err
}

// change plans one run of the tool.
func (a *alternative) change(host *module.Host, changes *value.Map, done string, arguments ...string) state.Plan {
	subject := a.String()
	return state.Change(changes, subject+" would be "+done, subject+" was "+done, func(ctx context.Context) error {
		_, err := tool.Query(ctx, host.Tree, append([]string{program}, arguments...)...)
		return err
	})
}

type installArgs struct {
	alternative
	Link     function.Path `arg:"link,required" help:"The link that leads to the chosen alternative."`
	Priority int64         `arg:"priority,required" help:"The highest is chosen, unless one was set."`
}

func (a *installArgs) Check() error {
	return cmp.Or(needAbsolute("link", string(a.Link)), a.alternative.Check())
}

func (s system) install(ctx context.Context, host *module.Host, args *installArgs) (state.Plan, error) {
	link, path, priority := string(args.Link), string(args.Path), strconv.FormatInt(args.Priority, 10)
	if current, err := s.priority(ctx, host, &args.alternative); err != nil || current == priority {
		return state.NoChange(args.String() + " is registered"), err
	}
	changes := value.NewMap().Set("name", value.TextOrBytes(args.Group)).Set("link", value.TextOrBytes(link)).
		Set("path", value.TextOrBytes(path)).Set("priority", value.Int(args.Priority))
	return args.change(host, changes, "registered", "--install", link, args.Group, path, priority), nil
}

func (s system) set(ctx context.Context, host *module.Host, args *alternative) (state.Plan, error) {
	path := string(args.Path)
	priority, err := s.priority(ctx, host, args)
	if err != nil || s.chosen(args.Group) == path {
		return state.NoChange(args.String() + " is chosen"), err
	}
	plan := args.change(host, value.NewMap().Set("path", value.TextOrBytes(path)), "chosen", "--set", args.Group, path)
	if priority == "" {
		plan.Unmet = fmt.Errorf("%s is not an alternative for %s; register it with alternatives.install", path,
			args.Group)
	}
	return plan, nil
}

func (s system) remove(ctx context.Context, host *module.Host, args *alternative) (state.Plan, error) {
	if priority, err := s.priority(ctx, host, args); err != nil || priority == "" {
		return state.NoChange(args.String() + " is not registered"), err
	}
	changes := value.NewMap().Set("removed", value.TextOrBytes(string(args.Path)))
	plan := args.change(host, changes, "removed", "--remove", args.Group, string(args.Path))
	remove := plan.Apply
	plan.Apply = func(ctx context.Context) (state.Result, error) {
		result, err := remove(ctx)
		// Only the tool knows which alternative takes over.
		if current := s.chosen(args.Group); current != "" {
			changes.Set("path", value.TextOrBytes(current))
		}
		return result, err
	}
	return plan, nil
}
