// Package mastertest is a scripted master on loopback ports, for tests of minions.
// It accepts every key, and hands the requests that it does not answer to the test.
package mastertest

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"brine/crypto"
	"brine/proto"
	"brine/transport"
)

// Patience is how long Next waits. Only a failure takes that long.
const Patience = 30 * time.Second

const backlog = 1000

// Link is a link that has been welcomed.
type Link struct {
	*transport.MinionLink
	Hello *proto.Hello
}

// Master is safe for any number of goroutines.
type Master struct {
	// Address is the request port.
	Address  string
	Sessions crypto.SessionTable
	// Links and Applicants have each welcome and each attempt to sign in.
	Links      chan Link
	Applicants chan *crypto.Applicant
	// Requests has all but Hello and Clock, for the test to answer.
	Requests chan *transport.Request

	// Closed refuses every sign-in, and Forgetful denies every session that attaches.
	Closed, Forgetful atomic.Bool
	// Skew is added to the clock, and Lag delays each Time after it is read. Both are in nanoseconds.
	Skew, Lag atomic.Int64
	// ClockReads counts the Clock requests.
	ClockReads atomic.Int64

	keys atomic.Pointer[crypto.Keyring]
}

// Start serves until the test ends.
func Start(t testing.TB, sessionLifetime time.Duration) *Master {
	t.Helper()
	requests, publish := listen(t), listen(t)
	m := &Master{
		Address: requests.Addr().String(), Links: make(chan Link, backlog),
		Applicants: make(chan *crypto.Applicant, backlog), Requests: make(chan *transport.Request, backlog),
	}
	m.SetKeys(NewKey(t))
	ctx, stop := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		transport.Serve(ctx, transport.ServerConfig{
			Requests: requests, Publish: publish, Authority: m, Sessions: &m.Sessions,
			SessionLifetime: sessionLifetime, Heartbeat: 10 * time.Second, MaxUnauthenticated: backlog,
		})
	})
	t.Cleanup(func() {
		stop()
		serving.Wait()
	})
	return m
}

func listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

// NewKey makes a key pair.
func NewKey(t testing.TB) *crypto.Identity {
	key, err := crypto.NewIdentity()
	if err != nil {
		t.Fatal(err)
	}
	return key
}

// Next waits for what a channel has next.
func Next[T any](t testing.TB, from <-chan T) (got T) {
	t.Helper()
	select {
	case got = <-from:
	case <-time.After(Patience):
		t.Fatalf("no %T came", got)
	}
	return got
}

// Now returns the master's clock, in Unix nanoseconds.
func (m *Master) Now() int64 { return time.Now().UnixNano() + m.Skew.Load() }

// SetKeys replaces the keyring.
func (m *Master) SetKeys(newestFirst ...*crypto.Identity) {
	m.keys.Store((*crypto.Keyring)(&newestFirst))
}

// Keyring implements transport.Authority.
func (m *Master) Keyring() crypto.Keyring { return *m.keys.Load() }

// Admit implements transport.Authority.
func (m *Master) Admit(applicant *crypto.Applicant, _ string) (*proto.Refusal, <-chan struct{}) {
	closed := m.Closed.Load()
	m.Applicants <- applicant
	if closed {
		return proto.Refuse(proto.CodeUnavailable, "closed"), nil
	}
	return nil, nil
}

// Attach implements transport.Authority.
func (m *Master) Attach(link *transport.MinionLink) (func(*transport.Request), *proto.Refusal) {
	if m.Forgetful.Load() {
		return nil, proto.Refuse(proto.CodeUnknownSession, "forgotten")
	}
	return func(request *transport.Request) {
		switch message := request.Message.(type) {
		case *proto.Hello:
			request.Reply(proto.Encode(&proto.Welcome{Now: m.Now(), MasterKey: m.Keyring()[0].Fingerprint()}))
			m.Links <- Link{link, message}
		case *proto.Clock:
			m.ClockReads.Add(1)
			reply := proto.Encode(&proto.Time{Now: m.Now()})
			time.AfterFunc(time.Duration(m.Lag.Load()), func() { request.Reply(reply) })
		default:
			m.Requests <- request
		}
	}, nil
}

// Detach implements transport.Authority.
func (*Master) Detach(*transport.MinionLink, error) {}

// Dropped implements transport.Authority.
func (*Master) Dropped(string, error) {}
