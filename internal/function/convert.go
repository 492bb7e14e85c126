package function

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"brine/internal/value"
)

// isNone reports whether the caller means to leave the parameter out.
func (arg argument) isNone(want Type) bool {
	if arg.typed != nil {
		return arg.typed == value.None{}
	}
	return want != Text && arg.word == "None"
}

// isEmpty reports whether the argument is an empty word, or a value that Python takes as false.
func (arg argument) isEmpty() bool {
	if arg.typed != nil {
		return !value.Truthy(arg.typed)
	}
	return arg.word == ""
}

// of converts the argument to a parameter's type, and applies its rules, unless they depend on other arguments.
func (arg argument) of(param *Param) (value.Value, error) {
	item, err := arg.as(param.Type)
	if err != nil || len(param.When) > 0 {
		return item, err
	}
	return item, param.check(item)
}

// as converts the argument. An error reads on from the parameter's name.
func (arg argument) as(want Type) (value.Value, error) {
	if arg.typed == nil {
		return fromWord(arg.word, want)
	}
	if want == Any {
		return arg.typed, nil
	}
	switch given := arg.typed.(type) {
	case value.Text:
		return fromWord(string(given), want)
	case value.Bytes:
		return fromWord(string(given), want)
	case value.Bool, value.Int, value.Float:
		if want == List {
			return value.NewList(given), nil
		}
		if number, ok := given.(value.Float); ok && want == Int {
			return fromWord(strconv.FormatFloat(float64(number), 'f', -1, 64), want)
		}
		return fromWord(value.Str(given), want)
	case *value.List:
		if want == List {
			return given, nil
		}
	case *value.Map:
		if want == Map {
			return given, nil
		}
		if want == List {
			return value.NewList(given), nil
		}
	}
	return nil, fmt.Errorf("%w, not %s", want.mismatch(), arg.typed.TypeName())
}

func fromWord(word string, want Type) (value.Value, error) {
	trimmed := strings.TrimSpace(word)
	switch want {
	case Text:
		return value.TextOrBytes(word), nil
	case Any:
		return freeForm(word)
	case Int:
		number, err := strconv.ParseInt(trimmed, 10, 64)
		if err == nil {
			return value.Int(number), nil
		}
		if errors.Is(err, strconv.ErrRange) {
			return nil, errors.New("must be a whole number that fits in 64 bits")
		}
	case Number:
		number, err := strconv.ParseFloat(trimmed, 64)
		if err == nil && !math.IsInf(number, 0) && !math.IsNaN(number) {
			return value.Float(number), nil
		}
	case Bool:
		switch strings.ToLower(trimmed) {
		case "true", "yes", "on", "1":
			return value.Bool(true), nil
		case "false", "no", "off", "0":
			return value.Bool(false), nil
		}
	case List:
		return listFromWord(trimmed)
	case Map:
		return mapFromWord(word)
	}
	return nil, want.mismatch()
}

func listFromWord(word string) (value.Value, error) {
	if !startsCollection(word) {
		list := value.NewList()
		for item := range strings.SplitSeq(word, ",") {
			if item = strings.TrimSpace(item); item != "" {
				list.Items = append(list.Items, value.TextOrBytes(item))
			}
		}
		return list, nil
	}
	parsed, err := collection(word)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", List.mismatch(), err)
	}
	if list, ok := parsed.(*value.List); ok {
		return list, nil
	}
	return value.NewList(parsed), nil
}

func mapFromWord(word string) (value.Value, error) {
	parsed, err := collection(word)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", Map.mismatch(), err)
	}
	if _, ok := parsed.(*value.Map); !ok {
		return nil, Map.mismatch()
	}
	return parsed, nil
}

func (t Type) mismatch() error {
	switch t {
	case Int:
		return errors.New("must be a whole number")
	case Number:
		return errors.New("must be a number")
	case Bool:
		return errors.New("must be true or false")
	case List:
		return errors.New("must be a list, such as a,b or [a, b]")
	case Map:
		return errors.New("must be a map, such as {key: value}")
	default:
		return errors.New("must be text")
	}
}
