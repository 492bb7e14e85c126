package pip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/proc"
	"brine/minion/internal/states/toolstate/declare"
	"brine/minion/internal/system/safefs"
)

func managed(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	if !filepath.IsAbs(call.Name) {
		return oldstate.Result{}, errors.New("name must be an absolute path")
	}
	python := pythonIn(call.Name)
	o, err := newOrder(call, python, venvPrefix, call.Texts("pip_pkgs"))
	if err != nil {
		return oldstate.Result{}, err
	}
	o.Env = append(o.Env, "VIRTUAL_ENV="+call.Name)
	result := oldstate.Changed(value.NewMap(), "The virtualenv exists")
	_, absent := os.Stat(python)

	if absent != nil || call.Bool("clear") {
		if call.Test {
			return oldstate.WouldChange(nil, "The virtualenv would be made"), nil
		}
		if absent == nil {
			// One that is cleared because it is broken has nothing to list.
			packages, _ := o.freeze(ctx)
			result.Changes.Set("cleared_packages", value.TextList(packages)).Set("old", o.pythonVersion(ctx))
		}
		if err := o.create(ctx, absent == nil); err != nil {
			return oldstate.Result{}, err
		}
		result.Changes.Set("new", o.pythonVersion(ctx))
		result.Comment = "The virtualenv was made"
	} else if err := o.checkExisting(ctx); err != nil {
		return oldstate.Result{}, fmt.Errorf("%w; to make it anew, remove it or run once with clear: True", err)
	}
	if o.isEmpty() {
		return result, nil
	}
	if lack := o.missing(ctx); lack != nil && call.Test {
		return declare.Lacking(call, lack)
	}
	have, err := o.list(ctx)
	if err != nil {
		return result, err
	}
	o.findMoved(ctx, have)
	if call.Test {
		if names := o.forecast(ctx, have); len(names) > 0 {
			return pending(names), nil
		}
		return result, nil
	}
	return result, o.stock(ctx, have, result.Changes)
}

// stock installs the packages that are due.
func (o *order) stock(ctx context.Context, have inventory, changes *value.Map) error {
	if len(o.due(ctx, o.packages, have)) == 0 && !o.isOpen() {
		return nil
	}
	before, err := o.freeze(ctx)
	if err != nil {
		return err
	}
	_, failure := o.install(ctx, o.packages)
	after, err := o.freeze(ctx)
	// Salt has an empty text for an empty list.
	show := func(lines []string) value.Value {
		if len(lines) == 0 {
			return value.Text("")
		}
		return value.TextList(lines)
	}
	if err == nil && !slices.Equal(before, after) {
		changes.Set("packages", value.NewMap().Set("new", show(without(after, before))).Set("old", show(without(before, after))))
	}
	return cmp.Or(failure, err)
}

func (o *order) pythonVersion(ctx context.Context) value.Value {
	python := o.Tool
	python.Argv = python.Argv[:1]
	// Unlike -V, this goes to stdout in Python 2 as well. The version is only for the report.
	output, _ := python.Output(ctx, "-c", "import platform; print(platform.python_version())")
	return value.TextOrBytes(strings.TrimSpace("Python " + output))
}

func (o *order) create(ctx context.Context, clearing bool) (err error) {
	folder, creator := o.call.Name, o.Tool
	if creator.Argv, err = creatorArgv(o.call); err != nil {
		return err
	}
	if clearing {
		creator.Argv = append(creator.Argv, "--clear")
	}
	// cwd may be inside the folder that is about to be made.
	creator.Dir = ""
	_, before := os.Lstat(folder)
	if _, err = creator.Output(ctx, folder); err == nil {
		return nil
	}
	// The next run would take half a virtualenv for a whole one.
	if errors.Is(before, fs.ErrNotExist) {
		err = errors.Join(err, os.RemoveAll(folder))
	} else if made, failure := safefs.OpenFolder(folder); failure == nil && !clearing {
		_ = made.Remove(pythonIn(".")) // It may not have come that far.
		made.Close()
	}
	// venv explains on stdout that a system's package is missing.
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && len(exit.Result.Stderr.Data) == 0 {
		err = fmt.Errorf("%w: %.2000s", err, strings.ToValidUTF8(string(exit.Result.Stdout.Data), "?"))
	}
	return fmt.Errorf("cannot make the virtualenv: %w", err)
}

func creatorArgv(call *oldstate.Call) (argv []string, err error) {
	program, python := call.Text("venv_bin"), call.Text("python")
	if configured, _ := call.Scope.Pillar.Get("venv_bin"); program == "" && configured != nil && value.Truthy(configured) {
		program = value.Str(configured)
	}
	if _, err := proc.LookPath("virtualenv"); err == nil && program == "" {
		program = "virtualenv"
	}
	virtualenvOnly := flags(call, []option{
		{name: "extra_search_dir", kind: function.List, to: "--extra-search-dir"}, {name: "never_download", kind: function.Bool, to: "--never-download"},
	})
	switch {
	case program == "" || program == "venv" || strings.HasPrefix(program, "pyvenv"):
		if call.Has("extra_search_dir") {
			return nil, errors.New("extra_search_dir needs the program virtualenv: install it, or name it as venv_bin")
		}
		argv = []string{cmp.Or(python, defaultPython()), "-m", "venv"}
	case python != "":
		argv = append([]string{program, "--python=" + python}, virtualenvOnly...)
	default:
		argv = append([]string{program}, virtualenvOnly...)
	}
	return append(argv, flags(call, []option{
		{name: "system_site_packages", kind: function.Bool, to: "--system-site-packages"}, {name: "prompt", to: "--prompt"},
	})...), nil
}
