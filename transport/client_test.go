package transport

import (
	"bytes"
	"context"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"brine/proto"
)

// resolverOf answers every question, from a loopback port, with the address that is set.
func resolverOf(t *testing.T, address *atomic.Value) *net.Resolver {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil && runtime.GOOS == "windows" {
		t.Skipf("Wine lacks a socket option that Go sets for UDP: %v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	go func() {
		query := make([]byte, 512)
		for {
			_, asker, err := server.ReadFrom(query)
			if err != nil {
				return
			}
			// The question is a name that ends in a zero, a type and a class.
			question := query[12 : 12+bytes.IndexByte(query[12:], 0)+5]
			typeAndClass := question[len(question)-4:]
			reply := slices.Concat(query[:2], []byte("\x85\x80\x00\x01\x00\x00\x00\x00\x00\x00"), question)
			if ip, _ := address.Load().(netip.Addr); ip.IsValid() && ip.Is4() == (typeAndClass[1] == 1) {
				reply[7] = 1
				reply = slices.Concat(reply, []byte("\xc0\x0c"), typeAndClass, []byte{0, 1, 0, 0, 0, byte(ip.BitLen() / 8)}, ip.AsSlice())
			}
			_, _ = server.WriteTo(reply, asker)
		}
	}()
	return &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", server.LocalAddr().String())
	}}
}

func TestHostIsLookedUpAtEachAttempt(t *testing.T) {
	b := onLoopback(t)
	var address atomic.Value
	_, port, _ := net.SplitHostPort(b.client.Address)
	b.client = Client{Address: "master.brine.test.:" + port, Resolver: resolverOf(t, &address)}
	session := b.signIn("web1")
	for range 2 {
		address.Store(netip.Addr{})
		if _, err := b.client.SignIn(t.Context(), credentials("web1")); err == nil {
			t.Fatal("a sign-in used an address from before")
		}
		if _, err := b.client.Attach(t.Context(), session, proto.LinkID{}, nil); err == nil {
			t.Fatal("an attach used an address from before")
		}
		address.Store(netip.MustParseAddr("127.0.0.1"))
		b.works(b.minion(), &proto.Clock{})
	}
}

func TestLinkOverIPv6ByAddressAndByName(t *testing.T) {
	requests, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skipf("this system has no IPv6 loopback: %v", err)
	}
	b := serve(t, requests, must(net.Listen("tcp", "[::1]:0")))
	b.works(b.minion(), &proto.Clock{})

	var address atomic.Value
	address.Store(netip.IPv6Loopback())
	_, port, _ := net.SplitHostPort(b.client.Address)
	b.client = Client{Address: "master.brine.test.:" + port, Resolver: resolverOf(t, &address)}
	b.works(b.minion(), &proto.Clock{})
}
