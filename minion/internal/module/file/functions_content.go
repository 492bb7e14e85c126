package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"brine/minion/internal/system/safefs"

	"brine/internal/function"
	"brine/internal/language/pyregexp"
	"brine/internal/value"
	"brine/minion/internal/module"
)

func (m functionSet) contentFunctions() module.Functions {
	return module.Functions{
		onPath(m, function.Spec{
			Name: "file.read", Help: "Return the content of a file, of at most max_output_size.",
			Example: "/etc/hostname",
		}, runRead),
		onPath(m, function.Spec{
			Name: "file.write", Help: "Make lines the whole content of a file, which is created if it is missing.",
			Example: "/etc/motd 'First line' 'Second line'",
		}, runWrite),
		onPath(m, function.Spec{
			Name: "file.append", Help: "Add lines to the end of an existing file.",
			Example: "/etc/motd 'Last line'",
		}, runAppend),
		onPath(m, function.Spec{
			Name: "file.prepend", Help: "Add lines to the start of a file, which is created if it is missing.",
			Example: "/etc/motd 'First line'",
		}, runPrepend),
		onPath(m, function.Spec{
			Name: "file.contains", Help: "Say whether a file holds a text. A missing file does not.",
			Example: "/etc/hosts db1",
		}, runContains),
		onPath(m, function.Spec{
			Name: "file.contains_regex", Help: "Say whether a regular expression matches a line of a file. A missing file has none.",
			Example: "/etc/hosts '^10[.]'",
		}, runContainsRegex),
		onPath(m, function.Spec{
			Name: "file.search", Help: "Say whether a regular expression matches anywhere in a file.",
			Example: "/etc/ssh/sshd_config '^Port 22$'",
		}, runSearch),
		onPath(m, function.Spec{
			Name: "file.replace", Help: "Replace the matches of a regular expression in a file, and return the diff.",
			Example: "/etc/ssh/sshd_config '^Port .*' 'Port 2222'",
		}, replaceInFile),
	}
}

type linesFuncArgs struct {
	pathArg
	Lines []string           `arg:"args,rest" help:"The lines, without their endings."`
	More  function.OneOrMore `arg:"args,option" help:"More lines: one, or a list."`
}

func (a *linesFuncArgs) Check() error {
	if slices.ContainsFunc(a.More, func(line value.Value) bool { return !value.IsScalar(line) }) {
		return errors.New("each line in args must be text: put quotes around it, or give it by position")
	}
	a.Lines = append(a.Lines, a.More.Texts()...)
	return nil
}

func (a *linesFuncArgs) report(verb, path string) value.Value {
	return value.TextOrBytes(fmt.Sprintf(`%s %d lines to "%s"`, verb, len(a.Lines), path))
}

func runWrite(ctx context.Context, r request, args *linesFuncArgs) (value.Value, error) {
	return args.report("Wrote", r.path), safefs.Write(ctx, r.path, args.Lines)
}

func runAppend(ctx context.Context, r request, args *linesFuncArgs) (value.Value, error) {
	return args.report("Wrote", r.path), safefs.Append(ctx, r.path, args.Lines)
}

func runPrepend(ctx context.Context, r request, args *linesFuncArgs) (value.Value, error) {
	return args.report("Prepended", r.path), safefs.Prepend(ctx, r.path, args.Lines, r.limit)
}

type readFuncArgs struct {
	pathArg
	Binary bool `arg:"binary" help:"Return bytes, even if the content is UTF-8."`
}

func runRead(ctx context.Context, r request, args *readFuncArgs) (value.Value, error) {
	content, err := safefs.Read(ctx, r.path, r.limit)
	if args.Binary {
		return value.Bytes(content), err
	}
	return value.TextOrBytes(content), err
}

type containsFuncArgs struct {
	pathArg
	Text string `arg:"text,required" help:"The text; white space at its ends does not count."`
}

func runContains(ctx context.Context, r request, args *containsFuncArgs) (value.Value, error) {
	found, err := safefs.Contains(ctx, r.path, strings.TrimSpace(args.Text))
	if safefs.IsMissing(err) {
		return value.Bool(false), nil
	}
	return value.Bool(found), err
}

type containsRegexFuncArgs struct {
	pathArg
	Regex string `arg:"regex,required" help:"A regular expression, as in Python."`
}

func runContainsRegex(ctx context.Context, r request, args *containsRegexFuncArgs) (value.Value, error) {
	pattern, err := pyregexp.Compile(args.Regex, 0)
	if err != nil {
		return nil, err
	}
	text, err := safefs.Read(ctx, r.path, r.limit)
	if safefs.IsMissing(err) {
		return value.Bool(false), nil
	}
	for line := range strings.Lines(text) {
		if found, err := pattern.Search(line); found || err != nil {
			return value.Bool(found), err
		}
	}
	return value.Bool(false), err
}

type patternArg struct {
	Pattern string `arg:"pattern,required" help:"A regular expression, as in Python."`
}

type flagsArgs struct {
	Flags   []string `arg:"flags" default:"MULTILINE" help:"Any of IGNORECASE, MULTILINE, DOTALL and VERBOSE, or the sum of Python's numbers for them."`
	Bufsize string   `arg:"bufsize" help:"Has no effect."`
}

func (a flagsArgs) search(pattern string, limit int64) (safefs.Search, error) {
	flags, err := pyregexp.ParseFlags(a.Flags)
	return safefs.Search{Pattern: pattern, Flags: flags, Limit: limit}, err
}

type ifMissingArg struct {
	IgnoreIfMissing bool `arg:"ignore_if_missing" help:"Return False for a missing file, instead of failing."`
}

func (a ifMissingArg) ignores(path string) bool {
	_, err := os.Stat(path)
	return a.IgnoreIfMissing && safefs.IsMissing(err)
}

type searchFuncArgs struct {
	pathArg
	patternArg
	flagsArgs
	ifMissingArg
	Multiline bool `arg:"multiline" help:"Add MULTILINE to the flags."`
}

func runSearch(ctx context.Context, r request, args *searchFuncArgs) (value.Value, error) {
	search, err := args.search(args.Pattern, r.limit)
	if err != nil || args.ignores(r.path) {
		return value.Bool(false), err
	}
	if args.Multiline {
		search.Flags |= pyregexp.Multiline
	}
	found, err := search.In(ctx, r.path)
	return value.Bool(found), err
}

type replaceFuncArgs struct {
	pathArg
	patternArg
	Repl  string `arg:"repl,required" help:"The replacement, in which \\1 and \\g<name> stand for groups."`
	Count int    `arg:"count" help:"The most matches to replace; by default all."`
	flagsArgs
	AppendIfNotFound  bool   `arg:"append_if_not_found" help:"If nothing matches, add the replacement as the last line, unless the file has it."`
	PrependIfNotFound bool   `arg:"prepend_if_not_found" help:"If nothing matches, add the replacement as the first line, unless the file has it."`
	NotFoundContent   string `arg:"not_found_content" help:"The line to add in place of the replacement."`
	Backup            string `arg:"backup" default:".bak" help:"The suffix for a copy of the old content, or False for no copy."`
	DryRun            bool   `arg:"dry_run" help:"Report the change, but do not make it."`
	SearchOnly        bool   `arg:"search_only" help:"Only say whether the pattern matches."`
	ShowChanges       bool   `arg:"show_changes" default:"true" help:"If false, return whether anything changed, not the diff."`
	ifMissingArg
	PreserveInode    bool `arg:"preserve_inode" help:"Has no effect, as the file is replaced atomically."`
	BackslashLiteral bool `arg:"backslash_literal" help:"Take backslashes in the replacement as they stand."`
}

func replaceInFile(ctx context.Context, r request, args *replaceFuncArgs) (value.Value, error) {
	search, err := args.search(args.Pattern, r.limit)
	if err != nil || args.ignores(r.path) {
		return value.Bool(false), err
	}
	edit := safefs.Replace{
		Search: search, With: args.Repl, Literal: args.BackslashLiteral, Count: args.Count,
		NotFoundContent: args.NotFoundContent, Backup: args.Backup, DryRun: args.DryRun,
	}
	switch strings.ToLower(edit.Backup) {
	case "false", "none", "no":
		edit.Backup = ""
	case "true", "yes":
		edit.Backup = ".bak"
	}
	atEnd, atStart, only := args.AppendIfNotFound, args.PrependIfNotFound, args.SearchOnly
	switch {
	case atEnd && atStart || only && (atEnd || atStart):
		return nil, errors.New("give only one of append_if_not_found, prepend_if_not_found and search_only")
	case only:
		found, err := search.In(ctx, r.path)
		return value.Bool(found), err
	case atEnd:
		edit.IfNotFound = safefs.AddAtEnd
	case atStart:
		edit.IfNotFound = safefs.AddAtStart
	}
	change, err := edit.Apply(ctx, r.path)
	if err != nil || !args.ShowChanges {
		return value.Bool(change.Before != change.After), err
	}
	// The file has changed by now, so a long diff is cut, not refused.
	unified := change.Diff()
	if int64(len(unified)) > r.limit {
		end := strings.LastIndexByte(unified[:r.limit], '\n') + 1
		unified, r.Truncated = unified[:end], int64(len(unified)-end)
	}
	return value.TextOrBytes(unified), nil
}
