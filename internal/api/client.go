package api

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"time"

	"brine/internal/platform/localsock"
)

// NoticeHeader has a line for the user that an answer has no place for, such as that a listing is not whole.
const NoticeHeader = "Brine-Notice"

// UnreachableError means that the master did not answer.
type UnreachableError struct {
	Address string
	Cause   error
	// Dialing is set if no connection was made, so the master cannot have acted.
	Dialing bool
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("cannot reach the master at %s: %v", e.Address, e.Cause)
}

func (e *UnreachableError) Unwrap() error { return e.Cause }

// Client calls one master.
type Client struct {
	// base is what comes before a route in a URL.
	address, base, token string
	transport            *http.Transport
	// silence replaces silenceLimit in tests.
	silence time.Duration
	// Notice, if set, gets each NoticeHeader of the master's answers.
	Notice func(text string)
}

// NewClient returns a client of the master that listens on a local socket.
func NewClient(socketPath string) *Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		conn, err := localsock.Dial(ctx, socketPath)
		switch {
		case errors.Is(err, fs.ErrPermission):
			return nil, Errorf(CodeDenied, "you may not use the master's socket, %s: "+
				"run this as root or as the master's user, or use `ctl login`", socketPath)
		case err != nil:
			return nil, &UnreachableError{Address: socketPath, Cause: err, Dialing: true}
		}
		return conn, nil
	}
	return &Client{address: socketPath, base: "http://master", transport: &http.Transport{
		DialContext: dial, DisableCompression: true,
	}}
}

// Close drops the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Get reads a route.
func Get[Reply any](ctx context.Context, c *Client, path string) (Reply, error) {
	return call[Reply](ctx, c, http.MethodGet, path, nil)
}

// Post sends a request to a route.
func Post[Reply, Request any](ctx context.Context, c *Client, path string, request Request) (reply Reply, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	return call[Reply](ctx, c, http.MethodPost, path, body)
}

// Delete removes what a route names.
func Delete(ctx context.Context, c *Client, path string) error {
	_, err := call[Empty](ctx, c, http.MethodDelete, path, nil)
	return err
}

func call[Reply any](ctx context.Context, c *Client, method, path string, body []byte) (reply Reply, err error) {
	content, err := c.open(ctx, method, path, body)
	if err != nil {
		return reply, err
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	if err != nil {
		return reply, err
	}
	err = json.Unmarshal(data, &reply)
	return reply, err
}

// Stream calls each for every line of a route, until it returns false or an
// error. caughtUp says that the next line has not arrived yet, so this is the
// time to flush. A stream that ends first is an *UnreachableError.
func Stream[Line any](
	ctx context.Context, c *Client, path string, each func(line *Line, caughtUp bool) (more bool, err error),
) error {
	content, err := c.open(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer content.Close()
	reader := bufio.NewReaderSize(content, 32<<10)
	for {
		data, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return &UnreachableError{Address: c.address, Cause: io.ErrUnexpectedEOF}
		}
		if err != nil {
			return err
		}
		var line Line
		if err := json.Unmarshal(data, &line); err != nil {
			return fmt.Errorf("the master sent a bad line: %w", err)
		}
		if more, err := each(&line, reader.Buffered() == 0); !more || err != nil {
			return err
		}
	}
}

func (c *Client) open(ctx context.Context, method, path string, body []byte) (*watchedBody, error) {
	contentType := ""
	if body != nil {
		contentType = "application/json"
	}
	return c.send(ctx, method, path, contentType, func(*watchdog) io.Reader { return bytes.NewReader(body) })
}

func (c *Client) newRequest(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, body)
	if err == nil && c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	return request, err
}

// send gives the body's maker the watchdog of the call, which a long upload must keep resetting.
func (c *Client) send(
	ctx context.Context, method, path, contentType string, body func(*watchdog) io.Reader,
) (*watchedBody, error) {
	content, name := &watchedBody{client: c}, rand.Text()
	content.ctx, content.cancel = context.WithCancelCause(ctx)
	content.watchdog = &watchdog{
		silence: cmp.Or(c.silence, silenceLimit), giveUp: content.cancel,
		atWork: func(within time.Duration) bool { return c.atWork(name, within) },
	}
	content.watchdog.wait(content.watchdog.silence)
	defer content.watchdog.rest()
	request, err := c.newRequest(content.ctx, method, path, body(content.watchdog))
	if err != nil {
		content.cancel(nil)
		return nil, err
	}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	request.Header.Set(CallHeader, name)
	response, err := c.transport.RoundTrip(request) //nolint:bodyclose // content owns the body
	if err != nil {
		defer content.cancel(nil)
		return nil, content.explain(err)
	}
	content.body = response.Body
	if response.StatusCode == http.StatusOK {
		for _, notice := range response.Header.Values(NoticeHeader) {
			if c.Notice != nil {
				c.Notice(notice)
			}
		}
		return content, nil
	}
	defer content.Close()
	var failure Error
	if err := json.NewDecoder(content).Decode(&failure); err != nil || failure.Message == "" {
		if status := response.StatusCode; status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout {
			// This comes from a proxy that cannot reach its master.
			return nil, &UnreachableError{Address: c.address, Cause: errors.New(response.Status)}
		}
		return nil, Errorf(CodeInternal, "the master answered %s", response.Status)
	}
	return nil, &failure
}

// watchedBody gives up on a master that goes silent. The time that the caller
// takes between reads does not count.
type watchedBody struct {
	client   *Client
	body     io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *watchdog
}

func (b *watchedBody) Read(into []byte) (int, error) {
	b.watchdog.wait(b.watchdog.silence)
	n, err := b.body.Read(into)
	b.watchdog.rest()
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.explain(err)
	}
	return n, err
}

func (b *watchedBody) Close() {
	_ = b.body.Close()
	b.cancel(nil)
}

func (b *watchedBody) explain(err error) error {
	if unknown, ok := untrusted(err); ok {
		return unknown
	}
	cause := context.Cause(b.ctx)
	switch {
	case errors.As(err, new(*UnreachableError)) || errors.As(err, new(*Error)):
		return err
	case errors.As(cause, new(silentError)):
		err = cause
	case cause != nil:
		return cause
	}
	return &UnreachableError{Address: b.client.address, Cause: err}
}
