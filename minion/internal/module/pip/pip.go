package pip

import (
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
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/tool"
)

// pip is the pip of one Python. It never prompts.
type pip struct {
	tool.Tool
	call *oldstate.Call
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

// newPip takes a virtualenv, a Python, a pip, or nothing.
func newPip(call *oldstate.Call, place string) (*pip, error) {
	p := &pip{call: call, Tool: tool.Tool{
		Tree: call.Tree, Timeout: tool.LongTimeout, Argv: []string{place, "-m", "pip"}, User: call.Text("user"), Dir: call.Text("cwd"),
		Env: []string{"PIP_NO_INPUT=1", "PIP_DISABLE_PIP_VERSION_CHECK=1", "GIT_TERMINAL_PROMPT=0"},
	}}
	switch info, err := os.Stat(place); {
	case p.Dir != "" && !filepath.IsAbs(p.Dir):
		return nil, errors.New("cwd must be an absolute path")
	case place == "":
		p.Argv[0] = defaultPython()
	case err == nil && info.IsDir():
		p.Argv[0], p.Env = pythonIn(place), append(p.Env, "VIRTUAL_ENV="+place)
		if beside, err := proc.LookPath(filepath.Join(place, "python")); err == nil {
			p.Argv[0] = beside
		}
	case !strings.Contains(filepath.Base(place), "python"):
		p.Argv = p.Argv[:1]
	}
	for name, content := range call.Map("env_vars").All() {
		if !value.IsScalar(content) || value.Str(name) == "" || strings.Contains(value.Str(name), "=") {
			return nil, errors.New("env_vars must be a map such as {NAME: value}")
		}
		p.Env = append(p.Env, value.Str(name)+"="+value.Str(content))
	}
	return p, nil
}

// missing says what keeps pip from running, if anything does that a state could provide.
func (p *pip) missing(ctx context.Context) error {
	if _, err := os.Stat(p.Dir); err != nil && p.Dir != "" {
		return err
	}
	return p.Missing(ctx)
}

func lacksPip(err error) bool {
	exit, ok := errors.AsType[*proc.ExitError](err)
	return ok && strings.Contains(string(exit.Result.Stderr.Data), "No module named pip")
}

// distribution is an installed package.
type distribution struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// inventory has the installed packages by their canonical names.
type inventory map[string]distribution

func (p *pip) path() []string {
	if p.target == "" {
		return nil
	}
	return []string{"--path=" + p.target}
}

func (p *pip) list(ctx context.Context) (inventory, error) {
	output, err := p.Output(ctx, append([]string{"list", "--format=json"}, p.path()...)...)
	if err != nil {
		return nil, fmt.Errorf("cannot list the Python packages: %w", err)
	}
	var list []distribution
	// Some versions print a notice after the list.
	if err := json.NewDecoder(strings.NewReader(output)).Decode(&list); err != nil {
		return nil, fmt.Errorf("cannot read what pip list printed: %w", err)
	}
	all := inventory{}
	for _, item := range list {
		all[canonical(item.Name)] = item
	}
	return all, nil
}

// freeze tells the commit that a package came from, as list does not.
func (p *pip) freeze(ctx context.Context) ([]string, error) {
	output, err := p.Output(ctx, append([]string{"freeze", "--all"}, p.path()...)...)
	lines := strings.FieldsFunc(secret.RedactURLs(output), func(char rune) bool { return char == '\n' || char == '\r' })
	return slices.DeleteFunc(lines, func(line string) bool { return line[0] == '#' }), err
}

// hasNewer asks the index. If that does not answer, there may be a newer version.
func (p *pip) hasNewer(ctx context.Context, r requirement, installed string, chosen []option) bool {
	chosen = slices.DeleteFunc(slices.Clone(chosen), func(o option) bool { return !o.finds })
	output, err := p.Output(ctx, slices.Concat([]string{"index", "versions", "--no-cache-dir"}, flags(p.call, chosen), []string{"--", r.name})...)
	_, offered, found := strings.Cut(output, "Available versions:")
	if err != nil || !found {
		return true
	}
	offered, _, _ = strings.Cut(offered, "\n")
	return slices.ContainsFunc(strings.Fields(strings.ReplaceAll(offered, ",", " ")), func(version string) bool {
		have, _ := parseVersion(installed)
		other, _ := parseVersion(version)
		return r.allows(version) && other.compare(have) > 0
	})
}
