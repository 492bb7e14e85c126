package pip

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/minion/internal/system/tool"
)

// Install installs what is missing. It returns the packages that changed, also if pip failed on the way.
func (q *Request) Install(ctx context.Context) (changed []Package, err error) {
	due := q.due()
	// A package from a URL can change and keep its version.
	byOrigin := q.hasIndirect() || slices.ContainsFunc(due, func(r Requirement) bool { return r.direct })
	var origins []string
	if byOrigin {
		if origins, err = q.Freeze(ctx); err != nil {
			return nil, err
		}
	}
	output, failure := q.install(ctx, due)
	after, err := q.List(ctx)
	if err != nil {
		return nil, cmp.Or(failure, err)
	}

	touched := map[string]bool{}
	if _, list, found := strings.Cut(output, "Successfully installed "); found && q.reinstalls() {
		for _, word := range strings.Fields(list) {
			touched[canonical(word[:max(strings.LastIndexByte(word, '-'), 0)])] = true
		}
	}
	if byOrigin {
		var now []string
		now, err = q.Freeze(ctx)
		for _, line := range without(now, origins) {
			r, _ := ParseRequirement(strings.TrimPrefix(line, "-e "))
			touched[r.name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if after[name] != q.have[name] || touched[name] {
			changed = append(changed, after[name])
		}
	}
	return changed, cmp.Or(failure, err)
}

// InstallAll gives every package to pip, whether or not it is installed.
// It returns the lines of pip freeze that appeared and disappeared, also if pip failed on the way.
func (q *Request) InstallAll(ctx context.Context) (added, removed []string, err error) {
	before, err := q.Freeze(ctx)
	if err != nil {
		return nil, nil, err
	}
	_, failure := q.install(ctx, q.Packages)
	after, err := q.Freeze(ctx)
	if err != nil {
		return nil, nil, cmp.Or(failure, err)
	}
	return without(after, before), without(before, after), failure
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func (q *Request) installArgs() []string {
	return slices.Concat([]string{"install"}, q.General.flags(), q.Index.flags(), q.Reuse.flags(), q.Build.flags(),
		repeated("--editable", q.Editable), q.ExtraArgs)
}

// install runs pip install, and returns what it printed.
func (q *Request) install(ctx context.Context, packages []Requirement) (string, error) {
	var loans tool.Loans
	defer loans.Close()
	args := q.installArgs()
	for _, file := range q.Files {
		if strings.HasPrefix(file, "salt://") {
			text, err := q.readRequirements(ctx, file)
			if err == nil {
				file, err = loans.Lend(ctx, q.Tree, q.User, text)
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
	output, err := q.Output(ctx, args...)
	if err == nil {
		err = q.replaceMoved(ctx)
	}
	if err != nil {
		return "", fmt.Errorf("pip could not install: %w", err)
	}
	return output, nil
}
