// Package outline reads the structure of an SLS from its template, without rendering it. It sees
// every branch at once, and has a Hole wherever Jinja would print a value.
//
// Call Read, and then Declarations or Includes on the result.
package outline

import (
	"slices"
	"strings"
	"unicode"
)

// Hole stands for text that only rendering would give.
const Hole = "\uFFFC"

// Tag is a Jinja statement or expression.
type Tag struct {
	// Line and LastLine are where it starts and ends.
	Line, LastLine int
	// Text is what stands between its delimiters.
	Text string
	// StartsLine is set for an expression that writes from the first column.
	StartsLine bool
}

// Mentions reports whether the tag has any of some names in it.
func (t Tag) Mentions(names ...string) bool {
	return slices.ContainsFunc(t.words(), func(word string) bool { return slices.Contains(names, word) })
}

func (t Tag) words() []string {
	return strings.FieldsFunc(t.Text, func(char rune) bool {
		return char != '_' && !unicode.IsLetter(char) && !unicode.IsDigit(char)
	})
}

// Keyword returns the first word.
func (t Tag) Keyword() string { return append(t.words(), "")[0] }

// Line is a line of output, with those that are indented under it.
type Line struct {
	// Number is its line in the template.
	Number int
	// Text has no indent.
	Text string
	// Conditional is set inside if, for and macro.
	Conditional bool
	Children    []*Line

	indent int
}

// flattener turns a template into the lines of all its branches.
type flattener struct {
	tags  []Tag
	lines []*Line
	// number is the current line of the template. depth counts the open blocks, and
	// hidden those whose output goes to a variable.
	number, depth, hidden int

	// blank is the white space since the last other text, which a tag may still trim.
	blank strings.Builder
	// text is the last of lines so far. afterTag is set if a statement has followed it.
	text     strings.Builder
	afterTag bool
}

func flatten(template string) ([]*Line, []Tag) {
	f := &flattener{number: 1}
	for template != "" {
		start := tagStart(template)
		f.write(template[:start])
		template = f.tag(template[start:])
	}
	f.endLine()
	return f.lines, f.tags
}

func tagStart(text string) int {
	for at := 0; at+1 < len(text); at++ {
		if text[at] == '{' && strings.IndexByte("{%#", text[at+1]) >= 0 {
			return at
		}
	}
	return len(text)
}

// tagEnd returns the place of the closing delimiter, which may also stand in a string or close a map.
func tagEnd(text string) int {
	if text[1] == '#' {
		return strings.Index(text[2:], "#}") + 2
	}
	closing, braces := strings.Replace(text[1:2], "{", "}", 1)+"}", 0
	var quote byte
	for at := 2; at < len(text); at++ {
		switch char := text[at]; {
		case quote != 0 && char == '\\':
			at++
		case quote != 0:
			if char == quote {
				quote = 0
			}
		case braces == 0 && strings.HasPrefix(text[at:], closing):
			return at
		case char == '"', char == '\'':
			quote = char
		case char == '{':
			braces++
		case char == '}':
			braces--
		}
	}
	return -1
}

// tag consumes the tag at the start of text, and returns the rest.
func (f *flattener) tag(text string) string {
	if text == "" || tagEnd(text) < 2 {
		return ""
	}
	end := tagEnd(text)
	inner, rest := text[2:end], text[end+2:]
	tag := Tag{Line: f.number, LastLine: f.number + strings.Count(inner, "\n"),
		Text: strings.TrimSpace(strings.Trim(inner, "-+"))}
	if strings.HasPrefix(inner, "-") && f.hidden == 0 {
		f.blank.Reset()
	}
	switch text[1] {
	case '{':
		tag.StartsLine = f.hidden == 0 && (f.lines == nil || strings.HasSuffix(f.blank.String(), "\n"))
		f.tags = append(f.tags, tag)
		f.write(Hole)
	case '%':
		f.tags = append(f.tags, tag)
		f.statement(tag)
	}
	f.number = tag.LastLine
	if strings.HasSuffix(inner, "-") {
		trimmed := strings.TrimLeftFunc(rest, unicode.IsSpace)
		f.number, rest = f.number+strings.Count(rest[:len(rest)-len(trimmed)], "\n"), trimmed
	}
	if text[1] == '%' && tag.Text == "raw" {
		raw, _, _ := strings.Cut(rest, "endraw")
		raw = raw[:max(strings.LastIndex(raw, "{%"), 0)]
		f.write(raw)
		return rest[len(raw):]
	}
	return rest
}

func (f *flattener) statement(tag Tag) {
	switch keyword := tag.Keyword(); keyword {
	case "if", "for", "macro", "call", "filter":
		f.depth++
	case "endif", "endfor", "endmacro", "endcall", "endfilter":
		f.depth--
	case "set", "load_yaml", "load_json", "load_text":
		// The output of such a block goes to a variable, not to the document.
		if at := strings.IndexAny(tag.Text, "=|"); keyword != "set" || at < 0 || tag.Text[at] == '|' {
			f.hidden++
		}
	case "endset", "endload":
		f.hidden = max(f.hidden-1, 0)
	case "include":
		f.write(Hole)
	}
	f.afterTag = true
}

func (f *flattener) write(text string) {
	for _, char := range text {
		if char == '\n' {
			f.number++
		}
		switch {
		case f.hidden > 0:
		case unicode.IsSpace(char):
			f.blank.WriteRune(char)
		default:
			f.put(char)
		}
	}
}

func (f *flattener) put(char rune) {
	blank := f.blank.String()
	if newline := strings.LastIndexByte(blank, '\n'); newline >= 0 || f.lines == nil {
		f.endLine()
		f.lines = append(f.lines, &Line{Number: f.number, Conditional: f.depth > 0, indent: len(blank) - newline - 1})
	} else if f.text.WriteString(blank); f.afterTag {
		// The parts of this line may belong to different branches.
		f.text.WriteString(Hole)
	}
	f.text.WriteRune(char)
	f.blank.Reset()
	f.afterTag = false
}

func (f *flattener) endLine() {
	if f.lines != nil {
		f.lines[len(f.lines)-1].Text = f.text.String()
	}
	f.text.Reset()
}
