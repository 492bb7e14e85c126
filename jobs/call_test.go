package jobs

import (
	"slices"
	"strings"
	"testing"

	"brine/internal/value"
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

func TestRedactedHidesOnlySecretKeywords(t *testing.T) {
	call := Call{Words: []string{"password=a=b", "cwd=/", "env", "echo env=1"}}
	if got := call.Redacted(); !slices.Equal(got, []string{"password=<hidden>", "cwd=/", "env", "echo env=1"}) || call.Words[0] != "password=a=b" {
		t.Errorf("%q became %q", call.Words, got)
	}
}

func TestTheArgumentsOfAScheduledFunctionAreHidden(t *testing.T) {
	call := Call{Function: "schedule.add", Words: []string{"job_args=[a]", "kwargs={b: c}", "hours=1"}}
	if got := strings.Join(call.Redacted(), " "); got != "job_args=<hidden> kwargs=<hidden> hours=1" {
		t.Fatal(got)
	}
}

func TestRedactedHidesSecretsInOtherForms(t *testing.T) {
	for word, want := range map[string]string{
		"DB_PASSWORD=s":  "DB_PASSWORD=<hidden>",
		" pillar={a: s}": " pillar=<hidden>",
		"{x: {cmd.run: [{name: a=b}, {env: [s]}]}}": "<hidden>",
		`data={"pillar" : {"a": "s"}}`:              "data=<hidden>",
		"names=[ls, env=s]":                         "names=<hidden>",
		"{db_password: s":                           "<hidden>",
		"{saltenv: base, name: env}":                "{saltenv: base, name: env}",
		"[ -f /etc/passwd ] && a=b":                 "[ -f /etc/passwd ] && a=b",
	} {
		if got := (Call{Words: []string{word}}).Redacted()[0]; got != want {
			t.Errorf("%q became %q", word, got)
		}
	}
	if got := (Call{Function: "hashutil.hmac_compute", Words: []string{"text", "s"}}).Redacted(); !slices.Equal(got, []string{"text", "<hidden>"}) {
		t.Errorf("a secret by position became %q", got)
	}
}

func TestShownArgumentsHaveTheirTypes(t *testing.T) {
	call := Call{Function: "state.apply", Words: []string{"test=True"}}
	call.AddValue(value.Text("nginx"))
	for _, name := range []string{"queue", "pillar"} {
		if err := call.AddKeyword(name, value.Bool(true)); err != nil {
			t.Fatal(err)
		}
	}
	if got := string(value.AppendJSON(nil, call.Shown(), -1)); got != `["test=True", "nginx", {"queue": true, "pillar": "<hidden>"}]` {
		t.Errorf("got %s", got)
	}
}
