package secret

import (
	"cmp"
	"slices"
	"testing"
)

func TestCredentialsOfURLs(t *testing.T) {
	// An empty hidden or redacted stands for the text itself.
	for _, c := range []struct{ text, secret, hidden, redacted string }{
		{"'https://me:p@ss@h/x@v1'", "p@ss", "'https://me:<hidden>@h/x@v1'", "'https://<redacted>@h/x@v1'"},
		{"git+http://TOKEN@h", "TOKEN", "git+http://<hidden>@h", "git+http://<redacted>@h"},
		{"HTTPS://TOKEN:@h", "TOKEN", "HTTPS://<hidden>@h", "HTTPS://<redacted>@h"},
		{"https://TOKEN:x-oauth-basic@h", "TOKEN", "https://<hidden>@h", "https://<redacted>@h"},
		{"pg://u:a/b@h/db", "a/b", "pg://u:<hidden>@h/db", "pg://<redacted>@h/db"},
		{"pg://u@srv:a%2Fb@h", "a/b", "pg://u@srv:<hidden>@h", "pg://<redacted>@h"},
		{"https://me@corp:pw@h", "pw", "https://<hidden>@h", "https://<redacted>@h"},
		{"ssh://git@h:org/x@v1 https://h me@h http://h:80/a@b http://[::1]:80/a@b https://h/@scope", "", "", ""},
	} {
		if got := InURLs(c.text); c.secret == "" && got != nil || c.secret != "" && !slices.Contains(got, c.secret) {
			t.Errorf("%s: found %q", c.text, got)
		}
		if got := HideInURLs(c.text); got != cmp.Or(c.hidden, c.text) {
			t.Errorf("%s: hidden as %s", c.text, got)
		}
		if got := RedactURLs(c.text); got != cmp.Or(c.redacted, c.text) {
			t.Errorf("%s: redacted as %s", c.text, got)
		}
	}
	if got := ReplaceLogins("ssh://git@h/a https://u:a/b@h/c", ""); got != "ssh://h/a https://h/c" {
		t.Errorf("without logins: %s", got)
	}
}
