package textedit

import (
	"context"
	"errors"
	"strings"

	"brine/internal/language/pyregexp"
)

// Commenter adds and removes the comment sign of the lines that start with a match for a regular expression.
type Commenter struct {
	sign    string
	pattern *pyregexp.Pattern
	// err is the first failure to match a line, such as a timeout.
	err error
}

// NewCommenter takes an expression in Python's syntax, and a sign that is not blank.
func NewCommenter(expression, sign string) (*Commenter, error) {
	// It is compiled on its own first, so that a stray bracket is not closed by ours.
	if _, err := pyregexp.Compile(expression, 0); err != nil {
		return nil, err
	}
	pattern, err := pyregexp.Compile(`\A(?:`+expression+`)`, 0)
	return &Commenter{sign: sign, pattern: pattern}, err
}

// Comment comments out the lines that match. found says whether any does, with or without the sign.
func (c *Commenter) Comment(ctx context.Context, text string) (after string, found bool, err error) {
	return c.eachLine(ctx, text, c.commentLine)
}

// Uncomment is the reverse of Comment.
func (c *Commenter) Uncomment(ctx context.Context, text string) (after string, found bool, err error) {
	return c.eachLine(ctx, text, c.uncommentLine)
}

// lineEdit returns a line's new text, and whether the line matches.
type lineEdit func(line string) (after string, matches bool)

func (c *Commenter) eachLine(ctx context.Context, text string, edit lineEdit) (_ string, found bool, _ error) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		after, matches := edit(line)
		if err := errors.Join(c.err, ctx.Err()); err != nil {
			return "", false, err
		}
		out.WriteString(after)
		found = found || matches
	}
	return out.String(), found, nil
}

func (c *Commenter) matches(line string) (found bool) {
	if c.err == nil {
		found, c.err = c.pattern.Search(WithLF(line))
	}
	return found
}

func (c *Commenter) matchesIndented(line string) bool {
	return c.matches(line) || c.matches(strings.TrimLeft(line, " \t"))
}

func (c *Commenter) withoutSigns(line string) string {
	for strings.HasPrefix(line, c.sign) {
		line = line[len(c.sign):]
	}
	return line
}

func (c *Commenter) commentLine(line string) (string, bool) {
	if text := strings.TrimLeft(line, " \t"); strings.HasPrefix(text, strings.TrimSpace(c.sign)) {
		return line, c.matchesIndented(strings.TrimPrefix(text, c.sign)) || c.matchesIndented(c.withoutSigns(text))
	} else if c.matches(line) {
		return c.sign + line, true
	}
	return line, false
}

func (c *Commenter) uncommentLine(line string) (string, bool) {
	if rest, isComment := strings.CutPrefix(line, c.sign); isComment && c.matchesIndented(rest) {
		return c.withoutSigns(line), true
	}
	return line, c.matchesIndented(line)
}
