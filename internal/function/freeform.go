package function

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

var (
	// jsonStart matches a word that can only be meant as a map or a list of maps.
	jsonStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\[\s*)?\{\s*("[^"]*"|'[^']*')\s*:`)
	})
	// shellTest matches [ -f x ] and [[ -f x ]], which are also lists of one item.
	shellTest = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\[\[? +[^\s,"'{\[][^\s,]* +[^\s,\]][^,]* \]\]?$`)
	})
)

// freeForm gives a word the type that Salt would, unless that loses what was typed.
func freeForm(word string) (value.Value, error) {
	if word == "None" {
		return value.None{}, nil
	}
	if inner, ok := protectedByQuotes(word); ok {
		return value.TextOrBytes(inner), nil
	}
	trimmed := strings.TrimSpace(word)
	if !startsCollection(trimmed) {
		return losslessScalar(word), nil
	}
	mustParse := jsonStart().MatchString(trimmed)
	closed := strings.HasSuffix(trimmed, "]") || strings.HasSuffix(trimmed, "}")
	if !mustParse && (!closed || shellTest().MatchString(trimmed)) {
		return value.TextOrBytes(word), nil
	}
	parsed, err := collection(trimmed)
	if err == nil && !value.IsScalar(parsed) {
		return parsed, nil
	}
	if err != nil && (mustParse || errors.Is(err, errRepeatedKey)) {
		return nil, fmt.Errorf("is not valid JSON or YAML: %w", err)
	}
	return value.TextOrBytes(word), nil
}

func startsCollection(word string) bool {
	return strings.HasPrefix(word, "[") || strings.HasPrefix(word, "{")
}

// protectedByQuotes finds the quotes that Salt's users add to keep a word from
// being typed, as in "'007'". Any other quotes are part of the text.
func protectedByQuotes(word string) (inner string, ok bool) {
	if len(word) < 2 || (word[0] != '"' && word[0] != '\'') || word[len(word)-1] != word[0] {
		return "", false
	}
	inner = word[1 : len(word)-1]
	if strings.Contains(inner, word[:1]) {
		return "", false
	}
	onlyDigits := strings.Trim(inner, "0123456789") == ""
	return inner, onlyDigits || inner == "None" || startsCollection(inner) || yamlvalue.Scalar(inner) != value.TextOrBytes(inner)
}

// losslessScalar types a word only if the value would be written the same way.
func losslessScalar(word string) value.Value {
	typed, same := yamlvalue.Scalar(word), false
	switch typed := typed.(type) {
	case value.None:
		same = strings.EqualFold(word, "null")
	case value.Bool:
		same = strings.EqualFold(word, strconv.FormatBool(bool(typed)))
	case value.Int:
		same = word == strconv.FormatInt(int64(typed), 10)
	case value.Float:
		same = word == strconv.FormatFloat(float64(typed), 'f', -1, 64)
	}
	if same {
		return typed
	}
	return value.TextOrBytes(word)
}

var (
	errRepeatedKey = errors.New("a map has the same key twice")
	errBareKey     = errors.New("a key has no value; write key: value, with a space after the colon")
)

// collection reads a word as YAML or JSON.
func collection(word string) (value.Value, error) {
	root, err := yamlvalue.ParseTree(word)
	if err == nil {
		return losslessTree(root)
	}
	if fault, ok := errors.AsType[*yamlvalue.Error](err); ok && fault.RepeatedKey != nil {
		return nil, errRepeatedKey
	}
	// YAML refuses some JSON, such as an emoji written as two \u escapes.
	if len(word) <= yamlvalue.MaxSize {
		if parsed, jsonErr := value.ParseJSON([]byte(word)); jsonErr == nil {
			return parsed, nil
		}
	}
	return nil, err
}

func losslessTree(node *yamlvalue.Node) (value.Value, error) {
	switch node.Value.(type) {
	case *value.List:
		list := &value.List{Items: make([]value.Value, len(node.Items))}
		for i, item := range node.Items {
			var err error
			if list.Items[i], err = losslessTree(item); err != nil {
				return nil, err
			}
		}
		return list, nil
	case *value.Map:
		return losslessMap(node)
	default:
		return losslessLeaf(node), nil
	}
}

func losslessMap(node *yamlvalue.Node) (value.Value, error) {
	mapping := value.NewMap()
	for _, entry := range node.Entries {
		if isBareKey(entry) {
			return nil, errBareKey
		}
		item, err := losslessTree(entry.Item)
		if err != nil {
			return nil, err
		}
		mapping.Put(losslessLeaf(entry.Key), item)
	}
	if mapping.Len() < len(node.Entries) {
		return nil, errRepeatedKey
	}
	return mapping, nil
}

// isBareKey finds {name} and {a:1}, which YAML reads as a key without a value.
func isBareKey(entry yamlvalue.Entry) bool {
	return entry.Item.Plain && entry.Item.Text == ""
}

func losslessLeaf(node *yamlvalue.Node) value.Value {
	switch {
	case !node.Plain:
		return node.Value
	case node.Text == "":
		return value.None{}
	}
	// Programs write fractions such as 2.0 and 1e-05 into JSON, and mean numbers.
	number, err := strconv.ParseFloat(node.Text, 64)
	if err == nil && !math.IsInf(number, 0) && !math.IsNaN(number) && value.Repr(value.Float(number)) == node.Text {
		return value.Float(number)
	}
	return losslessScalar(node.Text)
}
