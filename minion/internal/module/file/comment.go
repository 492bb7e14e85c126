package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/language/pyregexp"
	"brine/minion/internal/oldstate"
)

func commentParams() params {
	return append(params{
		required("regex", "A regular expression for the start of the lines, without the comment sign."),
		textOr("char", "#", "The comment sign."),
		backupParam(),
	}, showParams()...)
}

func commentFunction() oldstate.Function {
	return define("file.comment", "Comment out the lines that match.", func(ctx context.Context, t *task) (oldstate.Result, error) {
		return t.editComments(ctx, t.Bool("ignore_missing"), (*commenter).comment)
	}, commentParams(), params{off("ignore_missing", "Succeed if no line matches.")})
}

func uncommentFunction() oldstate.Function {
	return define("file.uncomment", "Take the comment sign from the lines that match.", func(ctx context.Context, t *task) (oldstate.Result, error) {
		return t.editComments(ctx, false, (*commenter).uncomment)
	}, commentParams())
}

// commenter matches lines, and keeps the first failure to do so.
type commenter struct {
	sign    string
	pattern *pyregexp.Pattern
	err     error
}

// lineEdit returns a line's new text, and whether it is one of those that the state is about.
type lineEdit func(c *commenter, line string) (after string, isMeant bool)

func (t *task) editComments(ctx context.Context, mayBeMissing bool, editLine lineEdit) (oldstate.Result, error) {
	sign := t.Text("char")
	if strings.TrimSpace(sign) == "" {
		return oldstate.Result{}, errors.New("char is empty: give the comment sign, in quotes if it is #")
	}
	// On its own first, so that a stray bracket is not closed by ours.
	pattern, err := pyregexp.Compile(t.Text("regex"), 0)
	if err == nil {
		pattern, err = pyregexp.Compile(`\A(?:`+t.Text("regex")+`)`, 0)
	}
	if err != nil {
		return oldstate.Result{}, t.hidePattern(err)
	}
	return t.edit(ctx, edit{backup: t.backupSuffix(), pending: change(t.path, "updated"), apply: func(text string) (string, error) {
		c, found := &commenter{sign: sign, pattern: pattern}, mayBeMissing
		var out strings.Builder
		for line := range strings.Lines(text) {
			after, isMeant := editLine(c, line)
			if err := errors.Join(c.err, ctx.Err()); err != nil {
				return "", err
			}
			out.WriteString(after)
			found = found || isMeant
		}
		if !found {
			return "", fmt.Errorf("no line of %s starts with a match for regex, with or without %s", t.path, sign)
		}
		return out.String(), nil
	}})
}

func (c *commenter) matches(line string) (found bool) {
	if c.err == nil {
		found, c.err = c.pattern.Search(withLF(line))
	}
	return found
}

func (c *commenter) matchesIndented(line string) bool {
	return c.matches(line) || c.matches(strings.TrimLeft(line, " \t"))
}

func (c *commenter) withoutSigns(line string) string {
	for strings.HasPrefix(line, c.sign) {
		line = line[len(c.sign):]
	}
	return line
}

func (c *commenter) comment(line string) (string, bool) {
	if text := strings.TrimLeft(line, " \t"); strings.HasPrefix(text, strings.TrimSpace(c.sign)) {
		return line, c.matchesIndented(strings.TrimPrefix(text, c.sign)) || c.matchesIndented(c.withoutSigns(text))
	} else if c.matches(line) {
		return c.sign + line, true
	}
	return line, false
}

func (c *commenter) uncomment(line string) (string, bool) {
	if rest, isComment := strings.CutPrefix(line, c.sign); isComment && c.matchesIndented(rest) {
		return c.withoutSigns(line), true
	}
	return line, c.matchesIndented(line)
}
