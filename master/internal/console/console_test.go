package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"
)

func fetch(target string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, target, nil))
	return answer
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		path, kind, text string
		status           int
	}{
		{"/console/", "text/html", "<title>Brine", 200},
		{"/console/main.js", "text/javascript", "import", 200},
		{"/console/style/base.css", "text/css", "prefers-color-scheme", 200},
		{"/console/functions.json", "application/json", `"name":"test.ping"`, 200},
		{"/console/pages", "text/plain", "no such file", 404},
		{"/console/../console.go", "text/plain", "no such file", 404},
	} {
		answer := fetch(c.path)
		header := answer.Header()
		if answer.Code != c.status || !strings.HasPrefix(header.Get("Content-Type"), c.kind) || !strings.Contains(answer.Body.String(), c.text) {
			t.Errorf("%s: got %d %s %.80q", c.path, answer.Code, header.Get("Content-Type"), answer.Body)
		}
		got := header.Get("Content-Security-Policy")
		for _, rule := range []string{"default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'"} {
			if !strings.Contains(got, rule) || strings.Contains(got, "unsafe") {
				t.Errorf("%s: the policy %q is looser than %s", c.path, got, rule)
			}
		}
		if got := header.Get("Referrer-Policy"); got != "no-referrer" {
			t.Errorf("%s: Referrer-Policy is %q", c.path, got)
		}
	}
}

// With no build step, nothing else finds a broken import without a browser.
func TestFilesNeedOnlyEachOtherAndParseNoMarkup(t *testing.T) {
	reference := regexp.MustCompile(`(?:^import .* from |<(?:link|script|img) [^>]*(?:href|src)=)"([^"]+)"`)
	banned := regexp.MustCompile(`(inner|outer|Adjacent)HTML|DOMParser|document\.write|\beval\(|@import|url\(`)
	references := 0
	err := fs.WalkDir(static, "static", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name = strings.TrimPrefix(name, "static/")
		for line := range strings.Lines(fetch(root + name).Body.String()) {
			if banned.MatchString(line) {
				t.Errorf("%s has %s", name, line)
			}
			if found := reference.FindStringSubmatch(line); found != nil {
				if references++; fetch(path.Join(root, path.Dir(name), found[1])).Code != http.StatusOK {
					t.Errorf("%s needs %s, which is not served", name, found[1])
				}
			}
		}
		return nil
	})
	if err != nil || references == 0 {
		t.Fatalf("found %d references: %v", references, err)
	}
}

func TestTheFunctionsAreEncodedOnce(t *testing.T) {
	if allocations := testing.AllocsPerRun(3, func() { _, _ = read("functions.json") }); allocations > 0 {
		t.Errorf("each request makes %.0f allocations", allocations)
	}
}
