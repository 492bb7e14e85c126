package pyregexp

import (
	"reflect"
	"testing"
)

func TestFindGivesTheGroups(t *testing.T) {
	pattern, err := Compile(`(a)?(?P<name>b)(c*)`, 0)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]*Match{
		"ab": {true, []Group{{"a", true}, {"b", true}, {"", true}}},
		"xb": {false, []Group{{"", false}, {"b", true}, {"", true}}},
		"x":  nil,
	} {
		if got, err := pattern.Find(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestUnicodeWidensTheClasses(t *testing.T) {
	for source, want := range map[string]string{
		`\w+`: "X-X\u00a0X", `[\w-]+`: "X\u00a0X", `[^\w]`: "éaX٣Xb", `\W`: "éaX٣Xb", `\d`: "éa-X\u00a0b",
		`\s`: "éa-٣Xb", `\S+`: "X\u00a0X",
		`[\\w]`: "éa-٣\u00a0b", `[\s-]`: "éaX٣Xb",
	} {
		if got, err := sub(t.Context(), source, "X", "éa-٣\u00a0b", Unicode); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestEscapedTextMatchesOnlyItself(t *testing.T) {
	const text = "a.b* (c)[d]{1}|^$\\ #~&-+?\t\n_/é"
	if got, err := sub(t.Context(), Escape(text), "X", "<"+text+">", Verbose); got != "<X>" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
