package transport

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"go.uber.org/goleak"

	"brine/crypto"
	"brine/jobs"
	"brine/proto"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	heartbeat = 10 * time.Second
	patience  = 20 * time.Second
)

var errDone = errors.New("the test is done with the link")

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func next[T any](t *testing.T, from <-chan T) (got T) {
	t.Helper()
	select {
	case got = <-from:
	case <-time.After(patience):
		t.Fatalf("no %T came", got)
	}
	return got
}

// bench is a server, with an Authority that hands everything to the test.
type bench struct {
	*server
	t      *testing.T
	client Client
	keys   crypto.Keyring
	// stop returns when the server has.
	stop func()

	// accepted is closed when an operator accepts the minion called pending.
	accepted          chan struct{}
	links             chan *MinionLink
	requests          chan *Request
	detached, dropped chan error
}

func (b *bench) Keyring() crypto.Keyring { return b.keys }

func (b *bench) Admit(applicant *crypto.Applicant, _ string) (*proto.Refusal, <-chan struct{}) {
	select {
	case <-b.accepted:
	default:
		if applicant.ID == "pending" {
			return proto.Refuse(proto.CodePending, "wait"), b.accepted
		}
	}
	return nil, nil
}

func (b *bench) Attach(link *MinionLink) (func(*Request), *proto.Refusal) {
	if link.Session().Minion == "clone" {
		return nil, proto.Refuse(proto.CodeConflict, "a clone")
	}
	b.links <- link
	return func(request *Request) { b.requests <- request }, nil
}

func (b *bench) Detach(_ *MinionLink, reason error) { b.detached <- reason }

func (b *bench) Dropped(_ string, reason error) { b.dropped <- reason }

func serve(t *testing.T, requests, publish net.Listener, tune ...func(*ServerConfig)) *bench {
	b := &bench{
		t: t, client: Client{Address: requests.Addr().String()}, keys: crypto.Keyring{must(crypto.NewIdentity())},
		accepted: make(chan struct{}), links: make(chan *MinionLink, 100), requests: make(chan *Request, 1000),
		detached: make(chan error, 100), dropped: make(chan error, 1000),
	}
	config := ServerConfig{
		Requests: requests, Publish: publish, Authority: b, Sessions: &crypto.SessionTable{},
		SessionLifetime: 24 * time.Hour, Heartbeat: heartbeat, MaxUnauthenticated: 100,
	}
	for _, change := range tune {
		change(&config)
	}
	ctx, cancel := context.WithCancel(t.Context())
	b.server = newServer(ctx, config)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		b.run()
	}()
	b.stop = func() {
		cancel()
		<-stopped
	}
	t.Cleanup(b.stop)
	return b
}

func onLoopback(t *testing.T, tune ...func(*ServerConfig)) *bench {
	return serve(t, must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0")), tune...)
}

// inMemory is for tests of timeouts, since synctest's clock stands still for a socket.
func inMemory(t *testing.T, tune ...func(*ServerConfig)) *bench {
	return serve(t, make(pipes), make(pipes), tune...)
}

type pipes chan net.Conn

func (p pipes) Addr() net.Addr { return &net.TCPAddr{Port: 1} }

func (p pipes) Close() error {
	close(p)
	return nil
}

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// dial puts a buffer between the ends, because both begin ZMTP by writing.
func (p pipes) dial() net.Conn {
	ours, near := net.Pipe()
	far, theirs := net.Pipe()
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
		from.Close()
	}
	go relay(near, far)
	go relay(far, near)
	p <- theirs
	return ours
}

// dial connects to the port that serves a type of socket.
func (b *bench) dial(socket zmq4.SocketType) (conn net.Conn) {
	listener := b.Requests
	if socket == zmq4.Sub {
		listener = b.Publish
	}
	if memory, ok := listener.(interface{ dial() net.Conn }); ok {
		conn = memory.dial()
	} else {
		conn = must(net.Dial("tcp", listener.Addr().String()))
	}
	b.t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	return conn
}

func (b *bench) open(socket zmq4.SocketType) *frames { return must(openFrames(b.dial(socket), socket)) }

func credentials(id jobs.MinionID) crypto.Credentials {
	return crypto.Credentials{ID: id, Identity: must(crypto.NewIdentity())}
}

func (b *bench) signIn(id jobs.MinionID) *crypto.Session {
	return must(crypto.SignIn(b.open(zmq4.Dealer), credentials(id)))
}

func (b *bench) half(session *crypto.Session, socket zmq4.SocketType, purpose proto.Purpose) *peer {
	wire := b.open(socket)
	return newPeer(wire, must(crypto.Attach(wire, session, purpose)), session.Heartbeat)
}

// manual is an attached minion that reads and writes only when the test does.
type manual struct {
	requests, publish *peer
	master            *MinionLink
}

func (b *bench) manual() manual {
	session, attach := b.signIn("web1"), &proto.Attach{Link: proto.LinkID{1}}
	m := manual{requests: b.half(session, zmq4.Dealer, proto.PurposeRequests), publish: b.half(session, zmq4.Sub, proto.PurposePublish)}
	if err := errors.Join(confirm(m.publish, attach), confirm(m.requests, attach)); err != nil {
		b.t.Fatal(err)
	}
	m.master = next(b.t, b.links)
	return m
}

// put and get pass one record.
func (p *peer) put(record string) error {
	return p.frames.Send(must(p.cipher.Seal(nil, []byte(record))))
}
func (p *peer) get() string { return string(must(p.cipher.Open(must(p.frames.Receive())))) }

// minion is a whole link.
type minion struct {
	*MasterLink
	master    *MinionLink
	published chan proto.Message
}

func (b *bench) minion() minion {
	m := minion{published: make(chan proto.Message, 100)}
	receive := func(message proto.Message) { m.published <- message }
	if _, ok := b.Publish.(pipes); ok {
		ends := b.manual()
		m.MasterLink, m.master = newMasterLink(ends.master.id, ends.master.session, ends.requests, ends.publish, receive), ends.master
	} else {
		session := must(b.client.SignIn(b.t.Context(), credentials("web1")))
		m.MasterLink, m.master = must(b.client.Attach(b.t.Context(), session, proto.LinkID{}, receive)), next(b.t, b.links)
	}
	b.t.Cleanup(func() {
		m.Close(errDone)
		_ = m.Wait()
	})
	return m
}

type outcome struct {
	reply proto.Message
	err   error
}

func (m minion) begin(request proto.Message) <-chan outcome {
	ended, encoded := make(chan outcome, 1), proto.Encode(request)
	go func() {
		reply, err := m.Call(context.Background(), encoded)
		ended <- outcome{reply, err}
	}()
	return ended
}

// works checks that a request, its reply and a published message get through.
func (b *bench) works(m minion, request proto.Message) {
	b.t.Helper()
	ended := m.begin(request)
	next(b.t, b.requests).Reply(proto.Encode(&proto.Ack{}))
	if got := next(b.t, ended); got.err != nil {
		b.t.Fatal(got.err)
	}
	m.master.Publish(proto.Encode(&proto.MasterKey{}))
	next(b.t, m.published)
}
