// Package pip installs and removes Python packages, and creates virtualenvs.
//
// New returns the pip of one Python, which can List and Uninstall packages. To install, fill in a Request: its Inspect
// compares it with what is installed, and Install then does the work. A Virtualenv creates and checks an environment.
// Requirements and versions are parsed here, so pip install does not have to run when nothing is missing.
package pip

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"brine/internal/secret"
	"brine/minion/internal/fetch"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/tool"
)

// Pip is the pip of one Python. It never prompts.
type Pip struct {
	tool.Tool
	// Fetch reads a requirements file that is named by a URL.
	Fetch func(ctx context.Context, url string) ([]byte, error)
	// target is the folder that has the packages, if that is not the Python's own.
	target string
}

func defaultPython() string {
	if _, err := proc.LookPath("python3"); err != nil || runtime.GOOS == "windows" {
		return "python"
	}
	return "python3"
}

func pythonIn(folder string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(folder, "Scripts", "python.exe")
	}
	return filepath.Join(folder, "bin", "python")
}

// New returns the pip at place, which is a virtualenv, a Python, a pip, or empty for the system's Python.
// base gives the Tree, User, Dir and Env to run it with.
func New(base tool.Tool, place string) *Pip {
	p := &Pip{Tool: base}
	p.Timeout, p.Argv = tool.LongTimeout, []string{place, "-m", "pip"}
	env := []string{"PIP_NO_INPUT=1", "PIP_DISABLE_PIP_VERSION_CHECK=1", "GIT_TERMINAL_PROMPT=0"}
	switch info, err := os.Stat(place); {
	case place == "":
		p.Argv[0] = defaultPython()
	case err == nil && info.IsDir():
		p.Argv[0], env = pythonIn(place), append(env, "VIRTUAL_ENV="+place)
		if beside, err := proc.LookPath(filepath.Join(place, "python")); err == nil {
			p.Argv[0] = beside
		}
	case !strings.Contains(filepath.Base(place), "python"):
		p.Argv = p.Argv[:1]
	}
	p.Env = slices.Concat(env, base.Env)
	return p
}

// Missing returns an error if the working directory, the user or the program does not exist.
func (p *Pip) Missing(ctx context.Context) error {
	if _, err := os.Stat(p.Dir); err != nil && p.Dir != "" {
		return err
	}
	return p.Tool.Missing(ctx)
}

// IsNotInstalled reports whether an error says that the Python has no pip.
func IsNotInstalled(err error) bool {
	exit, ok := errors.AsType[*proc.ExitError](err)
	return ok && strings.Contains(string(exit.Result.Stderr.Data), "No module named pip")
}

// Package is an installed package.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Inventory has the installed packages by their canonical names.
type Inventory map[string]Package

func (p *Pip) path() []string {
	if p.target == "" {
		return nil
	}
	return []string{"--path=" + p.target}
}

// List returns the installed packages.
func (p *Pip) List(ctx context.Context) (Inventory, error) {
	output, err := p.Output(ctx, append([]string{"list", "--format=json"}, p.path()...)...)
	if err != nil {
		return nil, fmt.Errorf("cannot list the Python packages: %w", err)
	}
	var list []Package
	// Some versions print a notice after the list.
	if err := json.NewDecoder(strings.NewReader(output)).Decode(&list); err != nil {
		return nil, fmt.Errorf("cannot read what pip list printed: %w", err)
	}
	all := Inventory{}
	for _, item := range list {
		all[canonical(item.Name)] = item
	}
	return all, nil
}

// Freeze returns the lines of pip freeze. Unlike List, they show the URL and commit that a package came from.
func (p *Pip) Freeze(ctx context.Context) ([]string, error) {
	output, err := p.Output(ctx, append([]string{"freeze", "--all"}, p.path()...)...)
	isBreak := func(char rune) bool { return char == '\n' || char == '\r' }
	lines := strings.FieldsFunc(secret.RedactURLs(output), isBreak)
	return slices.DeleteFunc(lines, func(line string) bool { return line[0] == '#' }), err
}

func (p *Pip) readRequirements(ctx context.Context, name string) ([]byte, error) {
	if strings.Contains(name, "://") {
		return p.Fetch(ctx, name)
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(p.Dir, name)
	}
	// Checked before it is opened, as opening a FIFO would block.
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(name) {
		return nil, fmt.Errorf("the requirements file %s is missing: give its absolute path, or cwd", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	return fetch.ReadAll(file)
}

// Installed returns the names of the installed packages that match a requirement, or one in a requirements file.
func (p *Pip) Installed(ctx context.Context, have Inventory, all []Requirement, files []string) ([]string, error) {
	for _, file := range files {
		text, err := p.readRequirements(ctx, file)
		if err != nil {
			return nil, err
		}
		listed, _ := parseRequirementsFile(string(text))
		all = slices.Concat(all, listed)
	}
	var names []string
	for _, r := range all {
		if item, found := have[r.name]; found && r.allows(item.Version) && !slices.Contains(names, item.Name) {
			names = append(names, item.Name)
		}
	}
	return names, nil
}

// Uninstall removes packages. It returns those that are gone, also with an error.
func (p *Pip) Uninstall(ctx context.Context, names []string, options General) (removed []string, err error) {
	p.Env = append(p.Env, options.variables()...)
	args := slices.Concat([]string{"uninstall", "--yes"}, options.flags(), []string{"--"}, names)
	_, failure := p.Output(ctx, args...)
	have, err := p.List(ctx)
	if err != nil {
		return nil, cmp.Or(failure, err)
	}
	for _, name := range names {
		if _, stays := have[canonical(name)]; stays {
			err = errors.Join(err, fmt.Errorf("pip left %s, which may be the system's", name))
		} else {
			removed = append(removed, name)
		}
	}
	return removed, cmp.Or(failure, err)
}
