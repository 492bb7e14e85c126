//go:build console && unix

package console_test

import (
	"slices"
	"strings"
	"testing"

	"brine/internal/value"
	"brine/test/rig"
)

// modules holds the parts that read a format against another reader of it.
func (s *site) modules(t *testing.T) {
	p := openTab(t, s.url+"/console/")
	const split = `async (line) => { try { return (await import("./data/words.js")).splitWords(line) } catch (error) { return [error.message] } }`
	for _, line := range []string{`a  b`, `'a b'"c d"e`, `'' ""`, `a\ b \'`, `"a\"b\\c\d\$"`, `'a\'`, `env='{A: "b"}' é`} {
		want := strings.Split(strings.TrimSuffix(rig.Run(t, "sh", "-c", `printf '%s\n' `+line).Stdout, "\n"), "\n")
		if got := evaluate[[]string](p, split, line); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, and sh %q", line, got, want)
		}
	}
	for line, want := range map[string]string{`a 'b`: "column 3: the ' is not closed", `"b\"`: `the " is not closed`, `a\`: "nothing follows", `a;b`: "a bare ;"} {
		if got := evaluate[[]string](p, split, line); !strings.Contains(got[0], want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}

	const bothForms = `async (json, packed) => {
		const { canonical, fromBase64, parseJSON, unpack } = await import("./data/values.js");
		return [canonical(parseJSON(json)), canonical(unpack(fromBase64(packed)))];
	}`
	seen := map[string]string{}
	for _, text := range []string{
		`1`, `1.0`, `"1"`, `9007199254740992`, `9007199254740993`, `[]`, `{}`, `[""]`, `["a", "b"]`, `["a,1\"b"]`, `null`, `"null"`,
		`[-1, -33, -200, -40000, -9223372036854775808, 200, 40000, 3000000000, 0.5, true, false, "\\", "\\\"", "é"]`,
		`{"2": {"__proto__": [[]]}, "1": null}`, `{"1": null, "2": {"__proto__": [[]]}}`,
		`["` + strings.Repeat("x", 40) + `", "` + strings.Repeat("y", 300) + `", "` + strings.Repeat("z", 70000) + `"` + strings.Repeat(", 0", 20) + `]`,
	} {
		parsed, err := value.ParseJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		packed, err := value.Pack(parsed)
		if err != nil {
			t.Fatal(err)
		}
		forms := evaluate[[]string](p, bothForms, string(value.AppendJSON(nil, parsed, -1)), packed)
		if other, taken := seen[forms[0]]; taken || forms[0] != forms[1] {
			t.Errorf("%.200s is read as %.200q, and folded with %q", text, forms, other)
		}
		seen[forms[0]] = text
	}
}
