package pyregexp

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"
)

func sub(ctx context.Context, source, with, text string, flags Flags) (string, error) {
	pattern, err := Compile(source, flags)
	if err != nil {
		return "", err
	}
	pattern.compiled.MatchTimeout = 200 * time.Millisecond
	template, err := pattern.Template(with)
	if err != nil {
		return "", err
	}
	result, _, err := pattern.Replace(ctx, text, Substitution{With: template, MaxLength: 1 << 16})
	return result, err
}

func TestReplaceGivesWhatPythonGives(t *testing.T) {
	for _, c := range []struct {
		pattern, with, text string
		flags               Flags
		want                string
	}{
		{`(?P<k>\w+)=(\d+)`, `\2=\1 \g<k>\g<2>0 \g<0>`, "a=1", 0, "1=a a10 a=1"},
		{`a`, `$1 $& \\ \. \t\101\0`, "a", 0, "$1 $& \\ \\. \tA\x00"},
		{`(a)|(b)`, `[\1\2]`, "ab", 0, "[a][b]"},
		{`x*`, `-`, "abxd", 0, "-a-b--d-"},
		{`b$`, `X`, "b\nb\n", 0, "b\nX\n"},
		{`b$`, `X`, "b\nb\n", Multiline, "X\nX\n"},
		{`(?m)b$`, `X`, "b\nb\n", 0, "X\nX\n"},
		{`b\Z`, `X`, "b\n", 0, "b\n"},
		{`[$]a{,2}\$`, `X`, "$aa$", 0, "X"},
		{`(?<!#)(?P<q>['"]).(?P=q)`, `X`, `#'a' "b"`, 0, `#'a' X`},
		{`A . b # why`, `X`, "a\nB", IgnoreCase | DotAll | Verbose, "X"},
		{`(.+)=`, `\1:`, "\xe9\xff\uFFFD=\x80", 0, "\xe9\xff\uFFFD:\x80"},
		{"\xe9", "\xe8", "\xe9\xff", 0, "\xe8\xff"},
	} {
		if got, err := sub(t.Context(), c.pattern, c.with, c.text, c.flags); got != c.want || err != nil {
			t.Errorf("%q to %q: got %q, %v; want %q", c.pattern, c.with, got, err, c.want)
		}
	}
}

func TestMistakesAreRefused(t *testing.T) {
	for _, with := range []string{`\2`, `\g<x>`, `\g<-1>`, `\g<1`, `\g`, `C:\dir`, `end\`, `\777`} {
		if _, err := sub(t.Context(), "(a)", with, "b", 0); err == nil {
			t.Errorf("%q was taken", with)
		}
	}
	for _, source := range []string{"(", "[a", `\`, strings.Repeat("a", MaxLength+1)} {
		if _, err := Compile(source, 0); err == nil {
			t.Errorf("%.20q was taken", source)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	if _, err := sub(t.Context(), `(a|aa)+$`, "", strings.Repeat("a", 80)+"-secret", Multiline); !errors.Is(err,
		regexp2.ErrMatchTimeout) || strings.Contains(err.Error(), "secret") {
		t.Errorf("slow pattern: %v", err)
	}
	if _, err := sub(t.Context(), ``, strings.Repeat("x", 1000), strings.Repeat("a", 1000), 0); !errors.Is(err,
		ErrTooLong) {
		t.Errorf("long result: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sub(ctx, `a`, "b", "aaa", 0); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func TestParseFlags(t *testing.T) {
	if got, err := ParseFlags([]string{"ignorecase", "24"}); got != IgnoreCase|Multiline|DotAll || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	for _, word := range []string{"GLOBAL", "1", "-8"} {
		if _, err := ParseFlags([]string{word}); err == nil {
			t.Errorf("%s was taken", word)
		}
	}
}

func FuzzReplace(f *testing.F) {
	f.Add(`(?P<a>.)[^]$]{,2}$`, `\g<a>\1\012`, "ab\xff\n")
	f.Fuzz(func(t *testing.T, source, with, text string) {
		_, _ = sub(t.Context(), source, with, text, 0)
		if got, err := sub(t.Context(), `(?s).`, `\g<0>`, text, 0); err == nil && got != text {
			t.Errorf("%q became %q", text, got)
		}
	})
}
