package yamlvalue

import (
	"encoding/base64"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"brine/internal/value"
)

// maxNumberLength limits the work spent on a scalar that looks like a number.
const maxNumberLength = 400

// The spellings of numbers in YAML 1.1.
var (
	integerPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[-+]?(0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)$`)
	})
	floatPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(([-+]?\d[\d_]*\.|\.\d)[\d_]*([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*)$`)
	})
)

// Scalar returns what text means when it stands in a document without quotes.
// A number that does not fit in 64 bits stays text, so that no digit is lost.
func Scalar(text string) value.Value {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return value.None{}
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return value.Bool(true)
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return value.Bool(false)
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return value.Float(math.Inf(1))
	case "-.inf", "-.Inf", "-.INF":
		return value.Float(math.Inf(-1))
	case ".nan", ".NaN", ".NAN":
		return value.Float(math.NaN())
	}
	if len(text) > maxNumberLength || !strings.ContainsAny(text[:1], "0123456789+-.") {
		return value.TextOrBytes(text)
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(number, 10) == text {
		return value.Int(number)
	}
	switch {
	case strings.Trim(text, "0123456789abcdefABCDEFx_:.+-") != "" || strings.Count(text, ".") > 1:
		// Such as 10s or 0.0.0.0. A daemon whose settings have no other numbers never compiles the patterns.
		return value.TextOrBytes(text)
	case integerPattern().MatchString(text):
		return integer(text)
	case floatPattern().MatchString(text):
		return float(text)
	default:
		return value.TextOrBytes(text)
	}
}

func integer(text string) value.Value {
	digits, base := strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", ""), 10
	switch {
	case strings.HasPrefix(digits, "0b"):
		digits, base = digits[2:], 2
	case strings.HasPrefix(digits, "0x"):
		digits, base = digits[2:], 16
	case digits[0] == '0' && text[0] != '0':
		// Salt reads 0644 as decimal for the sake of file modes, but not -0644.
		base = 8
	}
	total := new(big.Int)
	for part := range strings.SplitSeq(digits, ":") {
		number, ok := new(big.Int).SetString(part, base)
		if !ok {
			return value.Text(text)
		}
		total.Mul(total, big.NewInt(60)).Add(total, number)
	}
	if text[0] == '-' {
		total.Neg(total)
	}
	if !total.IsInt64() {
		return value.Text(text)
	}
	return value.Int(total.Int64())
}

func float(text string) value.Value {
	total := 0.0
	for part := range strings.SplitSeq(strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", ""), ":") {
		number, err := strconv.ParseFloat(part, 64)
		if err != nil {
			return value.Text(text)
		}
		total = total*60 + number
	}
	if text[0] == '-' {
		total = -total
	}
	return value.Float(total)
}

func buildScalar(source *yaml.Node) (*Node, error) {
	node := &Node{Line: source.Line, Column: source.Column, Text: source.Value, Plain: source.Style == 0}
	switch {
	case source.Style&yaml.SingleQuotedStyle != 0:
		node.Style = SingleQuoted
	case source.Style&yaml.DoubleQuotedStyle != 0:
		node.Style = DoubleQuoted
	case source.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		node.Style = Block
	}
	switch {
	case node.Plain:
		node.Value = Scalar(node.Text)
	case source.Style&yaml.TaggedStyle == 0:
		node.Value = value.TextOrBytes(node.Text)
	default:
		var ok bool
		if node.Value, ok = tagged(source.Tag, node.Text); !ok {
			return nil, errorAt(source,
				"the tag (!) is unknown or does not fit its value; put text that starts with ! in quotes")
		}
	}
	return node, nil
}

func tagged(tag, text string) (value.Value, bool) {
	switch tag {
	case "!!str", "!!python/unicode", "!!timestamp":
		return value.TextOrBytes(text), true
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		return value.Bytes(data), err == nil
	case "!!null":
		return value.None{}, true
	case "!!bool":
		truth, ok := Scalar(strings.ToLower(text)).(value.Bool)
		return truth, ok
	case "!!int":
		number, ok := Scalar(text).(value.Int)
		return number, ok
	case "!!float":
		if number, ok := Scalar(text).(value.Float); ok {
			return number, true
		}
		number, err := strconv.ParseFloat(text, 64)
		return value.Float(number), err == nil
	default:
		return nil, false
	}
}
