package filters

import (
	"errors"
	"math"
	"path"
	"strconv"
	"strings"
	"unicode"

	"brine/internal/value"
)

func textFilters() table {
	changed := func(name string, change func(string) value.Value) declared {
		return pure(name, func(args *textArgs) (value.Value, error) { return change(args.Text), nil })
	}
	filters := tableOf(
		changed("quote", shellQuote),
		changed("to_snake_case", snakeCase),
		changed("to_bytes", func(text string) value.Value { return value.Bytes(text) }),
		changed("contains_whitespace", func(text string) value.Value {
			return value.Bool(strings.ContainsFunc(text, unicode.IsSpace))
		}),
		pure("is_hex", isHex),
		pure("to_bool", toBool),
		pure("to_num", toNumber),
		pure("str_to_num", toNumber),
		pure("to_camelcase", camelCase),
		pure("human_to_bytes", sizeInBytes),
		pure("path_join", joinBelow),
	)
	filters["skip"] = raw(func(value.Value) value.Value { return value.Text("") })
	filters["method_call"] = expression(
		"(value|attr(args[0]))(*args[1:], **keywords) if value|attr(args[0]) is defined else none")
	return filters
}

func shellQuote(text string) value.Value {
	needsQuotes := func(char rune) bool {
		return char > unicode.MaxASCII ||
			!unicode.IsLetter(char) && !unicode.IsDigit(char) && !strings.ContainsRune("_@%+=:,./-", char)
	}
	if text != "" && !strings.ContainsFunc(text, needsQuotes) {
		return value.Text(text)
	}
	return value.TextOrBytes("'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'")
}

func snakeCase(text string) value.Value {
	var snake strings.Builder
	chars := []rune(text)
	for i, char := range chars {
		if i > 0 && unicode.IsUpper(char) &&
			(unicode.IsLower(chars[i-1]) || i+1 < len(chars) && unicode.IsLower(chars[i+1])) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(char))
	}
	return value.Text(snake.String())
}

type camelCaseArgs struct {
	textArgs
	Upper bool `arg:"uppercamel"`
}

func camelCase(args *camelCaseArgs) (value.Value, error) {
	var camel strings.Builder
	capitalize := args.Upper
	for word := range strings.SplitSeq(args.Text, "_") {
		if capitalize && word != "" {
			chars := []rune(strings.ToLower(word))
			chars[0] = unicode.ToTitle(chars[0])
			word = string(chars)
		}
		camel.WriteString(word)
		capitalize = true
	}
	return value.TextOrBytes(camel.String()), nil
}

func isHex(args *anyArgs) (value.Value, error) {
	text, _ := args.Value.(value.Text)
	digits := strings.TrimPrefix(strings.TrimLeft(strings.ToLower(strings.TrimSpace(string(text))), "+-"), "0x")
	return value.Bool(digits != "" && strings.Trim(digits, "0123456789abcdef") == ""), nil
}

func toBool(args *anyArgs) (value.Value, error) {
	switch subject := args.Value.(type) {
	case value.Text:
		word := strings.ToLower(string(subject))
		return value.Bool(word == "yes" || word == "1" || word == "true"), nil
	case value.Int:
		return value.Bool(subject > 0), nil
	case value.Float, value.Bytes:
		return value.Bool(false), nil
	default:
		return value.Bool(value.Truthy(subject)), nil
	}
}

// toNumber returns text unchanged if it is not a number, or is a whole number too large for 64 bits.
func toNumber(args *anyArgs) (value.Value, error) {
	switch subject := args.Value.(type) {
	case value.Int:
		return subject, nil
	case value.Bool:
		if subject {
			return value.Int(1), nil
		}
		return value.Int(0), nil
	case value.Float:
		if math.Abs(float64(subject)) < math.MaxInt64 {
			return value.Int(subject), nil
		}
		return subject, nil
	case value.Text:
		text := strings.TrimSpace(string(subject))
		if !strings.Contains("_"+text+"_", "__") {
			text = strings.ReplaceAll(text, "_", "")
		}
		whole, err := strconv.ParseInt(text, 10, 64)
		if err == nil {
			return value.Int(whole), nil
		}
		number, fault := strconv.ParseFloat(text, 64)
		if fault == nil && !errors.Is(err, strconv.ErrRange) && !strings.ContainsAny(text, "xX") {
			return value.Float(number), nil
		}
		return subject, nil
	default:
		return nil, errors.New("it takes text or a number, not " + subject.TypeName())
	}
}

type sizeArgs struct {
	textArgs
	DefaultUnit string `arg:"default_unit" default:"B"`
	Metric      bool   `arg:"handle_metric"`
}

// sizeInBytes gives 0 for text that is not a size, as Salt does.
func sizeInBytes(args *sizeArgs) (value.Value, error) {
	text := strings.ToLower(strings.TrimSpace(args.Text))
	unit := strings.TrimLeft(text, "0123456789.")
	amount, err := strconv.ParseFloat(text[:len(text)-len(unit)], 64)
	if unit = strings.TrimSpace(unit); unit == "" {
		unit = strings.ToLower(args.DefaultUnit)
	}
	power := strings.IndexAny("bkmgtpezy", unit[:min(1, len(unit))])
	suffix := unit[min(1, len(unit)):]
	if err != nil || power < 0 || suffix != "" && (power == 0 || suffix != "b" && suffix != "ib") {
		return value.Int(0), nil //nolint:nilerr // 0 is the answer
	}
	base := 1024.0
	if suffix == "b" && args.Metric {
		base = 1000
	}
	size := amount * math.Pow(base, float64(power))
	if size >= math.MaxInt64 {
		return nil, errors.New("the size does not fit in 64 bits")
	}
	return value.Int(size), nil
}

type joinArgs struct {
	textArgs
	Parts []string `arg:"parts,rest"`
	// Posix changes nothing, since the result always has slashes.
	Posix bool `arg:"use_posixpath,option"`
}

// joinBelow differs from file.join: an absolute part goes below those before it.
func joinBelow(args *joinArgs) (value.Value, error) {
	parts := []string{path.Clean(args.Text)}
	for _, part := range args.Parts {
		parts = append(parts, path.Clean(part))
	}
	return value.TextOrBytes(path.Join(parts...)), nil
}
