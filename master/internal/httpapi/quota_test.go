package httpapi

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/api"
	"brine/internal/config"
	"brine/master/internal/audit"
	"brine/master/internal/gate"
	"brine/master/internal/store"
)

// pipes is a listener whose connections come from any address.
type pipes struct {
	arrivals chan net.Conn
	once     sync.Once
}

type pipeFrom struct {
	net.Conn
	remote net.Addr
}

func (p pipeFrom) RemoteAddr() net.Addr { return p.remote }

func (p *pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p *pipes) Close() error {
	p.once.Do(func() { close(p.arrivals) })
	return nil
}

func (p *pipes) Accept() (net.Conn, error) {
	if conn, open := <-p.arrivals; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// visitor is the client's end of a connection.
type visitor struct{ net.Conn }

// ask opens a connection, sends text and reads nothing.
func (p *pipes) ask(address, text string) visitor {
	client, server := net.Pipe()
	p.arrivals <- pipeFrom{server, net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(address), 1))}
	_, _ = io.WriteString(client, text)
	return visitor{client}
}

func (v visitor) closed() bool { return errors.Is(v.SetDeadline(time.Time{}), io.ErrClosedPipe) }

func (v visitor) status() int {
	response, err := http.ReadResponse(bufio.NewReader(v), nil)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// limits serves a gate with two users. request writes one of theirs, which lasts if its path is /stream.
func limits(t *testing.T) (listener *pipes, request func(user, path string) string) {
	kept, err := store.OpenBolt(filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	g, tokens := gate.New(kept, audit.New(kept, zerolog.Nop())), map[string]string{}
	_, err = g.Configure(&config.Master{})
	for _, name := range []string{"ann", "eve"} {
		root := g.Automation("root", config.AdminRole)
		_, addErr := g.AddUser(root, api.NewUser{Name: name, Roles: []string{config.ViewerRole}})
		token, issueErr := g.IssueToken(root, api.AccessTokenRequest{User: name, Lifetime: 3600})
		if err = errors.Join(err, addErr, issueErr); err != nil {
			t.Fatal(err)
		}
		tokens[name] = token.Secret
	}
	handler := http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		if request.Header.Get("X-Auth-Token") == "" {
			_, _ = io.Copy(io.Discard, request.Body)
		} else if _, err := g.Admit(request); err != nil {
			writer.WriteHeader(http.StatusServiceUnavailable)
		} else if request.URL.Path == "/stream" {
			<-request.Context().Done()
		}
	})
	listener = &pipes{arrivals: make(chan net.Conn)}
	served := make(chan error)
	go func() { served <- Serve(t.Context(), listener, handler, zerolog.Nop()) }()
	t.Cleanup(func() {
		if err := errors.Join(<-served, kept.Close()); err != nil {
			t.Error(err)
		}
	})
	return listener, func(user, path string) string {
		return fmt.Sprintf("GET %s HTTP/1.1\r\nHost: master\r\nX-Auth-Token: %s\r\n\r\n", path, tokens[user])
	}
}

func TestStrangersShutNoOperatorOut(t *testing.T) {
	for name, text := range map[string]string{
		"slow headers":  "GET / HT",
		"a slow body":   "POST / HTTP/1.1\r\nHost: master\r\nContent-Length: 9\r\n\r\n",
		"unread answer": "GET / HTTP/1.1\r\nHost: master\r\n\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				listener, request := limits(t)
				stream, other := listener.ask("127.0.0.1", request("ann", "/stream")), listener.ask("192.0.2.1", text)
				synctest.Wait()
				first := listener.ask("127.0.0.1", text)
				synctest.Wait()
				for range maxSeats {
					listener.ask("127.0.0.1", text)
				}
				synctest.Wait()
				if status := listener.ask("127.0.0.1", request("ann", "/")).status(); status != http.StatusOK {
					t.Errorf("an operator at the same address was answered %d", status)
				}
				if stream.closed() || other.closed() || !first.closed() {
					t.Errorf("closed: a stream %v, another host %v, the flood %v",
						stream.closed(), other.closed(), first.closed())
				}
				// The time for a body is set by the real handler.
				if time.Sleep(2 * strangerTimeout); name != "a slow body" && !other.closed() {
					t.Error("a stranger's connection is held for ever")
				}
			})
		})
	}
}

func TestOneAccountShutsNoOtherOut(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		listener, request := limits(t)
		for range maxSeats {
			listener.ask("127.0.0.1", request("eve", "/stream"))
		}
		synctest.Wait()
		eve := listener.ask("127.0.0.1", request("eve", "/")).status()
		ann := listener.ask("127.0.0.1", request("ann", "/")).status()
		if eve != http.StatusServiceUnavailable || ann != http.StatusOK {
			t.Errorf("the account that has every seat was answered %d, and another %d", eve, ann)
		}
	})
}
