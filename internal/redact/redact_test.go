package redact

import (
	"slices"
	"strings"
	"testing"

	"brine/internal/function"
	"brine/internal/secret"
	"brine/internal/value"
	"brine/jobs"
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
		shown := Words(nil, jobs.Call{Words: []string{word}}, nil)
		if shown[0] != want {
			t.Errorf("%q became %q", word, shown[0])
		}
		if again := Words(nil, jobs.Call{Words: shown}, nil); !slices.Equal(again, shown) {
			t.Errorf("%q then became %q", shown, again)
		}
	}
}

func TestSecretsInTypedArgumentsAreHidden(t *testing.T) {
	call := jobs.Call{Function: "cp.get_url", Words: []string{`"http:\/\/u:s@h"`}, Forms: string(jobs.Positional)}
	if err := call.AddKeyword("sources", value.TextList([]string{"a", "ftp://u:s@h"})); err != nil {
		t.Fatal(err)
	}
	const want = `["http://u:<hidden>@h", {"sources": ["a", "ftp://u:<hidden>@h"]}]`
	if got := string(value.AppendJSON(nil, Arguments(nil, call, nil), -1)); got != want {
		t.Errorf("got %s", got)
	}
	setval := &function.Spec{Traits: function.ShowsGrains, Params: []function.Param{{Name: "key"}, {Name: "val"}}}
	set := jobs.Call{Words: []string{"pin", "s"}}
	got := Words(setval, set, secret.Keys{"pin"})
	if !slices.Equal(got, []string{"pin", secret.Hidden}) || Words(setval, set, nil)[1] != "s" {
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
		if got := Target(&jobs.Job{Target: test.target, TargetType: test.kind}, nil); got != test.want {
			t.Errorf("%q became %q", test.target, got)
		}
	}
}

func TestWordsHidesOnlySecretKeywords(t *testing.T) {
	call := jobs.Call{Words: []string{"password=a=b", "cwd=/", "env", "echo env=1"}}
	if got := Words(nil, call, nil); !slices.Equal(got, []string{"password=<hidden>", "cwd=/", "env", "echo env=1"}) || call.Words[0] != "password=a=b" {
		t.Errorf("%q became %q", call.Words, got)
	}
}

func TestDeclaredSecretsAreHidden(t *testing.T) {
	spec := function.Declare[*struct {
		User  string `arg:"user"`
		Hash  string `arg:"hash,secret"`
		Force bool   `arg:"force,option"`
		Seed  string `arg:"seed,option,secret"`
	}](function.Spec{})
	for line, want := range map[string]string{
		"ann s force=True seed=s": "ann <hidden> force=True seed=<hidden>",
		"force=True ann cw==":     "force=True <hidden> <hidden>",
		"hash=s user=ann":         "hash=<hidden> <hidden>",
	} {
		if got := strings.Join(Words(&spec, jobs.Call{Words: strings.Fields(line)}, nil), " "); got != want {
			t.Errorf("%s became %s", line, got)
		}
	}
}

func TestWordsHidesSecretsInOtherForms(t *testing.T) {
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
		if got := Words(nil, jobs.Call{Words: []string{word}}, nil)[0]; got != want {
			t.Errorf("%q became %q", word, got)
		}
	}
}

func TestShownArgumentsHaveTheirTypes(t *testing.T) {
	call := jobs.Call{Function: "state.apply", Words: []string{"test=True"}}
	call.AddValue(value.Text("nginx"))
	for _, name := range []string{"queue", "pillar"} {
		if err := call.AddKeyword(name, value.Bool(true)); err != nil {
			t.Fatal(err)
		}
	}
	if got := string(value.AppendJSON(nil, Arguments(nil, call, nil), -1)); got != `["test=True", "nginx", {"queue": true, "pillar": "<hidden>"}]` {
		t.Errorf("got %s", got)
	}
}
