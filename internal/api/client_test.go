package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"
)

func clientOf(t *testing.T, server *httptest.Server) *Client {
	t.Helper()
	t.Cleanup(server.Close)
	remote := Remote{}
	if server.TLS != nil {
		remote.Finger = CertificateFinger(server.Certificate())
	}
	client, err := NewRemoteClient(server.URL, remote)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func TestACallWaitsWhileTheMasterIsAtWorkOnIt(t *testing.T) {
	t.Parallel()
	var name atomic.Value
	var asked atomic.Int32
	done, mux := make(chan struct{}), http.NewServeMux()
	mux.HandleFunc("/slow", func(writer http.ResponseWriter, request *http.Request) {
		name.Store(request.Header.Get(CallHeader))
		select {
		case <-done:
			_, _ = io.WriteString(writer, `"at last"`)
		case <-request.Context().Done():
		}
	})
	mux.HandleFunc("/v1/calls/{name}", func(writer http.ResponseWriter, request *http.Request) {
		// Every other question reaches another master. By the last, the limit on silence has passed.
		if count := asked.Add(1); count%2 == 1 || request.PathValue("name") != name.Load() {
			writer.WriteHeader(http.StatusNotFound)
		} else if count == 6 {
			close(done)
		}
	})
	client := clientOf(t, httptest.NewServer(mux))
	client.silence = 2 * time.Second
	if got, err := Get[string](t.Context(), client, "/slow"); got != "at last" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestACallGivesUpOnAMasterThatIsFrozenOrLacksIt(t *testing.T) {
	t.Parallel()
	frozen := func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }
	for name, asked := range map[string]http.HandlerFunc{"frozen": frozen, "another master answers": http.NotFound} {
		mux := http.NewServeMux()
		mux.HandleFunc("/slow", frozen)
		mux.HandleFunc("/v1/calls/", asked)
		client := clientOf(t, httptest.NewServer(mux))
		client.silence = 100 * time.Millisecond
		if _, err := Get[string](t.Context(), client, "/slow"); !errors.As(err, new(*UnreachableError)) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAWithdrawnRequestStillGetsItsAnswer(t *testing.T) {
	t.Parallel()
	for _, serve := range []func(http.Handler) *httptest.Server{httptest.NewServer, httptest.NewTLSServer} {
		ctx, interrupt := context.WithCancel(t.Context())
		client := clientOf(t, serve(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
			_, _ = io.Copy(io.Discard, request.Body)
			interrupt()
			<-request.Context().Done()
			_, _ = io.WriteString(writer, `"saw you leave"`)
		})))
		if got, err := PostToOutcome[string](ctx, client, "/", Empty{}); got != "saw you leave" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
		if _, err := PostToOutcome[string](ctx, client, "/", Empty{}); !errors.Is(err, ErrNotSent) {
			t.Errorf("after the interrupt: got %v", err)
		}
	}
}
