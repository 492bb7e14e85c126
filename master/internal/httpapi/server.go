// Package httpapi serves the operators' API, /v1, on the local socket and over the network. It only translates HTTP:
// rights and auditing are in packages operator and runner.
//
// To add a route, give it a line in routes.go, with one of the adapters of json.go, and run `make generate`, which
// rewrites the OpenAPI file.
package httpapi

import (
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/api"
	"brine/master/internal/audit"
	"brine/master/internal/caller"
	"brine/master/internal/gate"
	"brine/master/internal/operator"
	"brine/master/internal/runner"
)

const (
	// maxBody holds the largest job with every byte escaped, or a change to 100,000 keys.
	maxBody = 32 << 20
	// maxLoginBody bounds what a client without credentials can make the master hold.
	maxLoginBody  = 16 << 10
	maxHeader     = 64 << 10
	headerTimeout = 10 * time.Second
	bodyTimeout   = time.Minute
	idleTimeout   = time.Minute
	// strangerTimeout bounds a whole request and its answer, until the caller is authenticated.
	strangerTimeout = bodyTimeout + 30*time.Second
	// maxStreams, maxFrame and maxUnread bound what one connection of HTTP/2 can hold.
	maxStreams    = 32
	maxFrame      = 16 << 10
	maxUnread     = 256 << 10
	shutdownGrace = 2 * time.Second
)

// Server holds what the handlers use.
type Server struct {
	Calls   *operator.Service
	Runners *runner.Executor
	Gate    *gate.Gate
	Audit   *audit.Log
	Healthy func() bool
	Metrics func() http.Handler
	// Others has the handlers of the paths outside /v1, by pattern. Each passes the gate by itself.
	Others map[string]http.Handler
	Log    zerolog.Logger

	// inProgress has the requests that have a name, by that name.
	inProgress sync.Map
}

// call is one request that has passed the gate.
type call struct {
	*http.Request
	operator gate.Principal
	writer   http.ResponseWriter
	// admittedBy is nil on a public route.
	admittedBy *gate.Gate
}

// awaitReader bounds the wait for a client that does not read its answer.
func (c *call) awaitReader() {
	if c.admittedBy != nil {
		_ = http.NewResponseController(c.writer).SetWriteDeadline(time.Now().Add(stalledReader))
	}
}

// Handler returns all the routes.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range append(s.routes(), at("/v1/", "", act(unknownRoute))) {
		mux.Handle(route.pattern, s.gated(route))
	}
	for pattern, handler := range s.Others {
		mux.Handle(pattern, handler)
	}
	sameSite := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		header := writer.Header()
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
		if request.ContentLength != 0 {
			// This also covers a body that no handler reads, which the server drains before it answers.
			_ = http.NewResponseController(writer).SetReadDeadline(time.Now().Add(bodyTimeout))
		}
		if sameSite.Check(request) != nil {
			_, request.Pattern = mux.Handler(request)
			s.fail(writer, request, s.Audit.Refuse(gate.Attempt(request), audit.CrossSite,
				api.Errorf(api.CodeDenied,
					"a page of another site may not call the master: serve it from the same origin")))
			return
		}
		notify := func(notice string) { header.Add(api.NoticeHeader, notice) }
		mux.ServeHTTP(writer, request.WithContext(caller.WithNotices(request.Context(), notify)))
	})
}

// Serve answers on listener until ctx ends.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, faults zerolog.Logger) error {
	limits := newQuota()
	server := &http.Server{
		Handler:      limits.guard(handler),
		BaseContext:  func(net.Listener) context.Context { return ctx },
		ConnContext:  limits.opened,
		ConnState:    limits.changed,
		WriteTimeout: strangerTimeout,
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams: maxStreams, MaxReadFrameSize: maxFrame, MaxReceiveBufferPerConnection: maxUnread,
			WriteByteTimeout: stalledReader,
		},
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeader,
		ErrorLog:          log.New(faultWriter{faults}, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close()
	}
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

type faultWriter struct{ log zerolog.Logger }

func (w faultWriter) Write(line []byte) (int, error) {
	w.log.Warn().Str("reason", strings.TrimSpace(string(line))).Msg("an API connection failed")
	return len(line), nil
}

func (s *Server) gated(route route) http.HandlerFunc {
	return func(writer http.ResponseWriter, request *http.Request) {
		c := &call{Request: request, writer: writer}
		defer s.serving(c)()
		var err error
		if route.public {
			request.Body = http.MaxBytesReader(writer, request.Body, maxLoginBody)
		} else if c.operator, err = s.Gate.Admit(request); err == nil {
			ctx, stop := s.Gate.Watch(request.Context(), c.operator)
			defer stop()
			c.Request, c.admittedBy = request.WithContext(ctx), s.Gate
			_ = http.NewResponseController(writer).SetWriteDeadline(time.Time{})
		}
		if err == nil {
			err = route.serve(c)
		}
		if err != nil {
			c.awaitReader()
			s.fail(writer, request, err)
		}
	}
}

func (s *Server) fail(writer http.ResponseWriter, request *http.Request, err error) {
	failure := operator.Classify(err)
	switch {
	case failure.Code == api.CodeInternal && request.Context().Err() == nil:
		s.Log.Warn().Err(err).Str("route", request.Pattern).Msg("an API call failed")
	case failure.Code == api.CodeUnauthenticated:
		writer.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(writer, failure.Status(), failure)
}
