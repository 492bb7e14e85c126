// Package transport carries sealed messages between master and minion.
//
// A link is two TCP connections that speak ZMTP: the minion's SUB to the
// master's PUB for jobs, and its DEALER to the master's ROUTER for requests.
// If either fails, both are closed. Server is the master's end, and Client the
// minion's. zmq4 does the ZMTP on each connection. Its Socket types are not
// used, since they let one peer stall or crash all the others.
package transport

import (
	"errors"
	"fmt"
	"net"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"

	"brine/proto"
)

// subscribeMark begins every frame from a SUB, which ZMTP allows to send
// subscriptions only. They select nothing here.
const subscribeMark = 1

// frames is one ZMTP connection. It implements crypto.Wire.
type frames struct {
	guard  *guard
	zmtp   *zmq4.Conn
	socket zmq4.SocketType
}

func openFrames(conn net.Conn, socket zmq4.SocketType) (opened *frames, err error) {
	defer func() {
		// zmq4 indexes past the end of truncated READY metadata.
		if recover() != nil {
			opened, err = nil, errors.New("the ZMTP handshake is malformed")
		}
	}()
	guard := newGuard(conn, proto.MaxHandshakeFrame)
	isServer := socket == zmq4.Router || socket == zmq4.Pub
	zmtp, err := zmq4.Open(guard, null.Security(), socket, nil, isServer, nil)
	if err != nil {
		return nil, fmt.Errorf("ZMTP handshake: %w", err)
	}
	// The peer chose this, and nothing reads it.
	zmtp.Meta, zmtp.Peer.Meta = nil, nil
	guard.ready = true
	return &frames{guard: guard, zmtp: zmtp, socket: socket}, nil
}

// Send writes one frame at once.
func (f *frames) Send(message []byte) error {
	if err := f.batch(append(f.begin(nil), message...)); err != nil {
		return err
	}
	return f.guard.flush()
}

// begin starts a frame in buffer.
func (f *frames) begin(buffer []byte) []byte {
	if f.socket == zmq4.Sub {
		return append(buffer, subscribeMark)
	}
	return buffer
}

// batch holds a frame back until the next flush.
func (f *frames) batch(frame []byte) error { return f.zmtp.SendMsg(zmq4.NewMsg(frame)) }

// Receive reads one frame.
func (f *frames) Receive() ([]byte, error) {
	message, err := f.zmtp.RecvMsg()
	if err != nil {
		if cause := errors.Unwrap(err); cause != nil {
			err = cause
		}
		return nil, err
	}
	frame := message.Frames[0]
	if f.socket != zmq4.Pub {
		return frame, nil
	}
	if len(frame) == 0 || frame[0] != subscribeMark {
		return nil, errors.New("a frame from a SUB is not a subscription")
	}
	return frame[1:], nil
}
