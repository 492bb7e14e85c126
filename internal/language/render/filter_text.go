package render

import (
	"errors"
	"math"
	"path"
	"strconv"
	"strings"
	"unicode"

	"brine/internal/function"
	"brine/internal/value"
)

func textFilters() filterTable {
	changed := func(name string, change func(string) value.Value) filterFunction {
		return onText(name, pure(func(args function.Args) (value.Value, error) { return change(args.Text("value")), nil }))
	}
	table := tableOf(
		changed("quote", shellQuote),
		changed("to_snake_case", snakeCase),
		changed("to_bytes", func(text string) value.Value { return value.Bytes(text) }),
		changed("contains_whitespace", func(text string) value.Value { return value.Bool(strings.ContainsFunc(text, unicode.IsSpace)) }),
		onValue("is_hex", pure(isHex)),
		onValue("to_bool", pure(toBool)),
		onValue("to_num", pure(toNumber)),
		onValue("str_to_num", pure(toNumber)),
		onText("to_camelcase", pure(camelCase), flag("uppercamel", false, "")),
		onText("human_to_bytes", pure(sizeInBytes), optional("default_unit", function.Text, value.Text("B"), ""), flag("handle_metric", false, "")),
		onText("path_join", pure(joinBelow)).withRest("parts", "", flag("use_posixpath", false, "")),
	)
	table["skip"] = raw(func(value.Value) value.Value { return value.Text("") })
	table["method_call"] = expression("(value|attr(args[0]))(*args[1:], **keywords) if value|attr(args[0]) is defined else none")
	return table
}

func shellQuote(text string) value.Value {
	needsQuotes := func(char rune) bool {
		return char > unicode.MaxASCII || !unicode.IsLetter(char) && !unicode.IsDigit(char) && !strings.ContainsRune("_@%+=:,./-", char)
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
		if i > 0 && unicode.IsUpper(char) && (unicode.IsLower(chars[i-1]) || i+1 < len(chars) && unicode.IsLower(chars[i+1])) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(char))
	}
	return value.Text(snake.String())
}

func camelCase(args function.Args) (value.Value, error) {
	var camel strings.Builder
	capitalize := args.Bool("uppercamel")
	for word := range strings.SplitSeq(args.Text("value"), "_") {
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

func isHex(args function.Args) (value.Value, error) {
	text, _ := args.Value("value").(value.Text)
	digits := strings.TrimPrefix(strings.TrimLeft(strings.ToLower(strings.TrimSpace(string(text))), "+-"), "0x")
	return value.Bool(digits != "" && strings.Trim(digits, "0123456789abcdef") == ""), nil
}

func toBool(args function.Args) (value.Value, error) {
	switch subject := args.Value("value").(type) {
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

// toNumber leaves text that is no number as it is, and so a whole number that would lose digits.
func toNumber(args function.Args) (value.Value, error) {
	switch subject := args.Value("value").(type) {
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
		if number, fault := strconv.ParseFloat(text, 64); fault == nil && !errors.Is(err, strconv.ErrRange) && !strings.ContainsAny(text, "xX") {
			return value.Float(number), nil
		}
		return subject, nil
	default:
		return nil, errors.New("it takes text or a number, not " + subject.TypeName())
	}
}

// sizeInBytes gives 0 for what is no size, as Salt does.
func sizeInBytes(args function.Args) (value.Value, error) {
	text := strings.ToLower(strings.TrimSpace(args.Text("value")))
	unit := strings.TrimLeft(text, "0123456789.")
	amount, err := strconv.ParseFloat(text[:len(text)-len(unit)], 64)
	if unit = strings.TrimSpace(unit); unit == "" {
		unit = strings.ToLower(args.Text("default_unit"))
	}
	power := strings.IndexAny("bkmgtpezy", unit[:min(1, len(unit))])
	suffix := unit[min(1, len(unit)):]
	if err != nil || power < 0 || suffix != "" && (power == 0 || suffix != "b" && suffix != "ib") {
		return value.Int(0), nil //nolint:nilerr // 0 is the answer
	}
	base := 1024.0
	if suffix == "b" && args.Bool("handle_metric") {
		base = 1000
	}
	size := amount * math.Pow(base, float64(power))
	if size >= math.MaxInt64 {
		return nil, errors.New("the size does not fit in 64 bits")
	}
	return value.Int(size), nil
}

// joinBelow differs from file.join: an absolute part goes below those before it.
func joinBelow(args function.Args) (value.Value, error) {
	parts := []string{path.Clean(args.Text("value"))}
	for _, part := range args.Rest() {
		parts = append(parts, path.Clean(value.Str(part)))
	}
	return value.TextOrBytes(path.Join(parts...)), nil
}
