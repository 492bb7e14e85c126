package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/language/pyregexp"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
)

func blockreplaceFunction() oldstate.Function {
	return define("file.blockreplace", "Keep the lines between two markers.", runBlockreplace, params{
		textOr("marker_start", "#-- start managed zone --", "Text in the line before the block."),
		textOr("marker_end", "#-- end managed zone --", "Text in the line after the block."),
		text("content", "The block, to which the sources are added."),
		off("append_if_not_found", "Add a missing block at the end."),
		off("prepend_if_not_found", "Add a missing block at the start."),
		text("insert_before_match", "Add a missing block before the first line that this regular expression matches."),
		text("insert_after_match", "Add a missing block after the first line that this regular expression matches."),
		typed("append_newline", function.Bool, "Whether to add a line ending to the block; by default if it has none."),
		backupParam(),
	}, partParams())
}

// block is the text between two markers.
type block struct {
	start, end string
	// body has LF for its line endings.
	body string
}

func runBlockreplace(ctx context.Context, t *task) (oldstate.Result, error) {
	ways := []bool{t.Bool("append_if_not_found"), t.Bool("prepend_if_not_found"), t.Text("insert_before_match") != "", t.Text("insert_after_match") != ""}
	if at := slices.Index(ways, true); at >= 0 && slices.Contains(ways[at+1:], true) {
		return oldstate.Result{}, errors.New("give only one of append_if_not_found, prepend_if_not_found, insert_before_match and insert_after_match")
	}
	parts, err := t.sourceTexts(ctx)
	if err != nil {
		return oldstate.Result{}, err
	}
	b := block{
		start: strings.TrimRight(t.Text("marker_start"), "\r\n"), end: strings.TrimRight(t.Text("marker_end"), "\r\n"),
		body: withLF(t.Text("content") + strings.Join(parts, "")),
	}
	if t.Bool("append_newline") || !t.Has("append_newline") && !strings.HasSuffix(b.body, "\n") {
		b.body += "\n"
	}
	if b.start == "" || b.end == "" || strings.Contains(b.start+b.end, "\n") {
		return oldstate.Result{}, errors.New("marker_start and marker_end must each be one line of text")
	} else if strings.Contains(b.body, b.start) || strings.Contains(b.body, b.end) {
		return oldstate.Result{}, errors.New("the content has one of the markers in it, so the block could not be found again: choose other markers")
	}
	return t.edit(ctx, edit{backup: t.backupSuffix(), hidden: value.Bool(true), apply: func(text string) (string, error) {
		after, found, err := b.replaceIn(text)
		if err == nil && !found {
			after, err = t.insertBlock(text, b)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", t.path, err)
		}
		return after, nil
	}})
}

// replaceIn fills every block that text has. As in Salt, what stands before the end marker on its line is a part of the block.
func (b block) replaceIn(text string) (after string, found bool, err error) {
	var out strings.Builder
	ending, number, openedAt := safefs.LineEnding(text), 0, 0
	for line := range strings.Lines(text) {
		number++
		switch end := strings.Index(line, b.end); {
		case openedAt == 0:
			out.WriteString(line)
			if strings.Contains(line, b.start) {
				openedAt = number
			}
		case end >= 0:
			out.WriteString(strings.ReplaceAll(b.body, "\n", ending) + line[end:])
			if !strings.HasSuffix(line, "\n") {
				out.WriteString(ending)
			}
			openedAt, found = 0, true
		case strings.Contains(line, b.start):
			return "", false, unended(openedAt)
		}
	}
	if openedAt > 0 {
		return "", false, unended(openedAt)
	}
	return out.String(), found, nil
}

func unended(line int) error {
	return fmt.Errorf("the block that starts at line %d has no marker_end: add it, or remove the marker_start", line)
}

func (t *task) insertBlock(text string, b block) (string, error) {
	whole := strings.ReplaceAll(b.start+"\n"+b.body+b.end+"\n", "\n", safefs.LineEnding(text))
	expression := cmp.Or(t.Text("insert_before_match"), t.Text("insert_after_match"))
	switch {
	case t.Bool("append_if_not_found"):
		return finished(text) + whole, nil
	case t.Bool("prepend_if_not_found"):
		return whole + text, nil
	case expression == "":
		return "", errors.New("the markers are not there: add them, or set append_if_not_found to True")
	}
	pattern, err := pyregexp.Compile(expression, 0)
	if err != nil {
		return "", err
	}
	at := 0
	for line := range strings.Lines(text) {
		found, err := pattern.Search(withLF(line))
		if err != nil {
			return "", err
		}
		if !found || t.Text("insert_after_match") != "" {
			at += len(line)
		}
		if found {
			return finished(text[:at]) + whole + text[at:], nil
		}
	}
	return "", errors.New("the markers are not there, and no line matches the place to insert them")
}
