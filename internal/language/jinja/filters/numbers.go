package filters

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

const (
	// maxPlaces is more decimal places than any float has.
	maxPlaces = 400
	// exactSteps is the worst cost of converting a float to or from decimal.
	exactSteps = 1000
)

func numberFilters() python.Table {
	return python.Table{
		"abs":   python.Define("", absolute),
		"int":   python.Define("default? base?", toInt),
		"round": python.Define("precision? method?", round),
		"float": python.Define("default?", func(c *python.Call) value.Value {
			if number, ok := toFloat(c); ok {
				return value.Float(number)
			}
			return c.ArgOr("default", value.Float(0))
		}),
		"filesizeformat": python.Define("binary?", fileSize),
	}
}

func mustBeNumber(c *python.Call) float64 {
	number, ok := python.AsFloat(c.Self)
	if !ok {
		wrongSubject(c, "a number")
	}
	return number
}

func absolute(c *python.Call) value.Value {
	if math.Signbit(mustBeNumber(c)) {
		return python.Sign("-", c.Self)
	}
	return python.Sign("+", c.Self)
}

// numeral returns the subject as text without the spaces around it and the _ between its digits.
func numeral(c *python.Call) (string, bool) {
	python.Need(c.Self)
	text, ok := python.AsText(c.Self)
	if data, isBytes := c.Self.(value.Bytes); isBytes {
		text, ok = string(data), true
	}
	c.Step(len(text))
	text = strings.ToLower(strings.TrimFunc(text, python.IsSpace))
	for at := range len(text) {
		isDigit := func(at int) bool {
			return at >= 0 && at < len(text) && text[at] != '_' && python.IsWord(rune(text[at]))
		}
		if text[at] == '_' && (!isDigit(at-1) || !isDigit(at+1)) {
			return "", false
		}
	}
	return strings.ReplaceAll(text, "_", ""), ok
}

func toFloat(c *python.Call) (float64, bool) {
	if number, ok := python.AsFloat(c.Self); ok {
		return number, true
	}
	text, ok := numeral(c)
	if len(text) > 20 || strings.Contains(text, "e") {
		c.Step(exactSteps)
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, ok && !strings.Contains(text, "x") && !errors.Is(err, strconv.ErrSyntax)
}

func toInt(c *python.Call) value.Value {
	if whole, ok := python.AsInt(c.Self); ok {
		return value.Int(whole)
	}
	if text, ok := numeral(c); ok {
		digits := strings.TrimLeft(text, "+-")
		sign, base := text[:len(text)-len(digits)], c.Int("base", 10)
		for prefixBase, prefix := range [...]string{2: "0b", 8: "0o", 16: "0x"} {
			if prefix != "" && (base == prefixBase || base == 0) && strings.HasPrefix(digits, prefix) {
				digits, base = digits[2:], prefixBase
			}
		}
		if base == 0 {
			base = 10
		}
		if whole, err := strconv.ParseInt(sign+digits, base, 64); err == nil {
			return value.Int(whole)
		} else if errors.Is(err, strconv.ErrRange) &&
			strings.Trim(digits, "0123456789abcdefghijklmnopqrstuvwxyz"[:base]) == "" {
			python.Fail("int: the number does not fit in a 64-bit integer")
		}
	}
	if number, ok := toFloat(c); ok && !math.IsNaN(number) {
		return python.Truncate(number)
	}
	return c.ArgOr("default", value.Int(0))
}

func round(c *python.Call) value.Value {
	number, places := mustBeNumber(c), min(max(c.Int("precision", 0), -maxPlaces), maxPlaces)
	scale := math.Pow10(places)
	switch method := c.TextOr("method", "common"); {
	case method == "floor":
		return value.Float(float64(python.Truncate(math.Floor(number*scale))) / scale)
	case method == "ceil":
		return value.Float(float64(python.Truncate(math.Ceil(number*scale))) / scale)
	case method != "common":
		python.Fail("round: method must be common, ceil or floor")
	}
	if whole, ok := python.AsInt(c.Self); ok {
		return roundInt(c, whole, places)
	}
	if places < 0 {
		unit := math.Pow10(min(-places, 308))
		return value.Float(math.RoundToEven(number/unit) * unit)
	}
	// Formatting rounds the exact binary value, as Python does. Multiplying by 100 first would turn 2.675 into a tie.
	_, exponent := math.Frexp(number)
	c.Step(20 + places + max(exponent, -exponent))
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'f', places, 64), 64)
	return value.Float(rounded)
}

func roundInt(c *python.Call, whole int64, places int) value.Value {
	if places >= 0 {
		return value.Int(whole)
	}
	unit := c.Operate("**", value.Int(10), value.Int(-places)).(value.Int)
	count := c.Operate("//", value.Int(whole), unit).(value.Int)
	rest := c.Operate("%", value.Int(whole), unit).(value.Int)
	if 2*rest > unit || (2*rest == unit && count%2 != 0) {
		count++
	}
	return c.Operate("*", count, unit)
}

func fileSize(c *python.Call) value.Value {
	size, ok := toFloat(c)
	if !ok {
		wrongSubject(c, "a number")
	}
	base, units := 1000.0, "kB MB GB TB PB EB ZB YB"
	if c.Flag("binary", false) {
		base, units = 1024, "KiB MiB GiB TiB PiB EiB ZiB YiB"
	}
	switch {
	case size == 1:
		return value.Text("1 Byte")
	case size < base:
		return value.Text(fmt.Sprintf("%d Bytes", python.Truncate(size)))
	}
	var unit string
	limit := base
	for unit = range strings.FieldsSeq(units) {
		if limit *= base; size < limit {
			break
		}
	}
	return c.Operate("%", value.Text("%.1f "+unit), value.Float(base*size/limit))
}
