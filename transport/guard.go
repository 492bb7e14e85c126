package transport

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"
)

// ZMTP framing, from https://rfc.zeromq.org/spec/23/.
const (
	greetingSize = 64
	flagMore     = 1
	flagLong     = 2
	flagCommand  = 4
	shortHeader  = 2
	longHeader   = 9
)

// readBufferSize takes a usual message in one read, and is all the buffer that
// an idle connection holds. A larger frame is read straight into its own memory.
const readBufferSize = 512

var batchBuffers = sync.Pool{New: func() any { return new([]byte) }}

// guard stands between a socket and zmq4, which allocates whatever size a
// frame declares, collects any number of frames, and answers commands without
// a lock. The guard shows zmq4 only single frames of a bounded size. It also
// collects zmq4's many small writes until flush.
type guard struct {
	net.Conn

	reader *bufio.Reader
	// cleared is how many more bytes zmq4 may read before the next check.
	cleared  int
	maxFrame int
	// ready is set when the ZMTP handshake is over.
	ready bool
	// patience, if set, is the read timeout that is renewed after each part of a frame.
	patience time.Duration

	batch *[]byte
}

func newGuard(conn net.Conn, maxFrame int) *guard {
	return &guard{Conn: conn, reader: bufio.NewReaderSize(conn, readBufferSize), cleared: greetingSize,
		maxFrame: maxFrame}
}

func (g *guard) Read(into []byte) (int, error) {
	if !g.ready {
		// zmq4 writes its half of the handshake and then waits for the peer's.
		if err := g.flush(); err != nil {
			return 0, err
		}
	}
	if g.cleared == 0 {
		if err := g.checkFrame(); err != nil {
			return 0, err
		}
	}
	n, err := g.reader.Read(into[:min(len(into), g.cleared)])
	if g.cleared -= n; g.patience > 0 && n > 0 && g.cleared > 0 && g.reader.Buffered() == 0 {
		// Extend the deadline while data arrives, however slowly. If setting it fails, the read fails too.
		_ = g.SetReadDeadline(time.Now().Add(g.patience))
	}
	return n, err
}

func (g *guard) checkFrame() error {
	header, err := g.reader.Peek(shortHeader)
	if err != nil {
		return err
	}
	flags, size := header[0], uint64(header[1])
	switch {
	case flags&flagMore != 0 || flags > flagLong|flagCommand:
		return fmt.Errorf("a frame has the flags %#x: messages have one frame", flags)
	case flags&flagCommand != 0 && g.ready:
		// Both ends announce ZMTP 3.0, which has no command after READY.
		return errors.New("a ZMTP command came after the handshake")
	case flags&flagLong != 0:
		if header, err = g.reader.Peek(longHeader); err != nil {
			return err
		}
		size = binary.BigEndian.Uint64(header[1:])
	}
	if size > uint64(g.maxFrame) {
		return fmt.Errorf("a frame declares %d bytes, over the limit of %d", size, g.maxFrame)
	}
	g.cleared = len(header) + int(size)
	return nil
}

func (g *guard) Write(data []byte) (int, error) {
	if g.batch == nil {
		g.batch, _ = batchBuffers.Get().(*[]byte)
	}
	*g.batch = append(*g.batch, data...)
	return len(data), nil
}

func (g *guard) batched() int {
	if g.batch == nil {
		return 0
	}
	return len(*g.batch)
}

// tryFlush reports whether the socket took the whole batch at once.
func (g *guard) tryFlush() bool {
	if g.batch == nil {
		return true
	}
	*g.batch = append((*g.batch)[:0], (*g.batch)[tryWrite(g.Conn, *g.batch):]...)
	if len(*g.batch) > 0 {
		return false
	}
	batchBuffers.Put(g.batch)
	g.batch = nil
	return true
}

func (g *guard) flush() error {
	if g.batch == nil {
		return nil
	}
	_, err := g.Conn.Write(*g.batch)
	*g.batch = (*g.batch)[:0]
	batchBuffers.Put(g.batch)
	g.batch = nil
	return err
}
