package yamlvalue

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// checkCharacters finds what the parser's reader would refuse without naming a line.
func checkCharacters(text string) error {
	line, column := 1, 0
	for at, char := range text {
		column++
		switch {
		case char == '\n':
			line, column = line+1, 0
		case char == '\t' || char == '\r' || char == '\u0085':
		case unicode.IsControl(char) || char == 0xFFFE || char == 0xFFFF:
			return &Error{Line: line, Column: column,
				Problem: fmt.Sprintf("the control character %U is not allowed; remove it", char)}
		case char == utf8.RuneError && !strings.HasPrefix(text[at:], string(utf8.RuneError)):
			return &Error{Line: line, Column: column, Problem: "the text is not UTF-8"}
		}
	}
	return nil
}

// syntaxError rewords the parser's error, and adds the likely fix.
func (p Parser) syntaxError(err error, text string) *Error {
	var fault *yaml.LoadError
	if !errors.As(err, &fault) {
		return &Error{Problem: "invalid YAML: " + err.Error()}
	}
	problem := "invalid YAML: " + fault.Message
	start, line := fault.ContextMark.Line, fault.Mark.Line
	switch {
	case fault.Stage == yaml.ComposerStage:
		// The parser's message would quote the alias, which may be a password.
		problem = "an alias (*) has no anchor (&) before it; put text that starts with * in quotes"
	case strings.HasPrefix(strings.TrimLeft(lineAt(text, line), " "), "\t"):
		problem += "; indent with spaces, not tabs"
	case strings.Contains(lineAt(text, line-1)+lineAt(text, line), "\u00A0"):
		problem += "; this line or the one before has a no-break space (U+00A0): type a plain space instead"
	case start > 0 && start != line:
		problem += fmt.Sprintf(" (%s that starts on %s)", fault.ContextMsg, p.line(start))
	default:
		problem += "; check the indentation, and put text with special characters in single quotes"
	}
	return &Error{Line: line, Column: fault.Mark.Column, Problem: problem}
}

func lineAt(text string, number int) string {
	for line := range strings.Lines(text) {
		if number--; number == 0 {
			return line
		}
	}
	return ""
}
