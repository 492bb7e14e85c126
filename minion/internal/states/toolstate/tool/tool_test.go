package tool

import "testing"

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"from 'https://me:p@ss@a.test/x@v1' to git+http://token@b.test": "from 'https://<redacted>@a.test/x@v1' to git+http://<redacted>@b.test",
		"ssh://git@a.test/x https://a.test me@a.test":                   "ssh://git@a.test/x https://a.test me@a.test",
	} {
		if got := Redact(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
