package safefs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"brine/internal/language/pyregexp"
)

// Search is a regular expression to look for in a file.
type Search struct {
	Pattern string
	Flags   pyregexp.Flags
	// Limit bounds the file, in bytes.
	Limit int64
}

// hidesCR reports whether content is matched as if its lines ended in LF, so
// that $ matches and .* takes no CR. A pattern that names CR sees it.
func (s Search) hidesCR(content string) bool {
	lines := strings.Count(content, "\n")
	return lines > 0 && strings.Count(content, "\r\n") == lines &&
		!strings.Contains(s.Pattern, `\r`) && !strings.Contains(s.Pattern, "\r")
}

// In reports whether the pattern matches anywhere in a file.
func (s Search) In(ctx context.Context, path string) (bool, error) {
	pattern, err := pyregexp.Compile(s.Pattern, s.Flags)
	if err != nil {
		return false, err
	}
	content, err := Read(ctx, path, s.Limit)
	if err != nil {
		return false, err
	}
	if s.hidesCR(content) {
		content = strings.ReplaceAll(content, "\r\n", "\n")
	}
	return pattern.Search(content)
}

// Fallback says where text is added when the pattern matches nothing.
type Fallback int

// The places for that text.
const (
	AddNothing Fallback = iota
	AddAtEnd
	AddAtStart
)

// Replace describes an edit by regular expression.
type Replace struct {
	Search
	// With is the replacement, in Python's syntax unless Literal is set.
	With    string
	Literal bool
	// Count is the most matches to replace; 0 means all.
	Count int
	// IfNotFound adds NotFoundContent, or else With, unless the file has that line.
	IfNotFound      Fallback
	NotFoundContent string
	// Backup, unless empty, is the suffix for a copy of the old content.
	Backup string
	DryRun bool

	// Compile fills in the rest.
	pattern  *pyregexp.Pattern
	template pyregexp.Template
}

// Change is the content of a file before and after an edit.
type Change struct {
	Before, After string
}

// Diff returns the change as a unified diff, which is empty if there is none.
func (c Change) Diff() string {
	_, unified, _ := strings.Cut(string(diff.Diff("", []byte(c.Before), "", []byte(c.After))), "\n")
	return unified
}

// Apply edits a file. If nothing changes, nothing is written.
func (r Replace) Apply(ctx context.Context, path string) (Change, error) {
	if r.Count < 0 {
		return Change{}, errors.New("count cannot be negative: use 0 for every match")
	}
	if strings.ContainsAny(r.Backup, separators()) {
		return Change{}, errors.New("backup is a suffix for the file's name, such as .bak, and cannot hold a directory")
	}
	unlock, err := lock(ctx, path)
	if err != nil {
		return Change{}, err
	}
	defer unlock()
	before, err := Read(ctx, path, r.Limit)
	if err != nil {
		return Change{}, err
	}
	if strings.ContainsRune(before, 0) {
		return Change{}, fmt.Errorf("%s holds NUL bytes, so it is binary or UTF-16, and cannot be edited as text", path)
	}
	after, err := r.Edit(ctx, before)
	if errors.Is(err, pyregexp.ErrTooLong) {
		err = tooLarge("the new content of "+path, r.Limit)
	}
	change := Change{before, after}
	if err != nil || r.DryRun || before == after {
		return change, err
	}
	if r.Backup != "" {
		if err := backUp(ctx, path, r.Backup, before); err != nil {
			return change, fmt.Errorf("%w: pass backup=False to edit without a backup", err)
		}
	}
	return change, Rewrite(ctx, path, after)
}

// Compile parses the pattern and the replacement, unless it has done so. Call it to find their faults before an edit.
func (r *Replace) Compile() error {
	if r.pattern != nil {
		return nil
	}
	pattern, err := pyregexp.Compile(r.Pattern, r.Flags)
	if err != nil {
		return err
	}
	template := pyregexp.Literal(r.With)
	if !r.Literal {
		if template, err = pattern.Template(r.With); err != nil {
			return err
		}
	}
	r.pattern, r.template = pattern, template
	return nil
}

// Edit returns content with the replacements made.
func (r Replace) Edit(ctx context.Context, content string) (string, error) {
	if err := r.Compile(); err != nil {
		return "", err
	}
	pattern, template := r.pattern, r.template
	text, hidesCR := content, r.hidesCR(content)
	if hidesCR {
		text, template = strings.ReplaceAll(text, "\r\n", "\n"), template.WithLF()
	}
	text, matches, err := pattern.Replace(ctx, text, pyregexp.Substitution{With: template, Count: r.Count, MaxLength: r.Limit})
	switch {
	case err != nil:
		return "", err
	case matches == 0:
		return r.fallBack(content), nil
	case hidesCR:
		return strings.ReplaceAll(text, "\n", "\r\n"), nil
	default:
		return text, nil
	}
}

func (r Replace) fallBack(content string) string {
	line := r.NotFoundContent
	if line == "" {
		line = r.With
	}
	ending := LineEnding(content)
	line = JoinLines([]string{line}, ending)
	body := strings.TrimPrefix(content, byteOrderMark)
	lastEnding := ""
	if body != "" && !strings.HasSuffix(body, "\n") {
		lastEnding = ending
	}
	present := strings.Contains(strings.ReplaceAll("\n"+body+lastEnding, "\r\n", "\n"), "\n"+strings.ReplaceAll(line, "\r\n", "\n"))
	switch {
	case r.IfNotFound == AddNothing || present:
		return content
	case r.IfNotFound == AddAtStart:
		return prepended(content, line)
	default:
		return content + lastEnding + line
	}
}

// backUp writes content beside the file that path leads to, as closed to
// others as that file. A link in the backup's place is replaced, not followed.
func backUp(ctx context.Context, path, suffix, content string) error {
	target, err := Realpath(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	return replacement{path: target + suffix, model: info, modelPath: target, isCopy: true, withAttributes: true, fill: func(to io.Writer) error {
		_, err := io.WriteString(to, content)
		return err
	}}.install(ctx)
}
