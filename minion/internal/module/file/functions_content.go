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
	"brine/minion/internal/registry"
)

func (m functionSet) contentFunctions() []registry.Function {
	pattern := required("pattern", "A regular expression, as in Python.")
	flags := function.Param{
		Name: "flags", Type: function.List, Default: value.NewList(value.Text("MULTILINE")),
		Help: "Any of IGNORECASE, MULTILINE, DOTALL and VERBOSE, or the sum of Python's numbers for them.",
	}
	bufsize := function.Param{Name: "bufsize", Help: "Has no effect."}
	ifMissing := flag("ignore_if_missing", "Return False for a missing file, instead of failing.")
	return []registry.Function{
		m.define("file.read", "Return the content of a file, of at most max_output_size.", runRead,
			pathParam(), flag("binary", "Return bytes, even if the content is UTF-8.")),
		m.withLines("file.write", "Make lines the whole content of a file, which is created if it is missing.", "Wrote",
			func(ctx context.Context, r request, lines []string) error { return safefs.Write(ctx, r.path, lines) }),
		m.withLines("file.append", "Add lines to the end of an existing file.", "Wrote",
			func(ctx context.Context, r request, lines []string) error { return safefs.Append(ctx, r.path, lines) }),
		m.withLines("file.prepend", "Add lines to the start of a file, which is created if it is missing.", "Prepended",
			func(ctx context.Context, r request, lines []string) error {
				return safefs.Prepend(ctx, r.path, lines, r.limit)
			}),
		m.define("file.contains", "Say whether a file holds a text. A missing file does not.", runContains,
			pathParam(), required("text", "The text; white space at its ends does not count.")),
		m.define("file.contains_regex", "Say whether a regular expression matches a line of a file. A missing file has none.", runContainsRegex,
			pathParam(), required("regex", "A regular expression, as in Python.")),
		m.define("file.search", "Say whether a regular expression matches anywhere in a file.", runSearch,
			pathParam(), pattern, flags, bufsize, ifMissing, flag("multiline", "Add MULTILINE to the flags.")),
		m.define("file.replace", "Replace the matches of a regular expression in a file, and return the diff.", replaceInFile,
			pathParam(), pattern, required("repl", `The replacement, in which \1 and \g<name> stand for groups.`),
			function.Param{Name: "count", Type: function.Int, Help: "The most matches to replace; by default all."},
			flags, bufsize,
			flag("append_if_not_found", "If nothing matches, add the replacement as the last line, unless the file has it."),
			flag("prepend_if_not_found", "If nothing matches, add the replacement as the first line, unless the file has it."),
			function.Param{Name: "not_found_content", Help: "The line to add in place of the replacement."},
			function.Param{Name: "backup", Default: value.Text(".bak"), Help: "The suffix for a copy of the old content, or False for no copy."},
			flag("dry_run", "Report the change, but do not make it."),
			flag("search_only", "Only say whether the pattern matches."),
			function.Param{Name: "show_changes", Type: function.Bool, Default: value.Bool(true), Help: "If false, return whether anything changed, not the diff."},
			ifMissing, flag("preserve_inode", "Has no effect, as the file is replaced atomically."),
			flag("backslash_literal", "Take backslashes in the replacement as they stand.")),
	}
}

func (m functionSet) withLines(name, help, verb string, change func(context.Context, request, []string) error) registry.Function {
	spec := function.Spec{
		Name: name, Help: help, Params: []function.Param{pathParam()},
		Rest:    &function.Param{Name: "args", Help: "The lines, without their endings."},
		Options: []function.Param{{Name: "args", Type: function.Any, Help: "More lines: one, or a list."}},
	}
	return m.onPath("path", spec, func(ctx context.Context, r request) (value.Value, error) {
		more := []value.Value{}
		if list, ok := r.Value("args").(*value.List); ok {
			more = list.Items
		} else if r.Has("args") {
			more = append(more, r.Value("args"))
		}
		if slices.ContainsFunc(more, func(line value.Value) bool { return !value.IsScalar(line) }) {
			return nil, errors.New("each line in args must be text: put quotes around it, or give it by position")
		}
		lines := append(r.restTexts(), texts(more)...)
		return value.TextOrBytes(fmt.Sprintf(`%s %d lines to "%s"`, verb, len(lines), r.path)), change(ctx, r, lines)
	})
}

func runRead(ctx context.Context, r request) (value.Value, error) {
	content, err := safefs.Read(ctx, r.path, r.limit)
	if r.Bool("binary") {
		return value.Bytes(content), err
	}
	return value.TextOrBytes(content), err
}

func runContains(ctx context.Context, r request) (value.Value, error) {
	found, err := safefs.Contains(ctx, r.path, strings.TrimSpace(r.Text("text")))
	if safefs.IsMissing(err) {
		return value.Bool(false), nil
	}
	return value.Bool(found), err
}

func runContainsRegex(ctx context.Context, r request) (value.Value, error) {
	pattern, err := pyregexp.Compile(r.Text("regex"), 0)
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

func (r request) search() (safefs.Search, error) {
	flags, err := pyregexp.ParseFlags(r.Texts("flags"))
	return safefs.Search{Pattern: r.Text("pattern"), Flags: flags, Limit: r.limit}, err
}

func (r request) ignoresMissing() bool {
	_, err := os.Stat(r.path)
	return r.Bool("ignore_if_missing") && safefs.IsMissing(err)
}

func runSearch(ctx context.Context, r request) (value.Value, error) {
	search, err := r.search()
	if err != nil || r.ignoresMissing() {
		return value.Bool(false), err
	}
	if r.Bool("multiline") {
		search.Flags |= pyregexp.Multiline
	}
	found, err := search.In(ctx, r.path)
	return value.Bool(found), err
}

func replaceInFile(ctx context.Context, r request) (value.Value, error) {
	search, err := r.search()
	if err != nil || r.ignoresMissing() {
		return value.Bool(false), err
	}
	edit := safefs.Replace{
		Search: search, With: r.Text("repl"), Literal: r.Bool("backslash_literal"), Count: int(r.Int("count")),
		NotFoundContent: r.Text("not_found_content"), Backup: r.Text("backup"), DryRun: r.Bool("dry_run"),
	}
	switch strings.ToLower(edit.Backup) {
	case "false", "none", "no":
		edit.Backup = ""
	case "true", "yes":
		edit.Backup = ".bak"
	}
	atEnd, atStart, only := r.Bool("append_if_not_found"), r.Bool("prepend_if_not_found"), r.Bool("search_only")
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
	if err != nil || !r.Bool("show_changes") {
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
