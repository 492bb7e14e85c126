package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rs/zerolog"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// maxCount bounds the keys that count things.
const maxCount = 10_000_000

// mustBe quotes the value, so it is not for secrets. It leaves out a value with
// spaces, since a wrongly indented line, secret or not, joins the value above it.
func mustBe(node *yamlvalue.Node, format string, args ...any) error {
	allowed := fmt.Sprintf(format, args...)
	switch {
	case !value.IsScalar(node.Value):
		return fmt.Errorf("must be %s, not a %s", allowed, node.Value.TypeName())
	case strings.ContainsAny(node.Text, " \n"):
		return fmt.Errorf("must be %s", allowed)
	default:
		return fmt.Errorf("must be %s, not %.80q", allowed, node.Text)
	}
}

// text keeps what was typed, so that 007 and no are not a number and a boolean.
func text(node *yamlvalue.Node) (string, error) {
	if !value.IsScalar(node.Value) {
		return "", mustBe(node, "text (in quotes, if it starts with [ or {)")
	}
	return strings.TrimSpace(node.Text), nil
}

// texts reads a list of scalars as they were typed.
func texts(node *yamlvalue.Node) ([]string, bool) {
	var all []string
	for _, item := range node.Items {
		if !value.IsScalar(item.Value) || (item.Plain && item.Text == "") {
			return nil, false
		}
		all = append(all, item.Text)
	}
	return all, isList(node)
}

func boolean(node *yamlvalue.Node) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(node.Text)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	default:
		return false, mustBe(node, "true or false")
	}
}

// numberText drops the underscores that YAML allows between digits.
func numberText(node *yamlvalue.Node) string {
	if _, isInt := node.Value.(value.Int); isInt {
		return strings.ReplaceAll(node.Text, "_", "")
	}
	return strings.TrimSpace(node.Text)
}

func integer(least, most int) valueType[int] {
	name := fmt.Sprintf("whole number from %d to %d", least, most)
	return takes(name, func(node *yamlvalue.Node) (int, error) {
		number, err := strconv.Atoi(numberText(node))
		if err != nil || number < least || number > most {
			return 0, mustBe(node, "a %s", name)
		}
		return number, nil
	})
}

// upTo describes a list with a limit.
func upTo(most int, items string) string { return fmt.Sprintf("list of up to %d %s", most, items) }

func trueOrFalse() valueType[bool] { return takes("boolean", boolean) }

func oneOf(choices ...string) valueType[string] {
	name := "one of " + strings.Join(choices, ", ")
	return takes(name, func(node *yamlvalue.Node) (string, error) {
		if !slices.Contains(choices, node.Text) {
			return "", mustBe(node, "%s", name)
		}
		return node.Text, nil
	})
}

const logLevels = "trace, debug, info, warning, error, critical or quiet"

func logLevel(node *yamlvalue.Node) (zerolog.Level, error) {
	switch strings.ToLower(strings.TrimSpace(node.Text)) {
	case "all", "garbage", "trace":
		return zerolog.TraceLevel, nil
	case "debug":
		return zerolog.DebugLevel, nil
	case "profile", "info":
		return zerolog.InfoLevel, nil
	case "warning", "warn":
		return zerolog.WarnLevel, nil
	case "error":
		return zerolog.ErrorLevel, nil
	case "critical":
		return zerolog.FatalLevel, nil
	case "quiet":
		return zerolog.Disabled, nil
	default:
		return 0, mustBe(node, logLevels)
	}
}
