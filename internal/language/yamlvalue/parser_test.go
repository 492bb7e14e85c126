package yamlvalue

import (
	"fmt"
	"strings"
	"testing"
)

func TestACallerLowersTheLimit(t *testing.T) {
	parser := Parser{MaxMarks: 20}
	if _, err := parser.ParseTree(strings.Repeat("- a\n", 20)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	for _, text := range []string{strings.Repeat("- a\n", 21), "- &a [1, 2, 3]\n- &b [*a, *a, *a]\n- [*b, *b]\n"} {
		if _, err := parser.ParseTree(text); err == nil || !strings.Contains(err.Error(), "more than 20 ") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestACallerNamesTheOtherLine(t *testing.T) {
	parser := Parser{NameLine: func(line int) string { return fmt.Sprintf("a.sls:%d", line+10) }}
	for _, text := range []string{"a: 1\na: 2\n", "a: &x 1\nb: &x 2\n", "a: [1,\n\n  2\n}"} {
		if _, err := parser.ParseTree(text); err == nil || !strings.Contains(err.Error(), "on a.sls:11") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
