package pip

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/secret"
	"brine/minion/internal/fetch"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/tool"
)

// order is what a state asks pip to install.
type order struct {
	*pip
	options  []option
	packages []requirement
	extra    []string
	// upgrade and reinstall say that being installed is not enough.
	upgrade, reinstall bool
	// moved has the texts of the requirements whose packages were installed from elsewhere.
	moved []string
}

func newOrder(call *oldstate.Call, place, prefix string, packages []string) (o *order, err error) {
	o = &order{
		options: options(prefix), upgrade: call.Bool(prefix + "upgrade"),
		reinstall: call.Bool("force_reinstall") || call.Bool(prefix+"ignore_installed"),
	}
	if o.pip, err = newPip(call, place); err != nil {
		return nil, err
	}
	o.target, o.Env = call.Text("target"), append(o.Env, variables(call, o.options)...)
	for _, text := range packages {
		r, err := parseRequirement(text)
		if err != nil {
			return nil, err
		}
		o.packages = append(o.packages, r)
	}
	o.extra, err = extraArgs(call)
	return o, err
}

// isOpen reports whether the order has more than its packages, so only pip knows what it comes to.
func (o *order) isOpen() bool {
	return len(o.call.List("requirements"))+len(o.call.List("editable")) > 0
}

func (o *order) isEmpty() bool { return len(o.packages) == 0 && !o.isOpen() }

// due returns the requirements that are not met. A real run leaves it to pip to find upgrades.
func (o *order) due(ctx context.Context, wanted []requirement, have inventory) []requirement {
	return slices.DeleteFunc(slices.Clone(wanted), func(r requirement) bool {
		installed, found := have[r.name]
		switch {
		case !found || o.reinstall || !r.allows(installed.Version) || slices.Contains(o.moved, r.text):
			return false
		case o.upgrade:
			return o.call.Test && !r.direct && !o.hasNewer(ctx, r, installed.Version, o.options)
		}
		return true
	})
}

// forecast names what a real run would or might install.
func (o *order) forecast(ctx context.Context, have inventory) (names []string) {
	for _, r := range o.due(ctx, o.packages, have) {
		names = append(names, r.text)
	}
	for _, file := range o.call.Texts("requirements") {
		// A file that cannot be read may come from an earlier state.
		text, err := o.readRequirements(ctx, file)
		if listed, plain := parseRequirementsFile(string(text)); err != nil || !plain || len(o.due(ctx, listed, have)) > 0 {
			names = append(names, "what "+file+" lists")
		}
	}
	return append(names, o.call.Texts("editable")...)
}

func pending(names []string) oldstate.Result {
	return oldstate.WouldChange(nil, "pip would install "+secret.RedactURLs(strings.Join(names, ", ")))
}

func (p *pip) readRequirements(ctx context.Context, name string) ([]byte, error) {
	if strings.Contains(name, "://") {
		return p.call.Sources.ReadSource(ctx, p.call.File.Env, name)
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

// install returns what pip printed.
func (o *order) install(ctx context.Context, packages []requirement) (string, error) {
	var loans tool.Loans
	defer loans.Close()
	args := slices.Concat([]string{"install"}, flags(o.call, o.options), o.extra)
	for _, file := range o.call.Texts("requirements") {
		if strings.HasPrefix(file, "salt://") {
			text, err := o.readRequirements(ctx, file)
			if err == nil {
				file, err = loans.Lend(ctx, o.call.Tree, o.User, text)
			}
			if err != nil {
				return "", err
			}
		}
		args = append(args, "--requirement="+file)
	}
	args = append(args, "--")
	for _, r := range packages {
		args = append(args, r.text)
	}
	output, err := o.Output(ctx, args...)
	if err == nil {
		err = o.replaceMoved(ctx)
	}
	if err != nil {
		return "", fmt.Errorf("pip could not install: %w", err)
	}
	return output, nil
}
