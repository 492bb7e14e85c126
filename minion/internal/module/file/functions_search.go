package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"brine/minion/internal/system/safefs"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
)

const printFields = "path name size type mode mtime user group md5"

func (m functionSet) searchFunctions() []registry.Function {
	glob := required("path", "An absolute path, which may hold wildcards.")
	return []registry.Function{
		m.onPath("path", function.Spec{
			Name: "file.grep", Help: "Run the system's grep, and return its pid, retcode, stdout and stderr.",
			Params: []function.Param{glob, required("pattern", "The pattern, in grep's own syntax.")},
			Rest:   &function.Param{Name: "opts", Help: "Options for grep, one to an argument, such as -i -B2."},
		}, runGrep),
		m.onPath("path", function.Spec{
			Name: "file.find", Help: "List the paths at or under a path that meet every given condition.",
			Params: []function.Param{glob},
			Options: []function.Param{
				{Name: "name", Help: "A glob for the name, such as *.{log,gz}."},
				{Name: "iname", Help: "The same, without regard to case."},
				{Name: "type", Help: "Any of f (file), d (directory), l (link), p (FIFO), s (socket), b and c (devices)."},
				{Name: "size", Help: "+N for at least, -N for at most, or N; in b, k, m, g or t, as in +10m."},
				{Name: "mtime", Help: "+AGE for older, -AGE for newer; in w, d, h, m or s, as in -1h30m. A bare number is days."},
				{Name: "mindepth", Type: function.Int, Help: "The least depth; the path itself has 0."},
				{Name: "maxdepth", Type: function.Int, Help: "The greatest depth."},
				{Name: "print", Type: function.List, Default: value.NewList(value.Text("path")), Help: "What to return for each, from: " + printFields + "."},
			},
		}, runFind),
	}
}

func runGrep(ctx context.Context, r request) (value.Value, error) {
	result, err := safefs.Grep{Pattern: r.Text("pattern"), Options: r.restTexts(), Limit: r.limit}.Run(ctx, r.Tree, r.path)
	if err != nil {
		return nil, err
	}
	r.Retcode, r.Truncated = result.ExitCode, result.Stdout.Cut+result.Stderr.Cut
	text := func(output proc.Output) value.Value {
		return value.TextOrBytes(strings.TrimRight(proc.Decode(output.Data), "\r\n"))
	}
	return value.NewMap().Set("pid", value.Int(result.PID)).Set("retcode", value.Int(result.ExitCode)).
		Set("stdout", text(result.Stdout)).Set("stderr", text(result.Stderr)), nil
}

func (r request) find() (safefs.Find, error) {
	find := safefs.Find{MinDepth: int(r.Int("mindepth")), MaxDepth: int(r.Int("maxdepth")), Limit: r.limit}
	if find.MinDepth < 0 || find.MaxDepth < 0 {
		return safefs.Find{}, errors.New("a depth cannot be negative")
	}
	if !r.Has("maxdepth") {
		find.MaxDepth = -1
	}
	for name, parse := range map[string]func(string) (safefs.Test, error){
		"name": safefs.NameTest, "iname": safefs.FoldedNameTest, "type": safefs.TypeTest, "size": safefs.SizeTest,
		"mtime": func(text string) (safefs.Test, error) { return safefs.AgeTest(text, time.Now()) },
	} {
		if r.Has(name) {
			test, err := parse(r.Text(name))
			if err != nil {
				return safefs.Find{}, err
			}
			find.Tests = append(find.Tests, test)
		}
	}
	return find, nil
}

func runFind(ctx context.Context, r request) (value.Value, error) {
	find, err := r.find()
	if err != nil {
		return nil, err
	}
	known, fields := strings.Fields(printFields), strings.Fields(strings.Join(r.Texts("print"), " "))
	if len(fields) == 0 || len(fields) > len(known) || slices.ContainsFunc(fields, func(field string) bool { return !slices.Contains(known, field) }) {
		return nil, fmt.Errorf("print takes one or more of: %s", printFields)
	}
	all, err := find.Under(ctx, r.path)
	if err != nil {
		return nil, err
	}
	rows := value.NewList()
	for _, found := range all {
		row := make([]value.Value, len(fields))
		for i, field := range fields {
			if row[i], err = r.printField(ctx, found, field); err != nil {
				return nil, err
			}
		}
		if len(row) == 1 {
			rows.Items = append(rows.Items, row[0])
		} else {
			rows.Items = append(rows.Items, value.NewList(row...))
		}
	}
	return rows, nil
}

func (r request) printField(ctx context.Context, found safefs.Found, field string) (value.Value, error) {
	switch field {
	case "name":
		return value.TextOrBytes(found.Info.Name()), nil
	case "size":
		return value.Int(found.Info.Size()), nil
	case "type":
		return value.Text(safefs.KindOf(found.Info.Mode()).Letter), nil
	case "mode":
		return value.Int(found.Info.Mode().Perm()), nil
	case "mtime":
		return value.Int(found.Info.ModTime().Unix()), nil
	case "user":
		owner, err := safefs.Stat(found.Path, false)
		return numberOrText(r.users.UserName(ctx, owner.UID)), err
	case "group":
		owner, err := safefs.Stat(found.Path, false)
		return numberOrText(r.users.GroupName(ctx, owner.GID)), err
	case "md5":
		if !found.Info.Mode().IsRegular() {
			return value.Text(""), nil
		}
		digest, err := safefs.Hash(ctx, found.Path, "md5")
		return value.Text(digest), err
	default:
		return value.TextOrBytes(found.Path), nil
	}
}
