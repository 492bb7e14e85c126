package jobs

import (
	"strings"
	"testing"
)

func TestCallLimits(t *testing.T) {
	large := strings.Repeat("x", MaxWordBytes)
	for _, c := range []struct {
		call  Call
		valid bool
	}{
		{Call{Function: "cmd.run", Words: []string{large}}, true},
		{Call{Function: "cmd.run", Words: []string{large, "x"}}, false},
		{Call{Function: "cmd.run", Words: make([]string, MaxWords)}, true},
		{Call{Function: "cmd.run", Words: make([]string, MaxWords+1)}, false},
		{Call{Function: large[:MaxFunctionName+1]}, false},
		{Call{Function: "cmd run"}, false},
		{Call{}, false},
	} {
		if err := c.call.Validate(); (err == nil) != c.valid {
			t.Errorf("%.20q with %d words: %v", c.call.Function, len(c.call.Words), err)
		}
	}
}
