package pyregexp

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Template is the replacement for a match.
type Template []part

// part is some text and then, unless it is noGroup, what a group matched.
type part struct {
	text  string
	group int
}

const noGroup = -1

// Literal returns a replacement in which no character is special.
func Literal(text string) Template { return Template{{text, noGroup}} }

// Template parses a replacement in the syntax of Python's re.sub: \1, \g<1> and
// \g<name> are groups, and \n, \t, \\ and octal escapes are characters.
func (p *Pattern) Template(source string) (Template, error) {
	var template Template
	var text strings.Builder
	for {
		plain, rest, found := strings.Cut(source, `\`)
		text.WriteString(plain)
		if !found {
			return append(template, part{text.String(), noGroup}), nil
		}
		escaped, length, err := p.escape(rest)
		if err != nil {
			return nil, fmt.Errorf(`the replacement is not valid: %w; write \\ for a backslash`, err)
		}
		text.WriteString(escaped.text)
		if escaped.group != noGroup {
			template = append(template, part{text.String(), escaped.group})
			text.Reset()
		}
		source = rest[length:]
	}
}

// escape reads what follows a backslash, and says how many bytes that took.
func (p *Pattern) escape(rest string) (part, int, error) {
	if rest == "" {
		return part{}, 0, errors.New("it ends with a backslash")
	}
	first := rest[0]
	if at := strings.IndexByte(`abfnrtv\`, first); at >= 0 {
		return part{"\a\b\f\n\r\t\v\\"[at : at+1], noGroup}, 1, nil
	}
	octal := leading(rest, "01234567", 3)
	switch digits := leading(rest, "0123456789", 2); {
	case first == '0' || len(octal) == 3:
		code, err := strconv.ParseUint(octal, 8, 8)
		if err != nil {
			return part{}, 0, fmt.Errorf(`\%s is above \377`, octal)
		}
		return part{string([]byte{byte(code)}), noGroup}, len(octal), nil
	case digits != "":
		group, err := p.group(digits)
		return group, len(digits), err
	case first == 'g':
		name, _, closed := strings.Cut(rest[1:], ">")
		if !closed || !strings.HasPrefix(name, "<") {
			return part{}, 0, errors.New(`\g needs a group, as in \g<1>`)
		}
		group, err := p.group(name[1:])
		return group, len(name) + len("g>"), err
	case 'a' <= first && first <= 'z' || 'A' <= first && first <= 'Z':
		return part{}, 0, fmt.Errorf(`\%c is not an escape`, first)
	default:
		return part{`\`, noGroup}, 0, nil
	}
}

func (p *Pattern) group(name string) (part, error) {
	number, err := strconv.Atoi(name)
	if err != nil {
		number = p.compiled.GroupNumberFromName(name)
	}
	if !slices.Contains(p.compiled.GetGroupNumbers(), number) {
		return part{}, fmt.Errorf("the pattern has no group %.40q", name)
	}
	return part{group: number}, nil
}

// leading returns the start of text that is made of chars, up to most bytes.
func leading(text, chars string, most int) string {
	text = text[:min(most, len(text))]
	return text[:len(text)-len(strings.TrimLeft(text, chars))]
}

// WithLF returns the template with each CRLF in its own text changed to LF.
func (t Template) WithLF() Template {
	changed := slices.Clone(t)
	for i := range changed {
		changed[i].text = strings.ReplaceAll(changed[i].text, "\r\n", "\n")
	}
	return changed
}
