package python

import (
	"math"
	"slices"

	"brine/internal/value"
)

func overflow() { Fail("the result does not fit in a 64-bit integer") }

// Operate applies one of +, -, *, /, //, % and **.
func (m *Meter) Operate(operator string, a, b value.Value) value.Value {
	if left, ok := AsInt(a); ok {
		if right, ok := AsInt(b); ok {
			return operateInts(operator, left, right)
		}
	}
	if left, ok := AsFloat(a); ok {
		if right, ok := AsFloat(b); ok {
			if operator == "%" || operator == "//" {
				// math.Mod takes a turn for each bit between the two sizes.
				m.Step(min(max(math.Ilogb(left), 0), 1024) - max(min(math.Ilogb(right), 0), -1074))
			}
			return value.Float(operateFloats(operator, left, right))
		}
	}
	var result value.Value
	switch operator {
	case "+":
		result = m.add(a, b)
	case "-":
		result = m.difference(a, b)
	case "*":
		if result = m.repeat(a, b); result == nil {
			result = m.repeat(b, a)
		}
	case "%":
		if format, ok := AsText(a); ok {
			result = TextOrMarkup(m.percent(format, b, IsMarkup(a)), IsMarkup(a))
		}
	}
	if result == nil {
		Need(a, b)
		hint := ""
		if _, isText := AsText(a); isText && operator == "+" {
			hint = "; join them with ~"
		}
		Fail("cannot apply %s to %s and %s%s", operator, a.TypeName(), b.TypeName(), hint)
	}
	return result
}

// Sign applies + or - to one number.
func Sign(operator string, v value.Value) value.Value {
	factor := int64(1)
	if operator == "-" {
		factor = -1
	}
	if whole, ok := AsInt(v); ok {
		return value.Int(multiplyInts(whole, factor))
	}
	number, ok := v.(value.Float)
	if !ok {
		Need(v)
		Fail("cannot apply %s to %s", operator, v.TypeName())
	}
	return number * value.Float(factor)
}

// Truncate returns the whole part of a number.
func Truncate(number float64) value.Int {
	whole, ok := wholeNumber(value.Float(math.Trunc(number)))
	if !ok {
		overflow()
	}
	return value.Int(whole)
}

func addInts(a, b int64) int64 {
	if sum := a + b; (sum > a) != (b > 0) {
		overflow()
	}
	return a + b
}

func multiplyInts(a, b int64) int64 {
	if a != 0 && (a*b/a != b || (a == -1 && b == math.MinInt64)) {
		overflow()
	}
	return a * b
}

func operateInts(operator string, a, b int64) value.Value {
	switch operator {
	case "+":
		return value.Int(addInts(a, b))
	case "-":
		if difference := a - b; (difference < a) != (b > 0) {
			overflow()
		}
		return value.Int(a - b)
	case "*":
		return value.Int(multiplyInts(a, b))
	case "**":
		if b >= 0 {
			return value.Int(power(a, b))
		}
	case "//", "%":
		if b == 0 {
			Fail("division by zero")
		}
		quotient, remainder := a/b, a%b
		if remainder != 0 && (remainder < 0) != (b < 0) {
			quotient, remainder = quotient-1, remainder+b
		}
		if operator == "%" {
			return value.Int(remainder)
		}
		if a == math.MinInt64 && b == -1 {
			overflow()
		}
		return value.Int(quotient)
	}
	return value.Float(operateFloats(operator, float64(a), float64(b)))
}

func power(base, exponent int64) int64 {
	result := int64(1)
	for exponent > 0 {
		if exponent&1 == 1 {
			result = multiplyInts(result, base)
		}
		if exponent >>= 1; exponent > 0 {
			base = multiplyInts(base, base)
		}
	}
	return result
}

func operateFloats(operator string, a, b float64) float64 {
	switch operator {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "**":
		result := math.Pow(a, b)
		if !isFinite(result) && isFinite(a) && isFinite(b) {
			Fail("the power is too large, or is not a real number")
		}
		return result
	}
	if b == 0 {
		Fail("division by zero")
	}
	if operator == "/" {
		return a / b
	}
	remainder := math.Mod(a, b)
	quotient := math.Round((a - remainder) / b)
	if remainder != 0 && (remainder < 0) != (b < 0) {
		quotient, remainder = quotient-1, remainder+b
	}
	if operator == "%" {
		return math.Copysign(remainder, b)
	}
	return math.Copysign(quotient, a/b)
}

func isFinite(number float64) bool { return !math.IsNaN(number) && !math.IsInf(number, 0) }

func (m *Meter) add(a, b value.Value) value.Value {
	switch a := a.(type) {
	case value.Text, Markup:
		if _, ok := AsText(b); ok {
			safe := IsMarkup(a) || IsMarkup(b)
			return TextOrMarkup(m.Concat(m.Show(a, safe), m.Show(b, safe)), safe)
		}
	case value.Bytes:
		if right, ok := b.(value.Bytes); ok {
			return value.Bytes(m.Concat(string(a), string(right)))
		}
	case *value.List:
		if right, ok := b.(*value.List); ok {
			m.GrowList(0, 1+len(a.Items)+len(right.Items))
			return &value.List{Items: slices.Concat(a.Items, right.Items)}
		}
	case *Tuple:
		if right, ok := b.(*Tuple); ok {
			m.GrowList(0, 2+len(a.Items)+len(right.Items))
			return &Tuple{Items: slices.Concat(a.Items, right.Items)}
		}
	}
	return nil
}

func (m *Meter) difference(a, b value.Value) value.Value {
	if (!isSet(a) && !isSet(b)) || !IsIterable(a) || !IsIterable(b) {
		return nil
	}
	unwanted, kept := m.NewMap(), m.NewMap()
	for item := range m.Iterate(b).All {
		m.Put(unwanted, item, value.None{})
	}
	for item := range m.Iterate(a).All {
		if m.Lookup(unwanted, item) == nil {
			m.Put(kept, item, value.None{})
		}
	}
	return &View{kept, Set}
}

func (m *Meter) repeat(sequence, times value.Value) value.Value {
	whole, ok := AsInt(times)
	if !ok {
		return nil
	}
	count := max(clamp(whole), 0)
	repeatItems := func(items []value.Value) []value.Value {
		if m.GrowList(0, 2+Product(len(items), count)); len(items) == 0 {
			return nil
		}
		return slices.Repeat(items, count)
	}
	switch sequence := sequence.(type) {
	case value.Text, Markup:
		return TextOrMarkup(m.Repeat(m.Str(sequence), count), IsMarkup(sequence))
	case value.Bytes:
		return value.Bytes(m.Repeat(string(sequence), count))
	case *value.List:
		return &value.List{Items: repeatItems(sequence.Items)}
	case *Tuple:
		return &Tuple{Items: repeatItems(sequence.Items)}
	}
	return nil
}
