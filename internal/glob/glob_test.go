package glob

import (
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct{ pattern, fits, misses string }{
		{"", "", "a"},
		{"a*b*c", "a/b\nbc", "abcd"},
		{"*ab", "aab", "aAb"},
		{"?", "日", "ab"},
		{"*??", "日本", "日"},
		{"[!a-c]", "é", "b"},
		{"[à-ü]", "é", "e"},
		{"[^a]", "^", "b"},
		{"[]a]", "]", "["},
		{"[!]]", "a", "]"},
		{"[a-]", "-", "b"},
		{"[a-c-e]", "-", "d"},
		{"[z-ab]", "b", "z"},
		{"[*]", "*", "a"},
		{"[]", "[]", "]"},
		{"a[!", "a[!", "ab"},
		{`\*`, `\a`, "*"},
	} {
		if !Match(c.pattern, c.fits) || Match(c.pattern, c.misses) {
			t.Errorf("%q should match %q and not %q", c.pattern, c.fits, c.misses)
		}
	}
}

func FuzzMatch(f *testing.F) {
	f.Add("w[!a-c]*?[", "web1[")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		if Match(pattern, name) && !Match("*"+pattern+"*", "x"+name+"y") {
			t.Fatal("stars around a match lost it")
		}
		if literal := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(name); !Match(literal, name) {
			t.Fatalf("%q does not match its own name", literal)
		}
	})
}

// With plain backtracking this would never end.
func TestManyStarsStayFast(t *testing.T) {
	if Match(strings.Repeat("*a", 100)+"b", strings.Repeat("a", 255)) {
		t.Error("the glob matched")
	}
}
