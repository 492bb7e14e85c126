package target_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"brine/internal/target"
	"brine/internal/value"
	"brine/internal/value/valuetest"
)

func refusal(t *testing.T, kind target.Kind, expr string, groups map[string]value.Value) *target.SyntaxError {
	t.Helper()
	parsed, err := target.Parse(kind, expr, target.Options{Nodegroups: groups})
	syntax, ok := errors.AsType[*target.SyntaxError](err)
	if !ok || parsed != nil {
		t.Fatalf("%s %.80q: got %v", kind, expr, err)
	}
	return syntax
}

func TestErrorsPointAtTheMistake(t *testing.T) {
	groups := load(t).nodegroups
	groups["version"] = valuetest.JSON(t, `["web1", 1.10]`)
	groups["regexp"] = value.Text(`web\d`)
	groups["vague"] = valuetest.JSON(t, `["G@os:Debian G@roles:db"]`)
	for _, c := range []struct {
		expr   string
		column int
		says   string
	}{
		{"web1 and", 9, `missing after "and"`},
		{"or web1", 1, `missing before "or"`},
		{"not ()", 6, `missing before ")"`},
		{"a and (b or c", 7, "never closed"},
		{"a)", 2, "closes nothing"},
		{"(a b)", 4, "an operator is missing"},
		{"a AND b", 3, `write "and"`},
		{"NOT a", 1, `write "not"`},
		{"G@os:Amazon Linux", 13, "write ? for a space"},
		{"not L@a, b", 10, "remove the space"},
		{"not G@", 7, "nothing follows"},
		{"not G@os", 9, `no ":" before a value`},
		{"not G@:a", 7, "key is empty"},
		{"not P@os:(?:a|b", 10, "not valid"},
		{"not E@a)|(b", 8, "closes nothing"},
		{"not E@*", 7, "write .* for any text"},
		{`not E@a\d{,2}`, 10, "write {0,n}"},
		{"not L@,", 7, "names no minion"},
		{"not L@a,web*", 9, "cannot be a minion's id"},
		{"not a,b", 6, "put L@ before"},
		{"not web[1", 8, "can contain '['"},
		{"not g@os:Debian", 5, "not a known prefix"},
		{"not S@10.0.0.1/8", 7, "write 10.0.0.0/8 for the network, or 10.0.0.1 for"},
		{"not S@10.0.0.0/33", 16, "from 0 to 32"},
		{"not S@10.0.0.0/255.0.255.0", 16, "nor a netmask"},
		{"not S@::/255.0.0.0", 10, "from 0 to 128"},
		{"not S@fe80::1%eth0", 7, "not an IP address"},
		{"not I@a", 8, "before a value"},
		{"not J|@a|(", 10, "not valid"},
		{"not R@%a", 7, "range server is not supported"},
		{"é\xff", 2, "not valid UTF-8"},
		{"not N@webz", 7, "use one of bylist, class"},
		{"not N@loop_a", 3, "loop_a -> loop_b -> loop_a"},
		{"not N@dangling", 3, `invalid nodegroup "dangling" at column 3: there is no nodegroup "absent"`},
		{"not N@empty", 1, `invalid nodegroup "empty": it is empty`},
		{"not N@version", 7, "with quotes"},
		{"not N@regexp", 4, "E@ before a regular expression"},
		{"not N@vague", 13, "an operator is missing"},
	} {
		if err := refusal(t, target.Compound, c.expr, groups); err.Column() != c.column || !strings.Contains(err.Error(), c.says) {
			t.Errorf("want %q at column %d, got %v", c.says, c.column, err)
		}
	}
}

func TestErrorLayout(t *testing.T) {
	want := `invalid target at column 7: a term is missing before "or"; add one, such as web* or G@os:Debian
    日本 or or a
            ^`
	if got := refusal(t, target.Compound, "日本\tor or a", nil).Error(); got != want {
		t.Errorf("got\n%s", got)
	}
	terms := strings.Repeat("web1 or ", 500)
	lines := strings.Split(refusal(t, target.Compound, terms+"!"+terms, nil).Error(), "\n")
	if len(lines[1]) > 140 || strings.Index(lines[1], "!") != strings.Index(lines[2], "^") {
		t.Errorf("got\n%s\n%s", lines[1], lines[2])
	}
}

func TestEmptyOrUnknownIsRefused(t *testing.T) {
	for _, kind := range []target.Kind{
		target.Glob, target.List, target.PCRE, target.Grain, target.GrainPCRE, target.IPCIDR, target.Nodegroup, target.Compound,
	} {
		for _, expr := range []string{"", " \n"} {
			if err := refusal(t, kind, expr, nil); err.Cause != "it is empty" {
				t.Errorf("%s: got %v", kind, err)
			}
		}
	}
	if err := refusal(t, "", "*", nil); !strings.Contains(err.Fix, "glob, list") {
		t.Errorf("got %v", err)
	}
	if err := refusal(t, target.PCRE, "a)|(.*", nil); !strings.Contains(err.Cause, "not valid") {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	doubling := map[string]value.Value{"g40": value.Text("web1")}
	for level := range 40 {
		doubling[fmt.Sprint("g", level)] = value.Text(fmt.Sprintf("N@g%d or N@g%[1]d", level+1))
	}
	if err := refusal(t, target.Nodegroup, "g0", doubling); !strings.Contains(err.Cause, "terms") {
		t.Errorf("nodegroups that double: got %v", err)
	}
	for _, c := range []struct {
		kind  target.Kind
		limit int
		make  func(size int) string
	}{
		{target.List, target.MaxLength, func(n int) string { return strings.Repeat("a", n) }},
		{target.Glob, target.MaxPatternLength, func(n int) string { return strings.Repeat("a", n) }},
		{target.Grain, target.MaxDelimiters, func(n int) string { return "a" + strings.Repeat(":b", n) }},
		{target.Compound, target.MaxTerms, func(n int) string { return "a" + strings.Repeat(" or a", n-1) }},
		{target.Compound, target.MaxDepth, func(n int) string { return strings.Repeat("not ", n) + "a" }},
		{target.Compound, target.MaxDepth, func(n int) string { return strings.Repeat("(", n) + "a" + strings.Repeat(")", n) }},
	} {
		parse(t, c.kind, c.make(c.limit))
		if err := refusal(t, c.kind, c.make(c.limit+1), nil); !strings.Contains(err.Cause, fmt.Sprint(c.limit)) {
			t.Errorf("over %d: got %v", c.limit, err)
		}
	}
}
