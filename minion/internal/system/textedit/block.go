package textedit

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"brine/internal/language/pyregexp"
	"brine/minion/internal/system/safefs"
)

// Block is the text between two markers.
type Block struct {
	// Start and End are the markers. Each is a part of one line, and is not in Body.
	Start, End string
	// Body has LF for its line endings.
	Body string
	// At most one of the rest says where to add a block that is missing. Before and After are
	// regular expressions, and the first line that matches counts.
	AtEnd, AtStart bool
	Before, After  string
}

// PutIn returns text with Body between each pair of markers, or with the block added if there are none.
func (b Block) PutIn(text string) (string, error) {
	after, found, err := b.replaceIn(text)
	if err != nil || found {
		return after, err
	}
	return b.insertIn(text)
}

// replaceIn fills every block that text has. As in Salt, what stands
// before the end marker on its line is a part of the block.
func (b Block) replaceIn(text string) (after string, found bool, err error) {
	var out strings.Builder
	ending, number, openedAt := safefs.LineEnding(text), 0, 0
	for line := range strings.Lines(text) {
		number++
		switch end := strings.Index(line, b.End); {
		case openedAt == 0:
			out.WriteString(line)
			if strings.Contains(line, b.Start) {
				openedAt = number
			}
		case end >= 0:
			out.WriteString(strings.ReplaceAll(b.Body, "\n", ending) + line[end:])
			if !strings.HasSuffix(line, "\n") {
				out.WriteString(ending)
			}
			openedAt, found = 0, true
		case strings.Contains(line, b.Start):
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

func (b Block) insertIn(text string) (string, error) {
	whole := strings.ReplaceAll(b.Start+"\n"+b.Body+b.End+"\n", "\n", safefs.LineEnding(text))
	expression := cmp.Or(b.Before, b.After)
	switch {
	case b.AtEnd:
		return finished(text) + whole, nil
	case b.AtStart:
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
		found, err := pattern.Search(WithLF(line))
		if err != nil {
			return "", err
		}
		if !found || b.After != "" {
			at += len(line)
		}
		if found {
			return finished(text[:at]) + whole + text[at:], nil
		}
	}
	return "", errors.New("the markers are not there, and no line matches the place to insert them")
}
