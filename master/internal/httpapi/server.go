// Package httpapi serves the operators' API, /v1.
package httpapi

import (
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/api"
	"brine/internal/config"
	"brine/master/internal/backup"
	"brine/master/internal/dispatch"
	"brine/master/internal/events"
	"brine/master/internal/fleet"
	"brine/master/internal/gate"
	"brine/master/internal/store"
	"brine/master/internal/transfers"
)

const (
	// maxBody holds the largest job with every byte escaped, or a change to 100,000 keys.
	maxBody       = 32 << 20
	headerTimeout = 10 * time.Second
	bodyTimeout   = time.Minute
	idleTimeout   = time.Minute
	shutdownGrace = 2 * time.Second
)

// Server holds what the handlers use.
type Server struct {
	Fleet      *fleet.Fleet
	Dispatcher *dispatch.Dispatcher
	Store      store.Store
	Transfers  *transfers.Stage
	Backups    *backup.Source
	Events     *events.Bus
	// Config returns the configuration in force.
	Config func() *config.Master
	Log    zerolog.Logger
}

// call is one request that has passed the gate.
type call struct {
	*http.Request
	operator gate.Principal
	writer   http.ResponseWriter
}

type route struct {
	pattern string
	handle  func(*call) error
}

// routes is the whole API.
func (s *Server) routes() []route {
	return []route{
		{"POST /v1/jobs", exchange(s.submit)},
		{"GET /v1/jobs", answer(s.listJobs)},
		{"GET /v1/jobs/{jid}", answer(s.getJob)},
		{"GET /v1/jobs/{jid}/targets", s.streamTargets},
		{"POST /v1/jobs/{jid}/cancel", answer(s.cancel)},
		{"POST /v1/jobs/{jid}/retry", exchange(s.retry)},
		{"POST /v1/preview", exchange(s.preview)},
		{"POST /v1/runners", exchange(s.run)},
		{"POST /v1/transfers", answer(s.createTransfer)},
		{"GET /v1/transfers/{id}", answer(s.getTransfer)},
		{"DELETE /v1/transfers/{id}", answer(s.deleteTransfer)},
		{"GET /v1/transfers/{id}/files/{minion}", s.sendStagedFile},
		{"DELETE /v1/transfers/{id}/files/{minion}", answer(s.dropStagedFile)},
		{"GET /v1/events", s.streamEvents},
		{"GET /v1/backup", s.backUp},
		{"GET /v1/minions", answer(s.listMinions)},
		{"GET /v1/keys", answer(s.listKeys)},
		{"POST /v1/keys/accept", exchange(s.changeKeys(fleet.Accept))},
		{"POST /v1/keys/reject", exchange(s.changeKeys(fleet.Reject))},
		{"POST /v1/keys/delete", exchange(s.changeKeys(fleet.Delete))},
		{"GET /v1/join-tokens", answer(s.listTokens)},
		{"POST /v1/join-tokens", exchange(s.issueToken)},
		{"DELETE /v1/join-tokens/{name}", answer(s.revokeToken)},
		{"GET /v1/master-keys", answer(s.listMasterKeys)},
		{"POST /v1/master-keys/rotate", answer(s.rotate)},
		{"POST /v1/master-keys/retire", exchange(s.retire)},
		{"/", func(c *call) error {
			return api.Errorf(api.CodeNotFound, "the master has no route %s %.200q: it may be older than this client", c.Method, c.URL.Path)
		}},
	}
}

// Serve answers on listener until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		mux.Handle(route.pattern, s.gated(route.handle))
	}
	server := &http.Server{
		Handler:           mux,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext:       gate.Identify,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          log.New(s.Log, "", 0),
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

func (s *Server) gated(handle func(*call) error) http.HandlerFunc {
	return func(writer http.ResponseWriter, request *http.Request) {
		operator, err := gate.Admit(request.Context())
		if err == nil {
			err = handle(&call{Request: request, operator: operator, writer: writer})
		}
		if err == nil {
			return
		}
		failure := classify(err)
		if failure.Code == api.CodeDenied || failure.Code == api.CodeInternal {
			s.Log.Warn().Err(err).Str("route", request.Pattern).Msg("an API call failed")
		}
		writeJSON(writer, failure.Status(), failure)
	}
}

func classify(err error) *api.Error {
	code := api.CodeInternal
	var known *api.Error
	switch {
	case errors.As(err, &known):
		return known
	case errors.Is(err, store.ErrNotFound), errors.Is(err, fleet.ErrNoToken), errors.Is(err, transfers.ErrNotFound):
		code = api.CodeNotFound
	case errors.Is(err, fleet.ErrKeyChanged), errors.Is(err, fleet.ErrMasterKey),
		errors.Is(err, fleet.ErrTooManyTokens), errors.Is(err, dispatch.ErrKeyReused), errors.Is(err, transfers.ErrFull):
		code = api.CodeConflict
	case errors.Is(err, dispatch.ErrStopped):
		code = api.CodeStopping
	case errors.As(err, new(*dispatch.StoreError)):
		code = api.CodeUnavailable
	}
	return &api.Error{Code: code, Message: err.Error()}
}
