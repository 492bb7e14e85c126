package secret

import (
	"cmp"
	"encoding/base64"
	"math"
	"slices"
	"strings"
	"testing"

	"brine/internal/value"
)

const pem = "-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2VuBCIEIFirstLine\nAg==\n-----END PRIVATE KEY-----\n"

func maskOf(secrets ...string) Mask { return Mask{}.With(NewSet(nil, secrets)) }

func parse(t *testing.T, text string) value.Value {
	t.Helper()
	parsed, err := value.ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestFind(t *testing.T) {
	t.Parallel()
	pillar := parse(t, `{"db": {"host": "db1", "password": "one", "password_file": "/etc/pw", "token_path": "a/b"},
		"secrets": {"deep": [{"x": "two"}, 345, true, null]}, "dsn": "pg://app:f%40ur@db1/x", "license": "five",
		"tls": "-----BEGIN EC PRIVATE KEY-----"}`)
	want := []string{"one", "a/b", "two", "345", "f%40ur", "f@ur", "five", "-----BEGIN EC PRIVATE KEY-----"}
	if got := (Keys{"license"}).Find(pillar); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

var textCases = []struct {
	secrets    []string
	text, want string
}{
	{[]string{"hunter2"}, "mysql -phunter2 hunter hunter22", "mysql -p<hidden> hunter <hidden>2"},
	{[]string{" hunter2\n"}, "a hunter2", "a <hidden>"},
	{[]string{"abcdefgh", "efghijkl", "abcdef"}, "abcdefghijkl abcdefg", "<hidden> <hidden>g"},
	{[]string{"aaaaaa"}, strings.Repeat("a", 300) + "b", "<hidden>b"},
	{[]string{"root"}, "root chroot rooted /root/", "<hidden> chroot rooted /<hidden>/"},
	{[]string{"1"}, "1 of 1\ntoken = 1\n\"db_pass\": \"1\" token=12", "1 of 1\ntoken = <hidden>\n\"db_pass\": \"<hidden>\" token=12"},
	{[]string{"True", "no", " "}, "password: True, PasswordAuthentication no", "password: True, PasswordAuthentication no"},
	{[]string{`it's "é" &/x`}, `it's \"\u00e9\" &/x, it'"'"'s "é" &/x, it%27s%20%22%C3%A9%22%20%26/x`, "<hidden>, <hidden>, <hidden>"},
	{[]string{"hunter2"}, "aHVudGVyMg== aHVudGVyMgo=", "<hidden> <hidden>"},
	{[]string{pem}, "key: |\n  MC4CAQAwBQYDK2VuBCIEIFirstLine\n  Ag==\nx", "key: |\n  <hidden>\n  <hidden>\nx"},
	{[]string{pem}, pem + "x", "<hidden>\nx"},
	{[]string{"0123456789abcdefghijklmnop"}, `"0123456789abcdefgh" is wrong, 0123456789abcdefgX`, `"<hidden>" is wrong, 0123456789abcdefgX`},
	{[]string{"https://example.com/hooks/T0"}, "https://example.com/hooks", "https://example.com/hooks"},
}

func TestText(t *testing.T) {
	t.Parallel()
	for _, c := range textCases {
		if got := maskOf(c.secrets...).Text(c.text); got != c.want {
			t.Errorf("with %q:\n got %q\nwant %q", c.secrets, got, c.want)
		}
	}
}

func TestAStreamIsMaskedWhereverItIsCut(t *testing.T) {
	t.Parallel()
	for _, c := range textCases {
		mask := maskOf(c.secrets...)
		for size := 1; size <= len(c.text); size++ {
			var out strings.Builder
			writer := Writer{To: &out, Mask: func() Mask { return mask }}
			for piece := range slices.Chunk([]byte(c.text), size) {
				_, _ = writer.Write(piece)
			}
			if err := writer.Flush(); err != nil || out.String() != c.want {
				t.Fatalf("in pieces of %d: got %q, want %q: %v", size, out.String(), c.want, err)
			}
		}
	}
}

func TestAStreamHoldsBackOnlyWhatMayBeASecret(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	writer := Writer{To: &out, Mask: func() Mask { return maskOf("hunter2") }}
	if _, _ = writer.Write([]byte("a line\nhunt")); out.String() != "a line\n" {
		t.Errorf("got %q", out.String())
	}
}

func TestASecretWithinBase64(t *testing.T) {
	t.Parallel()
	for _, user := range []string{"a:", "ab:", "abc:"} {
		header := base64.StdEncoding.EncodeToString([]byte(user + "long-password!"))
		if got := maskOf("long-password").Text(header); len(got) > len(Hidden)+10 {
			t.Errorf("%s became %s", header, got)
		}
	}
}

func TestAHunkWithASecretHidesWhatItReplaces(t *testing.T) {
	t.Parallel()
	const other = "@@ -9 +9 @@\n-port=1\n+port=2\n"
	got := maskOf("hunter2").Text("--- \n+++ \n@@ -1,2 +1,2 @@\n user=app\n-pw=earlier\n+pw=hunter2\n" + other + "hunter2")
	if want := "--- \n+++ \n@@ -1,2 +1,2 @@\n user=app\n-<hidden>\n+pw=<hidden>\n" + other + "<hidden>"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestValue(t *testing.T) {
	t.Parallel()
	mask := maskOf("first-one", "second-one", "managed", "result", "123456", "7")
	for data, want := range map[string]string{
		`{"file_|-first-one_|-x_|-managed": {"result": true}, "file_|-second-one_|-x_|-managed": {"name": "result"}}`: `
		 {"file_|-<hidden>_|-x_|-managed": {"result": true}, "file_|-<hidden>_|-x (2)_|-managed": {"name": "<hidden>"}}`,
		`{"first-one": 1, "<hidden>": 2}`:                 `{"<hidden> (2)": 1, "<hidden>": 2}`,
		`[123456, 7, {"token": 7, "count": 7}]`:           `["<hidden>", 7, {"token": "<hidden>", "count": 7}]`,
		`{"before": "earlier", "after": "x first-one"}`:   `{"before": "<hidden>", "after": "x <hidden>"}`,
		`{"new": {"a": "first-one"}, "old": {"a": "b"}}`:  `{"new": {"a": "<hidden>"}, "old": "<hidden>"}`,
		`{"old": null, "new": "first-one", "other": "x"}`: `{"old": null, "new": "<hidden>", "other": "x"}`,
	} {
		original := parse(t, data)
		if got := mask.Value(original); !value.Equal(got, parse(t, want)) || !value.Equal(original, parse(t, data)) {
			t.Errorf("%s became %s", data, value.Repr(got))
		}
	}
	harmless := value.NewList(value.Float(math.NaN()), value.Bytes("\xff"), value.NewMap().Set("a", value.Text("b")))
	if mask.Value(harmless) != value.Value(harmless) {
		t.Error("a value without secrets was copied")
	}
	if got := mask.Value(value.Bytes("\xfffirst-one")); got != value.Bytes("\xff"+Hidden) {
		t.Errorf("got %q", got)
	}
}

func TestADiffLosesWhatTheFileHadUnderASecretKey(t *testing.T) {
	t.Parallel()
	const header = "-password=outside\n@@ -1,9 +1,2 @@\n"
	for line, want := range map[string]string{
		"-password=old one\n":            "-password=<hidden>\n",
		"-export DB_PASS='old'\r\n":      "-export DB_PASS=<hidden>\r\n",
		`-  "apiKey": "old",`:            `-  "apiKey": <hidden>`,
		"   - pin: 12\n":                 "   - pin: <hidden>\n",
		"-host=db1\n":                    "",
		"+token=from-the-state\n":        "",
		"-PasswordAuthentication = no\n": "",
		"-password_file: /etc/pw\n":      "",
		"-secrets: {\n":                  "",
	} {
		if got := (Mask{Rule(Keys{"pin"})}).Text(header + line); got != header+cmp.Or(want, line) {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func TestHide(t *testing.T) {
	t.Parallel()
	given := parse(t, `{"os": "x", "token": "x", "a": [{"creds": {"n": 1, "on": true}}], "pw_file": "/p",
		"u": "a://b:c@d"}`)
	want := parse(t, `{"os": "x", "token": "<hidden>", "a": [{"creds": {"n": "<hidden>", "on": true}}], "pw_file": "/p",
		"u": "<hidden>"}`)
	if got := Keys(nil).Hide(given); !value.Equal(got, want) {
		t.Errorf("got %s", value.Repr(got))
	}
}
