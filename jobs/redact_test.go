package jobs

import (
	"slices"
	"testing"

	"brine/internal/value"
)

func TestSecretsInsideAWordAreHidden(t *testing.T) {
	const key = "-----BEGIN OPENSSH PRIVATE KEY-----\nabc\n-----END OPENSSH PRIVATE KEY-----"
	for word, want := range map[string]string{
		"api_key=s":                                   "api_key=<hidden>",
		"private_key=a b":                             "private_key=<hidden>",
		"contents=" + key + "\n":                      "contents=<hidden>\n",
		"http://u:s@h/p":                              "http://u:<hidden>@h/p",
		"source=https://u:s@s@h/a@b":                  "source=https://u:<hidden>@h/a@b",
		"postgres://u:s/s@h/db":                       "postgres://u:<hidden>@h/db",
		"redis://:s@h":                                "redis://:<hidden>@h",
		"git clone https://s@h/r":                     "git clone https://<hidden>@h/r",
		"https://h/?a=1&access_token=s&b=2":           "https://h/?a=1&access_token=<hidden>&b=2",
		"app --password 's s' --api-key=s -v":         "app --password <hidden> --api-key=<hidden> -v",
		"cd /; PGPASSWORD=s psql":                     "cd /; PGPASSWORD=<hidden> psql",
		"curl -H 'Authorization: Bearer s' -u u:s h":  "curl -H 'Authorization: <hidden> -u u:<hidden> h",
		`post -d '{"token": "s s"}'`:                  `post -d '{"token": <hidden>}'`,
		"mysql -u root -ps db":                        "mysql -u root -p<hidden> db",
		"[https://u:s@h]":                             "[https://u:<hidden>@h]",
		"ssh://git@h:22/r http://h:80/a@b":            "",
		"grep x /etc/passwd: a=b; mkdir -p /a":        "",
		"login --password-stdin --user ann; passwd x": "",
	} {
		if want == "" {
			want = word
		}
		shown := Call{Words: []string{word}}.Redacted()
		if shown[0] != want {
			t.Errorf("%q became %q", word, shown[0])
		}
		if again := (Call{Words: shown}).Redacted(); !slices.Equal(again, shown) {
			t.Errorf("%q then became %q", shown, again)
		}
	}
}

func TestSecretsInTypedArgumentsAreHidden(t *testing.T) {
	call := Call{Function: "cp.get_url", Words: []string{`"http:\/\/u:s@h"`}, Forms: string(Positional)}
	if err := call.AddKeyword("sources", value.TextList([]string{"a", "ftp://u:s@h"})); err != nil {
		t.Fatal(err)
	}
	const want = `["http://u:<hidden>@h", {"sources": ["a", "ftp://u:<hidden>@h"]}]`
	if got := string(value.AppendJSON(nil, call.Shown(), -1)); got != want {
		t.Errorf("got %s", got)
	}
	set := Call{Function: "grains.setval", Words: []string{"pin", "s"}}
	if got := set.Redacted("pin"); !slices.Equal(got, []string{"pin", Hidden}) || set.Redacted()[1] != "s" {
		t.Errorf("a secret grain became %q", got)
	}
}

func TestSecretsInTargetsAreHidden(t *testing.T) {
	for _, test := range []struct{ kind, target, want string }{
		{"pillar", "db:password:s s", "db:password:<hidden>"},
		{"grain_pcre", "api_key|s.*", "api_key|<hidden>"},
		{"pillar", "dsn:pg://u:s@h", "dsn:pg://u:<hidden>@h"},
		{"compound", "token* and I@db:token:s or  L@token.a,b", "token* and I@db:token:<hidden> or  L@token.a,b"},
		{"grain", "os:Debian", "os:Debian"},
		{"glob", "secret.example.com", "secret.example.com"},
	} {
		if got := (&Job{Target: test.target, TargetType: test.kind}).RedactedTarget(); got != test.want {
			t.Errorf("%q became %q", test.target, got)
		}
	}
}
