package httpapi

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"brine/master/internal/gate"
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

// ask sends a request and reads nothing. It reports whether the server took it.
func (p *pipes) ask(address string) bool {
	client, server := net.Pipe()
	p.arrivals <- pipeFrom{server, net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(address), 1))}
	_, err := io.WriteString(client, "GET / HTTP/1.1\r\nHost: master\r\n\r\n")
	return err == nil
}

func TestAHostThatReadsNothingShutsNobodyElseOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener := &pipes{arrivals: make(chan net.Conn)}
		ctx, stop := context.WithCancel(t.Context())
		served := make(chan error)
		go func() { served <- Serve(ctx, listener, http.NotFoundHandler(), zerolog.Nop()) }()
		for n := range maxPerPeer + 1 {
			if taken := listener.ask(fmt.Sprintf("2001:db8::%x", n)); taken != (n < maxPerPeer) {
				t.Fatalf("connection %d was taken: %v", n, taken)
			}
		}
		if !listener.ask("192.0.2.1") {
			t.Error("another host is shut out")
		}
		time.Sleep(strangerTimeout + time.Second)
		if !listener.ask("2001:db8::1") {
			t.Error("answers that are not read are held for ever")
		}
		stop()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
}

func TestRootIsNeverShutOut(t *testing.T) {
	var q quota
	proxy := gate.Peer{Name: "127.0.0.1", Proxy: true}
	for n := range MaxConnections {
		if !q.take(proxy) {
			t.Fatalf("a proxy got only %d", n)
		}
	}
	if q.take(gate.Peer{Name: "ann"}) || !q.take(gate.Peer{Name: "root", Privileged: true}) {
		t.Error("the limit on all is wrong")
	}
	if q.release(proxy); !q.take(gate.Peer{Name: "ann"}) {
		t.Error("a place was not freed")
	}
}
