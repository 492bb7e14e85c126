// Package valuetest makes values for tests.
package valuetest

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"brine/internal/value"
)

// JSON parses a document that the test knows to be valid.
func JSON(t testing.TB, document string) value.Value {
	t.Helper()
	parsed, err := value.ParseJSON([]byte(document))
	if err != nil {
		t.Fatalf("%s: %v", document, err)
	}
	return parsed
}

// Samples returns the same count values on every run. They have every type,
// and texts rich in what means something to JSON, YAML or a terminal.
func Samples(count int) []value.Value {
	generator := values(3)
	samples := make([]value.Value, count)
	for seed := range samples {
		samples[seed] = generator.Example(seed)
	}
	return samples
}

func values(depth int) *rapid.Generator[value.Value] {
	if depth == 0 {
		return scalars()
	}
	keys, members := scalars(), values(depth-1)
	return rapid.OneOf(
		keys,
		rapid.Map(rapid.SliceOfN(members, 0, 4),
			func(items []value.Value) value.Value { return value.NewList(items...) }),
		rapid.Custom(func(t *rapid.T) value.Value {
			entries := value.NewMap()
			for range rapid.IntRange(0, 4).Draw(t, "size") {
				entries.Put(keys.Draw(t, "key"), members.Draw(t, "item"))
			}
			return entries
		}),
	)
}

func scalars() *rapid.Generator[value.Value] {
	pieces := rapid.SampledFrom([]string{
		" ", "\n", "word ", strings.Repeat("long text ",
			8), "'", `"`, `\`, ":", "#", "-", "?", ",", "[", "}", "\t", "\r",
		"0", "1", ".", "_", "e", "+", "0x", "0o", "no", "null", "~", "<<", "---", "...", "2031-04-05",
		"\x00", "\x1b[2J", "\x7f", "\u0085", "\u009b", "\u00a0", "\u2028", "\u202e", "\u2066",
		"\ufeff", "\ufffd", "é", "日", "🚀",
	})
	return rapid.OneOf(
		rapid.Map(rapid.SliceOfN(pieces, 0, 12),
			func(parts []string) value.Value { return value.Text(strings.Join(parts, "")) }),
		rapid.Map(rapid.String(), func(text string) value.Value { return value.Text(text) }),
		rapid.Map(rapid.Int64(), func(number int64) value.Value { return value.Int(number) }),
		rapid.Map(rapid.Float64(), func(number float64) value.Value { return value.Float(number) }),
		rapid.SampledFrom([]value.Value{value.None{}, value.Bool(true), value.Bool(false)}),
		rapid.Map(rapid.SliceOf(rapid.Byte()), func(data []byte) value.Value { return value.Bytes(data) }),
	)
}
