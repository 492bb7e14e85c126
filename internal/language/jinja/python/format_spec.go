package python

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"brine/internal/value"
)

// spec says how to write one value, for both % and str.format.
type spec struct {
	fill string
	// align is '<', '>', '^', '=' for after the sign, or 0.
	align, sign, grouping, verb byte
	alternate, zero             bool
	// precision is -1 if it is not given.
	width, precision int
}

// takeByte removes the first byte of text if it is one of choices, and returns it, or 0.
func takeByte(text *string, choices string) byte {
	if *text == "" || strings.IndexByte(choices, (*text)[0]) < 0 {
		return 0
	}
	taken := (*text)[0]
	*text = (*text)[1:]
	return taken
}

// takeNumber removes the digits at the start of text, and returns their number, or -1.
func takeNumber(text *string) int {
	number := -1
	for digit := takeByte(text, "0123456789"); digit != 0; digit = takeByte(text, "0123456789") {
		number = Product(number, 10) + int(digit-'0')
	}
	return number
}

func parseSpec(text string) spec {
	s := spec{precision: -1}
	if _, size := utf8.DecodeRuneInString(text); size < len(text) && strings.IndexByte("<>^=", text[size]) >= 0 {
		s.fill, text = text[:size], text[size:]
	}
	s.align = takeByte(&text, "<>^=")
	s.sign = takeByte(&text, "+- ")
	s.alternate = takeByte(&text, "#") != 0
	s.zero = takeByte(&text, "0") != 0
	s.width = takeNumber(&text)
	s.grouping = takeByte(&text, ",_")
	hasPoint := takeByte(&text, ".") != 0
	if hasPoint {
		s.precision = takeNumber(&text)
	}
	s.verb = takeByte(&text, "bcdeEfFgGnosxX%")
	if text != "" || (hasPoint && s.precision < 0) {
		Fail("format: what follows the colon of a field is not a valid specification")
	}
	return s
}

// formatValue is Python's format(v, specification).
func (m *Meter) formatValue(v value.Value, specification string) string {
	if specification == "" {
		return m.Str(v)
	}
	s := parseSpec(specification)
	takes := func(verbs string) bool { return s.verb == 0 || strings.IndexByte(verbs, s.verb) >= 0 }
	if text, ok := AsText(v); ok && takes("s") && s.sign == 0 && s.grouping == 0 && s.align != '=' && !s.alternate {
		return m.formatText(text, s)
	}
	if whole, ok := AsInt(v); ok && takes("bcdnoxX") {
		if s.precision >= 0 {
			Fail("format: an integer takes no precision; add f to the specification")
		}
		return m.formatInt(whole, s)
	}
	if number, ok := AsFloat(v); ok && takes("eEfFgGn%") {
		return m.formatFloat(number, s)
	}
	Need(v)
	panic(Fault("format: the specification of a field does not suit a value of type %s", v.TypeName()))
}

func (s spec) filler() string {
	switch {
	case s.fill != "":
		return s.fill
	case s.zero:
		return "0"
	}
	return " "
}

func (m *Meter) formatText(text string, s spec) string {
	if s.precision >= 0 {
		width := m.Width(text)
		text = m.substring(text, width, 0, min(width, s.precision))
	}
	return m.pad(text, s.width, s.filler(), s.align)
}

func (m *Meter) formatInt(whole int64, s spec) string {
	base, prefix := 10, ""
	switch s.verb {
	case 'c':
		return m.formatNumber(false, "", "", character(whole), 0, s)
	case 'b':
		base = 2
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
	}
	groupSize := 3
	if base != 10 {
		if groupSize = 4; s.alternate {
			prefix = "0" + string(s.verb)
		}
	}
	digits := strconv.FormatUint(magnitude(whole), base)
	if s.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	return m.formatNumber(whole < 0, prefix, m.pad(digits, s.precision, "0", '>'), "", groupSize, s)
}

func (m *Meter) formatFloat(number float64, s spec) string {
	size, suffix := math.Abs(number), ""
	if s.verb == '%' {
		size, suffix, s.verb = size*100, "%", 'f'
	}
	text := value.Repr(value.Float(size))
	if isFinite(size) {
		_, exponent := math.Frexp(size)
		m.Step(20 + max(exponent, -exponent))
		m.Walk(max(s.precision, 0))
		m.GrowText(0, max(s.precision, 0))
		text = floatDigits(size, s)
	}
	if s.verb >= 'A' && s.verb <= 'Z' {
		text = strings.ToUpper(text)
	}
	rest := strings.TrimLeft(text, "0123456789")
	negative := math.Signbit(number) && !math.IsNaN(number)
	return m.formatNumber(negative, "", text[:len(text)-len(rest)], rest+suffix, 3, s)
}

func floatDigits(size float64, s spec) string {
	precision := s.precision
	if precision < 0 {
		if precision = 6; s.verb == 0 {
			return value.Repr(value.Float(size))
		}
	}
	verb, general := s.verb|0x20, false
	if verb != 'e' && verb != 'f' {
		// The general form counts significant digits, and has an exponent only if it needs one.
		verb, general, precision = 'e', true, max(precision, 1)-1
		_, digits, _ := strings.Cut(strconv.FormatFloat(size, 'e', precision, 64), "e")
		exponent, _ := strconv.Atoi(digits)
		if exponent >= -4 && (exponent < precision || (exponent == precision && s.verb != 0)) {
			verb, precision = 'f', precision-exponent
		}
	}
	text, exponent, hasExponent := strings.Cut(strconv.FormatFloat(size, verb, precision, 64), "e")
	switch hasPoint := strings.Contains(text, "."); {
	case s.alternate && !hasPoint:
		text += "."
	case general && hasPoint && !s.alternate:
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if hasExponent {
		return text + "e" + exponent
	}
	if s.verb == 0 && !strings.Contains(text, ".") {
		return text + ".0"
	}
	return text
}

// formatNumber signs, groups and pads the whole digits of a number and the rest of it.
func (m *Meter) formatNumber(negative bool, prefix, digits, rest string, groupSize int, s spec) string {
	m.Step(4)
	if negative {
		prefix = "-" + prefix
	} else if s.sign == '+' || s.sign == ' ' {
		prefix = string(s.sign) + prefix
	}
	if s.align == 0 {
		if s.align = '>'; s.zero {
			s.align = '='
		}
	}
	if s.grouping != 0 && digits != "" {
		if room := s.width - len(prefix) - len(rest); s.align == '=' && s.filler() == "0" {
			digits = m.pad(digits, room-(room-1)/(groupSize+1), "0", '>')
		}
		grouped, first := m.Builder(), (len(digits)-1)%groupSize+1
		grouped.Add(digits[:first])
		for at := first; at < len(digits); at += groupSize {
			grouped.Add(string(s.grouping), digits[at:at+groupSize])
		}
		digits = grouped.String()
	}
	if s.align == '=' {
		return prefix + m.pad(digits+rest, s.width-len(prefix), s.filler(), '>')
	}
	return m.pad(prefix+digits+rest, s.width, s.filler(), s.align)
}
