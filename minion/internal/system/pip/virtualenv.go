package pip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"brine/minion/internal/proc"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/tool"
)

// Virtualenv describes a Python environment.
type Virtualenv struct {
	Folder string
	// Creator is the program that creates it. The default is virtualenv, or Python's venv if that is not installed.
	Creator string
	// Python is the Python to create it for, or empty for the creator's default.
	Python string
	// SystemSitePackages is nil if an existing environment may have either setting.
	SystemSitePackages *bool
	Prompt             string
	// Only the virtualenv program takes these two.
	SearchDirs    []string
	NeverDownload bool
}

// Pip returns the environment's pip. The environment need not exist yet. base is as for New.
func (v Virtualenv) Pip(base tool.Tool) *Pip {
	p := New(base, pythonIn(v.Folder))
	p.Env = append(p.Env, "VIRTUAL_ENV="+v.Folder)
	return p
}

// Exists reports whether the folder has a Python.
func (v Virtualenv) Exists() bool {
	_, err := os.Stat(pythonIn(v.Folder))
	return err == nil
}

// Version returns text such as "Python 3.12.1". It is only for reports, so a failure just leaves out the number.
func (v Virtualenv) Version(ctx context.Context, python tool.Tool) string {
	python.Argv = []string{pythonIn(v.Folder)}
	// Unlike -V, this goes to stdout in Python 2 as well.
	output, _ := python.Output(ctx, "-c", "import platform; print(platform.python_version())")
	return strings.TrimSpace("Python " + output)
}

// Create makes the environment, with the user and variables of creator. With clearing, it replaces an existing one.
func (v Virtualenv) Create(ctx context.Context, creator tool.Tool, clearing bool) (err error) {
	if creator.Argv, err = v.creatorArgv(); err != nil {
		return err
	}
	if clearing {
		creator.Argv = append(creator.Argv, "--clear")
	}
	// The working directory may be inside the folder that is about to be made.
	creator.Dir = ""
	_, before := os.Lstat(v.Folder)
	if _, err = creator.Output(ctx, v.Folder); err == nil {
		return nil
	}
	// Clean up, or the next run would mistake the half-made environment for a complete one.
	if errors.Is(before, fs.ErrNotExist) {
		err = errors.Join(err, os.RemoveAll(v.Folder))
	} else if made, failure := safefs.OpenFolder(v.Folder); failure == nil && !clearing {
		_ = made.Remove(pythonIn(".")) // It may not have come that far.
		made.Close()
	}
	// venv explains on stdout that a system's package is missing.
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && len(exit.Result.Stderr.Data) == 0 {
		err = fmt.Errorf("%w: %.2000s", err, strings.ToValidUTF8(string(exit.Result.Stdout.Data), "?"))
	}
	return fmt.Errorf("cannot make the virtualenv: %w", err)
}

func (v Virtualenv) creatorArgv() (argv []string, err error) {
	program := v.Creator
	if _, err := proc.LookPath("virtualenv"); err == nil && program == "" {
		program = "virtualenv"
	}
	switch {
	case program != "" && program != "venv" && !strings.HasPrefix(program, "pyvenv"):
		argv = slices.Concat([]string{program}, valued("--python", v.Python),
			repeated("--extra-search-dir", v.SearchDirs), flag("--never-download", v.NeverDownload))
	case len(v.SearchDirs) > 0:
		return nil, errors.New("extra_search_dir needs the program virtualenv: install it, or name it as venv_bin")
	default:
		argv = []string{cmp.Or(v.Python, defaultPython()), "-m", "venv"}
	}
	shared := v.SystemSitePackages != nil && *v.SystemSitePackages
	return slices.Concat(argv, flag("--system-site-packages", shared), valued("--prompt", v.Prompt)), nil
}
