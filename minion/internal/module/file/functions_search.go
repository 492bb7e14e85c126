package file

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"brine/minion/internal/system/safefs"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/proc"
)

const printFields = "path name size type mode mtime user group md5"

func (m functionSet) searchFunctions() module.Functions {
	return module.Functions{
		onPath(m, function.Spec{
			Name: "file.grep", Help: "Run the system's grep, and return its pid, retcode, stdout and stderr.",
			Example: "/etc/passwd nobody",
		}, runGrep),
		onPath(m, function.Spec{
			Name: "file.find", Help: "List the paths at or under a path that meet every given condition.",
			Example: "/var/log name='*.gz' mtime=+30d",
		}, runFind),
	}
}

type globArg struct {
	Path string `arg:"path,required" help:"An absolute path, which may hold wildcards."`
}

func (a globArg) subject() string { return a.Path }

type grepFuncArgs struct {
	globArg
	Pattern string   `arg:"pattern,required" help:"The pattern, in grep's own syntax."`
	Options []string `arg:"opts,rest" help:"Options for grep, one to an argument, such as -i -B2."`
}

func runGrep(ctx context.Context, r request, args *grepFuncArgs) (value.Value, error) {
	result, err := safefs.Grep{Pattern: args.Pattern, Options: args.Options, Limit: r.limit}.Run(ctx, r.Tree, r.path)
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

type findFuncArgs struct {
	globArg
	Name     function.Optional[string] `arg:"name,option" help:"A glob for the name, such as *.{log,gz}."`
	IName    function.Optional[string] `arg:"iname,option" help:"The same, without regard to case."`
	Type     function.Optional[string] `arg:"type,option" help:"Any of f (file), d (directory), l (link), p (FIFO), s (socket), b and c (devices)."`
	Size     function.Optional[string] `arg:"size,option" help:"+N for at least, -N for at most, or N; in b, k, m, g or t, as in +10m."`
	Mtime    function.Optional[string] `arg:"mtime,option" help:"+AGE for older, -AGE for newer; in w, d, h, m or s, as in -1h30m. A bare number is days."`
	MinDepth int                       `arg:"mindepth,option" min:"0" help:"The least depth; the path itself has 0."`
	MaxDepth function.Optional[int]    `arg:"maxdepth,option" min:"0" help:"The greatest depth."`
	Print    []string                  `arg:"print,option" default:"path" help:"What to return for each, from: path name size type mode mtime user group md5."`
}

func (a *findFuncArgs) find(limit int64) (safefs.Find, error) {
	find := safefs.Find{MinDepth: a.MinDepth, MaxDepth: a.MaxDepth.Or(-1), Limit: limit}
	for _, condition := range []struct {
		text  function.Optional[string]
		parse func(string) (safefs.Test, error)
	}{
		{a.Name, safefs.NameTest}, {a.IName, safefs.FoldedNameTest}, {a.Type, safefs.TypeTest}, {a.Size, safefs.SizeTest},
		{a.Mtime, func(text string) (safefs.Test, error) { return safefs.AgeTest(text, time.Now()) }},
	} {
		if condition.text.Given {
			test, err := condition.parse(condition.text.Value)
			if err != nil {
				return safefs.Find{}, err
			}
			find.Tests = append(find.Tests, test)
		}
	}
	return find, nil
}

func runFind(ctx context.Context, r request, args *findFuncArgs) (value.Value, error) {
	find, err := args.find(r.limit)
	if err != nil {
		return nil, err
	}
	known, fields := strings.Fields(printFields), strings.Fields(strings.Join(args.Print, " "))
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
