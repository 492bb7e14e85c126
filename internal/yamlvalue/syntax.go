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
			return &Error{Line: line, Column: column, Problem: fmt.Sprintf("the control character %U is not allowed; remove it", char)}
		case char == utf8.RuneError && !strings.HasPrefix(text[at:], string(utf8.RuneError)):
			return &Error{Line: line, Column: column, Problem: "the text is not UTF-8"}
		}
	}
	return nil
}

// syntaxError rewords the parser's error, and adds the likely fix.
func syntaxError(err error, text string) *Error {
	var fault *yaml.LoadError
	if !errors.As(err, &fault) {
		return &Error{Problem: "invalid YAML: " + err.Error()}
	}
	problem := "invalid YAML: " + fault.Message
	start := fault.ContextMark.Line
	switch {
	case fault.Stage == yaml.ComposerStage:
		// The parser's message would quote the alias, which may be a password.
		problem = "an alias (*) has no anchor (&) before it; put text that starts with * in quotes"
	case indentedWithTab(text, fault.Mark.Line):
		problem += "; indent with spaces, not tabs"
	case start > 0 && start != fault.Mark.Line:
		problem += fmt.Sprintf(" (%s that starts on line %d)", fault.ContextMsg, start)
	}
	return &Error{Line: fault.Mark.Line, Column: fault.Mark.Column, Problem: problem}
}

func indentedWithTab(text string, number int) bool {
	for line := range strings.Lines(text) {
		if number--; number == 0 {
			return strings.HasPrefix(strings.TrimLeft(line, " "), "\t")
		}
	}
	return false
}
