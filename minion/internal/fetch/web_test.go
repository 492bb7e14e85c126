package fetch

import (
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// TestMain starts the proxy first, since net/http reads the environment once.
func TestMain(m *testing.M) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "by proxy") }))
	defer proxy.Close()
	if err := errors.Join(os.Setenv("HTTP_PROXY", proxy.URL), os.Setenv("NO_PROXY", "localhost")); err != nil {
		panic(err)
	}
	m.Run()
}

// site is a web server that counts the downloads of /app.
type site struct {
	*httptest.Server
	downloads atomic.Int32
}

func newSite(t *testing.T, start func(*httptest.Server), plain string) *site {
	s, routes := &site{}, http.NewServeMux()
	routes.HandleFunc("/app", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			s.downloads.Add(1)
		}
		// Servers say this of a .tar.gz, whose digest is of the bytes as they are.
		w.Header().Set("Content-Encoding", "gzip")
		fmt.Fprint(w, "app", r.Referer())
	})
	routes.HandleFunc("/sums", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "%s  x\n%s  app\n", sha("x"), sha("app")) })
	routes.HandleFunc("/private", func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user+":"+password != "me:hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, "private")
	})
	routes.HandleFunc("/stall", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "midway" {
			_ = http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	})
	routes.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1024))
		}
	})
	routes.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") })
	routes.HandleFunc("/busy", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	routes.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	routes.Handle("/moved", http.RedirectHandler(plain+"/app", http.StatusFound))
	s.Server = httptest.NewUnstartedServer(routes)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	start(s.Server)
	t.Cleanup(s.Close)
	return s
}

func (b *bed) expectCached(want int) {
	b.t.Helper()
	if left, _ := os.ReadDir(filepath.Join(b.state, "files")); len(left) != want {
		b.t.Errorf("the cache has %v", left)
	}
}

func TestADownloadIsMadeOnceAndOnlyWhenNeeded(t *testing.T) {
	b, web := newBed(t), newSite(t, (*httptest.Server).Start, "")
	url, sums := web.URL+"/app", b.write("sums", sha("app")+"  app")
	found, err := b.open().Find(t.Context(), Request{Source: url, Hash: web.URL + "/sums"})
	if err != nil {
		t.Fatal(err)
	}
	if same, err := found.SameAs(t.Context(), b.write("target", "app")); !same || err != nil || web.downloads.Load() != 0 {
		t.Errorf("got %v, %v after %d downloads", same, err, web.downloads.Load())
	}
	for _, hash := range []string{sha("app"), "sha256=" + sha("app"), web.URL + "/sums", "salt://sums", sums, "file://" + sums} {
		expectContent(t, b.open(), "app", Request{Source: url, Hash: hash})
	}
	if web.downloads.Load() != 1 {
		t.Errorf("%d downloads", web.downloads.Load())
	}
	if err := os.WriteFile(filepath.Join(b.state, "files", sha("app")), []byte("bad"), 0o600); err != nil {
		t.Fatal(err)
	}
	expectContent(t, b.open(), "app", Request{Source: url, Hash: sha("app")})
	expectContent(t, b.open(), "app", Request{Source: web.URL + "/moved?secret", Hash: fmt.Sprintf("%x", sha512.Sum512([]byte("app")))})
}

func TestADownloadWithoutADigestIsNotKept(t *testing.T) {
	b, web := newBed(t), newSite(t, (*httptest.Server).Start, "")
	s := b.open()
	found, err := s.Find(t.Context(), Request{Source: web.URL + "/app", SkipVerify: true})
	if err != nil {
		t.Fatal(err)
	}
	digest, digestErr := found.Digest(t.Context())
	if _, err := found.Local(t.Context()); errors.Join(err, digestErr) != nil || digest != "sha256="+sha("app") || web.downloads.Load() != 1 {
		t.Errorf("got %s, %v, %v after %d downloads", digest, digestErr, err, web.downloads.Load())
	}
	s.Close()
	b.expectCached(0)
}

func TestFailedDownloadsLeaveNothingAndShowNoSecret(t *testing.T) {
	b, web := newBed(t), newSite(t, (*httptest.Server).Start, "")
	s, base := b.open(), strings.Replace(web.URL, "//", "//me:hunter2@", 1)
	s.web.maxSize = 1 << 16
	for want, request := range map[string]Request{
		"has no source_hash":        {Source: base + "/app?token=hunter2"},
		"but source_hash says":      {Source: base + "/app", Hash: sha("other")},
		"neither a digest nor":      {Source: base + "/app", Hash: "abc"},
		"source_hash: cannot":       {Source: base + "/app", Hash: base + "/nope"},
		`has no digest for "moved"`: {Source: base + "/moved", Hash: base + "/sums"},
		"404 Not Found":             {Source: base + "/nope", SkipVerify: true},
		"401 Unauthorized":          {Source: strings.Replace(base, "me:", "", 1) + "/private", SkipVerify: true},
		"more than 10 times":        {Source: base + "/loop", SkipVerify: true},
		"over the limit":            {Source: base + "/endless", SkipVerify: true},
		"unexpected EOF":            {Source: base + "/cut", SkipVerify: true},
		"not a valid URL":           {Source: strings.Replace(base, "hunter2", "hunter2/x", 1), SkipVerify: true},
	} {
		if err := expectError(t, s, want, request); strings.Contains(err.Error(), "hunter2") || errors.Is(err, fs.ErrNotExist) != (want == "404 Not Found") {
			t.Error(err)
		}
	}
	s.web.stall = 20 * time.Millisecond
	for _, path := range []string{"/stall", "/stall?midway"} {
		_ = expectError(t, s, "has sent nothing for 20ms", Request{Source: web.URL + path, SkipVerify: true})
	}
	b.expectCached(0)
	expectContent(t, b.open(), "private", Request{Source: base + "/private", Hash: sha("private")})
}

func TestTLS(t *testing.T) {
	s, web := newBed(t).open(), newSite(t, (*httptest.Server).StartTLS, newSite(t, (*httptest.Server).Start, "").URL)
	_ = expectError(t, s, "verify_ssl: False", Request{Source: web.URL + "/app", Hash: sha("app")})
	_ = expectError(t, s, "from https to plain http", Request{Source: web.URL + "/moved", SkipVerify: true, SkipTLSCheck: true})
	expectContent(t, s, "app", Request{Source: web.URL + "/moved", Hash: sha("app"), SkipTLSCheck: true})
}

func TestProxyVariables(t *testing.T) {
	// Go never sends a loopback address to a proxy. This one is the same server if the proxy is passed over.
	url := strings.Replace(newSite(t, (*httptest.Server).Start, "").URL, "127.0.0.1", "0.0.0.0", 1)
	expectContent(t, newBed(t).open(), "by proxy", Request{Source: url + "/app", SkipVerify: true})
}

func TestDownloadsAsAlternatives(t *testing.T) {
	b, web := newBed(t), newSite(t, (*httptest.Server).Start, "")
	s, fallback := b.open(), Request{Source: b.write("default", "default")}
	at := func(path string) Request { return Request{Source: web.URL + path, Hash: sha("app")} }
	expectContent(t, s, "default", at("/nope"), fallback)
	_ = expectError(t, s, "503", at("/busy"), fallback)
	expectContent(t, s, "app", at("/busy"), at("/app"), fallback)
	expectContent(t, s, "app", at("/busy"), fallback)
}

func TestShown(t *testing.T) {
	for source, want := range map[string]string{
		"https://u:p@ss@h/a": "https://<redacted>@h/a", "https://token@h/a?sig=1": "https://<redacted>@h/a?...",
		"https://u:1/x@h/a": "https://<redacted>@h/a", "https://h/@scope/a": "https://h/@scope/a",
		"https://h:8/a?u=a@b&sig=1": "https://...", "salt://a?saltenv=b": "salt://a?saltenv=b",
	} {
		if got := Shown(source); got != want {
			t.Errorf("%s: got %s", source, got)
		}
	}
}
