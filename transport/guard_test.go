package transport

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/go-zeromq/zmq4"

	"brine/proto"
)

var greeting = "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL" + strings.Repeat("\x00", 48)

func frame(flags byte, body string) string { return string([]byte{flags, byte(len(body))}) + body }

func ready(socket zmq4.SocketType) string {
	return greeting + frame(flagCommand, "\x05READY\x0bSocket-Type\x00\x00"+frame(0, string(socket)))
}

// badStreams returns what a peer may send, by what the master then says.
func badStreams(socket zmq4.SocketType) map[string]string {
	const huge = "\x00\x00\x00\x10\x00\x00\x00\x00"
	return map[string]string{
		"could not recv greeting": strings.Repeat("GET / HTTP/1.1\r\n", 8),
		"handshake is malformed":  greeting + frame(flagCommand, "\x05READY\x0bSocket-Type\x00\x00"),
		"peer metadata":           greeting + frame(flagCommand, "\x05READY\x0bSocket-Type\x00\x00\xff\xff"),
		"metadata from peer":      greeting + "\x06" + huge,
		"not compatible":          ready(zmq4.Push),
		"68719476736 bytes":       ready(socket) + "\x02" + huge,
		"4097 bytes":              ready(socket) + "\x02\x00\x00\x00\x00\x00\x00\x10\x01",
		"have one frame":          ready(socket) + strings.Repeat(frame(flagMore, "x"), 1000),
		"command came after":      ready(socket) + frame(flagCommand, "\x04PING\x00\x00"),
		"bad *proto.Opening":      ready(socket) + frame(0, "\x01\xdd\xff\xff\xff\xff"),
	}
}

func awaitClose(t *testing.T, conn net.Conn) {
	t.Helper()
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the connection stayed open")
	}
}

func TestBadStreamOnEitherPortClosesOnlyItsConnection(t *testing.T) {
	b := onLoopback(t)
	bystander := b.minion()
	for _, socket := range []zmq4.SocketType{zmq4.Dealer, zmq4.Sub} {
		for reason, stream := range badStreams(socket) {
			conn := b.dial(socket)
			_, _ = io.WriteString(conn, stream)
			awaitClose(t, conn)
			if err := next(t, b.dropped); !strings.Contains(err.Error(), reason) {
				t.Errorf("a %s was dropped for %q, not %q", socket, err, reason)
			}
		}
	}
	b.works(bystander, &proto.Clock{})
}

// recording is a connection that plays fixed bytes.
type recording struct {
	net.Conn
	in     io.Reader
	out    bytes.Buffer
	writes int
}

func (r *recording) Read(into []byte) (int, error) { return r.in.Read(into) }

func (r *recording) Write(data []byte) (int, error) {
	r.writes++
	return r.out.Write(data)
}

func (r *recording) Close() error { return nil }

func TestFramesKeepTheirVersion1BytesAndShareAWrite(t *testing.T) {
	conn := &recording{in: strings.NewReader(ready(zmq4.Pub))}
	wire := must(openFrames(conn, zmq4.Sub))
	if got := conn.out.String(); !strings.HasPrefix(got, greeting) || !strings.Contains(got, "\x0bSocket-Type\x00\x00\x00\x03SUB") {
		t.Errorf("the handshake is %q", got)
	}
	conn.out.Reset()
	conn.writes = 0
	long := strings.Repeat("x", 255)
	err := errors.Join(wire.batch(append(wire.begin(nil), 'a')), wire.Send([]byte(long)))
	if got := conn.out.String(); err != nil || conn.writes != 1 || got != "\x00\x02\x01a\x02\x00\x00\x00\x00\x00\x00\x01\x00\x01"+long {
		t.Errorf("%d writes of %q: %v", conn.writes, got, err)
	}
}

func FuzzGuard(f *testing.F) {
	for _, socket := range []zmq4.SocketType{zmq4.Dealer, zmq4.Sub} {
		f.Add([]byte(ready(socket) + frame(0, "\x01a") + frame(0, "") + "\x02\x00\x00\x00\x00\x00\x00\x00\x01\x01"))
		for _, stream := range badStreams(socket) {
			f.Add([]byte(stream[:min(len(stream), 200)]))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, socket := range []zmq4.SocketType{zmq4.Router, zmq4.Pub, zmq4.Dealer, zmq4.Sub} {
			conn := &recording{in: bytes.NewReader(data)}
			wire, err := openFrames(conn, socket)
			for writes := conn.writes; err == nil; {
				var message []byte
				message, err = wire.Receive()
				if len(message) > proto.MaxHandshakeFrame || !bytes.Contains(data, message) || conn.writes != writes || wire.guard.batched() > 0 {
					t.Fatalf("a %s read %q, or wrote while it read", socket, message)
				}
			}
		}
	})
}
