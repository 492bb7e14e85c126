package fetch

import (
	"strings"
	"testing"
)

func TestFilesOfDigests(t *testing.T) {
	right, wrong, weak := strings.Repeat("a", 64), strings.Repeat("b", 64), strings.Repeat("c", 32)
	expand := strings.NewReplacer("RIGHT", right, "WRONG", wrong, "WEAK", weak)
	for _, test := range []struct{ text, hashName, problem string }{
		{text: "RIGHT"},
		{text: "\ufeffsha256=RIGHT\r\n"},
		{text: "RIGHT  another name\n"},
		{text: "WRONG  app.tgz.asc\nRIGHT  app.tgz\nWRONG  my-app.tgz\n# WRONG  app.tgz"},
		{text: "WRONG *x\r\nRIGHT *./app.tgz\r\n"},
		{text: "MD5 (app.tgz) = WEAK\nSHA256 (app.tgz) = RIGHT\nSHA256 (x) = WRONG"},
		{text: "SHA2-256(app.tgz)= RIGHT\nSHA256(x)= WRONG"},
		{text: "x WRONG\napp.tgz\tRIGHT"},
		{text: "x: sha256=WRONG\napp.tgz: sha256=RIGHT"},
		{text: "WRONG  darwin/app.tgz\nRIGHT  linux/app.tgz\nWRONG  app.tgz"},
		{text: "WRONG  old/app.tgz\nRIGHT  app.tgz"},
		{text: "WRONG  x\nRIGHT  /opt/target.tgz"},
		{text: "WRONG  app.tgz\nRIGHT  my (1).tgz", hashName: "my (1).tgz"},
		{text: "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\nRIGHT  app.tgz\nWRONG  x\n-----BEGIN PGP SIGNATURE-----"},
		{text: "WRONG  x\nRIGHT  y", problem: `has no digest for "app.tgz"`},
		{text: "WEAK  x\nWRONG  y", problem: `has no digest for "app.tgz"`},
		{text: "WRONG  a/app.tgz\nRIGHT  b/app.tgz", problem: "has several digests"},
		{text: "<html>Not found</html>", problem: "has no digest in it"},
	} {
		sum, err := chooseDigest(parseDigests([]byte(expand.Replace(test.text))), test.hashName, "/v1/linux/app.tgz", "/opt/target.tgz")
		if test.problem == "" && sum.Digest != right || test.problem != "" && (err == nil || !strings.Contains(err.Error(), test.problem)) {
			t.Errorf("%q: got %v, %v", test.text, sum, err)
		}
	}
}

func FuzzFileOfDigests(f *testing.F) {
	f.Add("SHA256 (a) = "+sha("")+"\n"+sha("x")+" *b", "a")
	f.Fuzz(func(t *testing.T, text, name string) {
		if sum, err := chooseDigest(parseDigests([]byte(text)), name); err == nil && !strings.Contains(strings.ToLower(text), sum.Digest) {
			t.Errorf("made up %v", sum)
		}
	})
}
