package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"brine/internal/version"
	"brine/minion/internal/system/safefs"
)

const (
	// stallLimit is how long a server may send nothing.
	stallLimit   = time.Minute
	maxDownload  = 64 << 30
	maxRedirects = 10
)

// web makes the HTTP requests of one run.
type web struct {
	stall   time.Duration
	maxSize int64
	// checking and trusting are made at their first use. The second takes any certificate.
	checking, trusting *http.Transport
}

// Shown returns a source without the user, password and query of a URL, any of which may be a secret.
// It does not parse the URL, since a password with a stray slash must be hidden too.
func Shown(source string) string {
	scheme, rest, isURL := strings.Cut(source, "://")
	if !isURL || scheme == "salt" {
		return source
	}
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && strings.ContainsAny(authority, ":@") {
		if strings.Contains(rest[:at], "?") {
			return scheme + "://..."
		}
		rest = "<redacted>" + rest[at:]
	}
	if before, _, found := strings.Cut(rest, "?"); found {
		rest = before + "?..."
	}
	return scheme + "://" + rest
}

func parseWebURL(source string) (*url.URL, error) {
	parsed, err := url.Parse(source)
	if err != nil || parsed.Host == "" {
		// The parser's message quotes the URL.
		return nil, fmt.Errorf("%.500q is not a valid URL: check its host, and write characters such as / # and %% in a password as %%XX", Shown(source))
	}
	return parsed, nil
}

func (w *web) transport(skipTLSCheck bool) *http.Transport {
	transport := &w.checking
	if skipTLSCheck {
		transport = &w.trusting
	}
	if *transport == nil {
		// Decompressing would give other bytes than those that the digest is of.
		*transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, DisableCompression: true,
			TLSClientConfig: &tls.Config{InsecureSkipVerify: skipTLSCheck},
		}
	}
	return *transport
}

func (w *web) close() {
	for _, transport := range []*http.Transport{w.checking, w.trusting} {
		if transport != nil {
			transport.CloseIdleConnections()
		}
	}
}

func (f *File) checkRedirect(next *http.Request, before []*http.Request) error {
	next.Header.Del("Referer")
	switch {
	case len(before) > maxRedirects:
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	case f.url.Scheme == "https" && next.URL.Scheme != "https" && (f.expected.Form == "" || next.URL.User != nil):
		return errors.New("it redirects from https to plain http: name the http URL, if you trust it")
	default:
		return nil
	}
}

// exchange makes a request, and gives use the response, whose body fails if it stalls.
func (w *web) exchange(ctx context.Context, method string, f *File, use func(*http.Response, io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(w.stall, func() { cancel(fmt.Errorf("the server has sent nothing for %v", w.stall)) })
	defer stalled.Stop()

	request := &http.Request{Method: method, URL: f.url, Header: http.Header{"User-Agent": {"brine/" + version.Release}}}
	client := http.Client{Transport: w.transport(f.skipTLSCheck), CheckRedirect: f.checkRedirect}
	response, err := client.Do(request.WithContext(ctx))
	if err == nil {
		defer response.Body.Close()
		err = use(response, watched{response.Body, func() { stalled.Reset(w.stall) }})
	}
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // The outer error quotes the URL.
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		err = fmt.Errorf("%w; add its authority to this host's certificates", err)
		if f.sources != nil { // Download has no such argument.
			err = fmt.Errorf("%w, or set verify_ssl: False", err)
		}
	}
	return fmt.Errorf("cannot download %s: %w", f.Shown, err)
}

// watched tells of every read.
type watched struct {
	io.Reader
	progress func()
}

func (w watched) Read(p []byte) (int, error) {
	defer w.progress()
	return w.Reader.Read(p)
}

// statusError leaves out the server's own words, which may echo the URL.
func statusError(status int) error {
	text := strings.TrimSpace(fmt.Sprintf("the server answers %d %s", status, http.StatusText(status)))
	if isGone(status) {
		return absent(text)
	}
	return errors.New(text)
}

func isGone(status int) bool { return status == http.StatusNotFound || status == http.StatusGone }

func (w *web) get(ctx context.Context, f *File, to io.Writer, limit int64) error {
	return w.exchange(ctx, http.MethodGet, f, func(response *http.Response, body io.Reader) (err error) {
		if response.StatusCode != http.StatusOK {
			return statusError(response.StatusCode)
		}
		size := response.ContentLength
		if size <= limit {
			size, err = io.Copy(to, io.LimitReader(body, limit+1))
		}
		if size > limit {
			return fmt.Errorf("it is over the limit of %d bytes", limit)
		}
		return err
	})
}

// Download copies an http or https URL of at most limit bytes to a writer, past
// the cache. The caller must check the content against sha256, which is what makes
// a redirect to plain http safe. Errors name only the host, since a signed URL is a secret.
func Download(ctx context.Context, source, sha256 string, to io.Writer, limit int64) error {
	parsed, err := parseWebURL(source)
	if err != nil {
		return errors.New("source is not a valid URL")
	}
	file := &File{Shown: "from " + parsed.Host, url: parsed, expected: safefs.Checksum{Form: "sha256", Digest: sha256}}
	client := web{stall: stallLimit}
	defer client.close()
	return client.get(ctx, file, to, limit)
}

// probe returns fs.ErrNotExist if a download should give way to the next alternative.
// A server's fault counts only if that has the same digest, or an outage would change the file.
func (s *Sources) probe(ctx context.Context, f *File, request, next Request) error {
	sum, err := safefs.ParseChecksum(request.Hash)
	hasDigest := err == nil && !request.SkipVerify
	if hasDigest {
		if held, _ := sum.Matches(ctx, request.Target); held || s.client.Has(sum) {
			return nil
		}
		f.expected = sum
	}
	err = s.web.exchange(ctx, http.MethodHead, f, func(response *http.Response, _ io.Reader) error {
		// Other refusals may concern only the method.
		if status := response.StatusCode; isGone(status) || status >= http.StatusInternalServerError && status != http.StatusNotImplemented {
			return statusError(status)
		}
		return nil
	})
	if err != nil && ctx.Err() == nil && hasDigest && next.Hash == request.Hash {
		return absent(err.Error())
	}
	return err
}
