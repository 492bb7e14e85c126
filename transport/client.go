package transport

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/go-zeromq/zmq4"

	"brine/crypto"
	"brine/proto"
)

// Client dials a master.
type Client struct {
	// Address is the master's request port, as HOST:PORT. The host is looked up
	// again for every sign-in and every attach.
	Address string
	// Resolver looks up the host. Nil means the system's.
	Resolver *net.Resolver
}

// SignIn gets a session. While the key is pending it waits, and the master
// answers the moment that an operator decides.
func (c Client) SignIn(ctx context.Context, credentials crypto.Credentials) (*crypto.Session, error) {
	wire, stop, err := c.dial(ctx, c.Address, zmq4.Dealer)
	if err != nil {
		return nil, err
	}
	defer wire.guard.Close()
	defer stop()
	notify := credentials.Pending
	credentials.Pending = func(reason string) {
		_ = wire.guard.SetDeadline(time.Now().Add(proto.SilenceLimit(proto.PendingInterval)))
		if notify != nil {
			notify(reason)
		}
	}
	session, err := crypto.SignIn(wire, credentials)
	return session, explain(ctx, err)
}

// Attach opens a link under a session. previous is the id of the last link that
// this process had. receive is given each published message, and must not block.
func (c Client) Attach(
	ctx context.Context, session *crypto.Session, previous proto.LinkID, receive func(proto.Message),
) (*MasterLink, error) {
	attach := &proto.Attach{Previous: previous}
	rand.Read(attach.Link[:])

	requests, stopRequests, err := c.open(ctx, c.Address, session, proto.PurposeRequests)
	if err != nil {
		return nil, err
	}
	defer stopRequests()
	// A name may have several addresses, and both connections must reach one master.
	host, _, _ := net.SplitHostPort(requests.frames.guard.RemoteAddr().String())
	publishAddress := net.JoinHostPort(host, strconv.Itoa(session.PublishPort))
	publish, stopPublish, err := c.open(ctx, publishAddress, session, proto.PurposePublish)
	if err != nil {
		requests.close()
		return nil, fmt.Errorf("publish port: %w", err)
	}
	defer stopPublish()

	for _, p := range []*peer{publish, requests} {
		if err := confirm(p, attach); err != nil {
			requests.close()
			publish.close()
			return nil, explain(ctx, err)
		}
	}
	return newMasterLink(attach.Link, session, requests, publish, receive), nil
}

func (c Client) open(
	ctx context.Context, address string, session *crypto.Session, purpose proto.Purpose,
) (*peer, func() bool, error) {
	socket := zmq4.Dealer
	if purpose == proto.PurposePublish {
		socket = zmq4.Sub
	}
	wire, stop, err := c.dial(ctx, address, socket)
	if err != nil {
		return nil, nil, err
	}
	cipher, err := crypto.Attach(wire, session, purpose)
	if err != nil {
		stop()
		_ = wire.guard.Close()
		return nil, nil, explain(ctx, err)
	}
	return newPeer(wire, cipher, session.Heartbeat), stop, nil
}

func confirm(p *peer, attach *proto.Attach) error {
	_ = p.frames.guard.SetDeadline(time.Now().Add(proto.HandshakeTimeout))
	if err := p.cipher.Send(p.frames, attach); err != nil {
		return err
	}
	var attached proto.Attached
	if err := p.cipher.Receive(p.frames, &attached); err != nil {
		return err
	}
	if attached.Refusal != nil {
		return attached.Refusal
	}
	return nil
}

// dial returns a connection that is closed when ctx ends, until stop is called.
func (c Client) dial(
	ctx context.Context, address string, socket zmq4.SocketType,
) (wire *frames, stop func() bool, err error) {
	// Heartbeats do the work of TCP keep-alives.
	dialer := net.Dialer{Timeout: proto.HandshakeTimeout, KeepAlive: -1, Resolver: c.Resolver}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, nil, err
	}
	stop = context.AfterFunc(ctx, func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(proto.HandshakeTimeout))
	if wire, err = openFrames(conn, socket); err != nil {
		stop()
		_ = conn.Close()
		return nil, nil, fmt.Errorf("%s does not answer as a Brine master does on that port: %w", address,
			explain(ctx, err))
	}
	_ = conn.SetDeadline(time.Now().Add(proto.MaxHandshakeWait + proto.HandshakeTimeout))
	return wire, stop, nil
}
