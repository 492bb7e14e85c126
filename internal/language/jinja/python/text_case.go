package python

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"brine/internal/value"
)

func caseMethods() Table {
	converts := func(convert func(*Meter, string) string) *Builtin {
		return toText("", func(c *Call, text string) string { return convert(c.Meter, text) })
	}
	tests := func(test func(string) bool) *Builtin {
		return onText("", func(c *Call, text string) value.Value {
			c.Walk(2 * len(text))
			return value.Bool(test(text))
		})
	}
	each := func(test func(rune) bool) *Builtin {
		return tests(func(text string) bool { return text != "" && every(text, test) })
	}
	return Table{
		"lower": converts((*Meter).Lower), "upper": converts((*Meter).Upper), "casefold": converts((*Meter).fold),
		"capitalize": converts((*Meter).capitalize), "title": converts((*Meter).title),
		"swapcase": converts((*Meter).swapCase),

		"isalpha": each(unicode.IsLetter), "isalnum": each(isAlphanumeric), "isspace": each(IsSpace),
		"isdecimal": each(unicode.IsDigit), "isdigit": each(isDigit), "isnumeric": each(unicode.IsNumber),
		"isascii": tests(isASCII), "istitle": tests(isTitle), "isidentifier": tests(isIdentifier),
		"isprintable": tests(func(text string) bool { return every(text, unicode.IsPrint) }),
		"islower":     tests(func(text string) bool { return hasOnlyCase(text, unicode.IsLower) }),
		"isupper":     tests(func(text string) bool { return hasOnlyCase(text, unicode.IsUpper) }),
	}
}

func every(text string, test func(rune) bool) bool {
	return !strings.ContainsFunc(text, func(char rune) bool { return !test(char) })
}

func isASCII(text string) bool {
	return every(text, func(char rune) bool { return char < utf8.RuneSelf })
}

func isAlphanumeric(char rune) bool { return unicode.IsLetter(char) || unicode.IsNumber(char) }

// IsWord is \w in Python's regular expressions.
func IsWord(char rune) bool { return char == '_' || isAlphanumeric(char) }

func isDigit(char rune) bool {
	return unicode.IsDigit(char) || (char >= utf8.RuneSelf && strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", char))
}

func isCased(char rune) bool {
	return unicode.IsLower(char) || unicode.IsUpper(char) || unicode.IsTitle(char)
}

func hasOnlyCase(text string, wanted func(rune) bool) bool {
	return strings.ContainsFunc(text, wanted) && every(text, func(char rune) bool {
		return wanted(char) || !isCased(char)
	})
}

func isTitle(text string) bool {
	inWord := false
	for _, char := range text {
		if isCased(char) && unicode.IsLower(char) != inWord {
			return false
		}
		inWord = isCased(char)
	}
	return strings.ContainsFunc(text, isCased)
}

func isIdentifier(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return text != "" && !unicode.IsNumber(first) && every(text, IsWord)
}

// convertCase changes the case of text. It uses the slower Unicode rules, under
// which one letter may become two, only if the text needs them.
func (m *Meter) convertCase(text string, quick func(string) string, full func() cases.Caser) string {
	m.Walk(len(text))
	if isASCII(text) {
		return m.Built(quick(text))
	}
	m.Step(20 + len(text))
	return m.Built(full().String(text))
}

// Lower is str.lower.
func (m *Meter) Lower(text string) string {
	return m.convertCase(text, strings.ToLower, func() cases.Caser { return cases.Lower(language.Und) })
}

// Upper is str.upper.
func (m *Meter) Upper(text string) string {
	return m.convertCase(text, strings.ToUpper, func() cases.Caser { return cases.Upper(language.Und) })
}

func (m *Meter) fold(text string) string {
	return m.convertCase(text, strings.ToLower, func() cases.Caser { return cases.Fold() })
}

func (m *Meter) capitalize(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	first := m.convertCase(text[:size], strings.ToUpper, func() cases.Caser { return cases.Title(language.Und) })
	return m.Concat(first, m.Lower(text[size:]))
}

func (m *Meter) title(text string) string {
	return m.MapWords(text, isCased, m.capitalize)
}

// MapWords converts each run of the characters that inWord accepts.
func (m *Meter) MapWords(text string, inWord func(rune) bool, convert func(string) string) string {
	m.Walk(2 * len(text))
	converted := m.Builder()
	for text != "" {
		word := strings.TrimLeftFunc(text, func(char rune) bool { return !inWord(char) })
		rest := strings.TrimLeftFunc(word, inWord)
		converted.Add(text[:len(text)-len(word)], convert(word[:len(word)-len(rest)]))
		text = rest
	}
	return converted.String()
}

func (m *Meter) swapCase(text string) string {
	swapped := m.Builder()
	for _, char := range text {
		if unicode.IsUpper(char) {
			swapped.Add(m.Lower(string(char)))
		} else {
			swapped.Add(m.Upper(string(char)))
		}
	}
	return swapped.String()
}
