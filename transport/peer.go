package transport

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-zeromq/zmq4"

	"brine/crypto"
	"brine/proto"
)

// The first byte of a sealed record says what it is.
const (
	recordBeat    = 0 // nothing; the sender is alive
	recordMessage = 1 // a whole message
	recordOffer   = 2 // the size of a large message, which waits for credit
	recordCredit  = 3 // how many more bytes of it may be sent
	recordChunk   = 4 // its next part
	recordProbe   = 5 // asks for an echo
	recordEcho    = 6 // answers a probe
)

// Reasons for which a link ends.
var (
	// ErrSilent means that the other end stopped sending heartbeats.
	ErrSilent = errors.New("the other end has gone silent")
	// ErrClosed means that the other end closed the connection.
	ErrClosed = errors.New("the other end closed the connection")

	errNotReading = errors.New("the other end does not read what is sent")
	errTooSlow    = errors.New("a large message is arriving too slowly")
)

// explain replaces obscure socket errors with ones that say what happened.
func explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return ErrClosed
	case errors.Is(err, syscall.EPIPE), errors.Is(err, syscall.ECONNRESET),
		errors.Is(err, io.ErrClosedPipe), errors.Is(err, zmq4.ErrClosedConn):
		// A write may meet the end of the connection before the reader does.
		return ErrClosed
	default:
		return err
	}
}

// peer is one attached connection. It has a goroutine that reads, and one that
// writes only while its socket is slow or it has much to write.
type peer struct {
	frames    *frames
	cipher    *crypto.Cipher
	heartbeat time.Duration
	// ctx belongs to the link, and fail ends the whole link.
	ctx  context.Context
	fail func(error)
	// budget, if set, bounds the large messages being received by all peers.
	budget *budget
	// minion, if set, is the link whose spool stores huge messages.
	minion *MinionLink
	// writers, if set, does the writing. Otherwise the goroutine that sends a message starts the write.
	writers *writerPool
	// maxMessage is the size limit for one received message.
	maxMessage int64

	// lastHeard is when the last record came, as the time since opened.
	opened    time.Time
	lastHeard atomic.Int64

	// incoming belongs to the reading goroutine.
	incoming assembly
	// wrote belongs to whoever is writing.
	wrote bool

	mu        sync.Mutex
	beatTimer *time.Timer
	writing   bool
	outbox
	// heard is closed at the next echo, for those who wait on a probe.
	heard chan struct{}
}

func newPeer(frames *frames, cipher *crypto.Cipher, heartbeat time.Duration) *peer {
	frames.guard.maxFrame, frames.guard.patience = proto.MaxFrame, proto.SilenceLimit(heartbeat)
	return &peer{frames: frames, cipher: cipher, heartbeat: heartbeat, maxMessage: proto.MaxMessage, opened: time.Now()}
}

// start begins to read and to send heartbeats. deliver must not block, and
// calls release when it no longer needs the memory of the message.
func (p *peer) start(readers *sync.WaitGroup, deliver func(message []byte, release func()) error) {
	p.mu.Lock()
	p.beatTimer = time.AfterFunc(p.heartbeat, func() { p.update(func() { p.owesBeat = true }) })
	p.mu.Unlock()
	readers.Go(func() {
		p.fail(p.read(deliver))
		p.abandonIncoming()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.beatTimer.Stop()
		p.outbox = outbox{}
	})
}

func (p *peer) close() { _ = p.frames.guard.Close() }

// probe reports whether the other end shows a sign of life in time.
func (p *peer) probe(ctx context.Context, timeout time.Duration) bool {
	heard := make(chan struct{})
	p.update(func() {
		if p.heard == nil {
			p.heard = heard
		}
		heard, p.owesProbe = p.heard, true
	})
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case <-heard:
		return true
	case <-timer.C:
	case <-ctx.Done():
	case <-p.ctx.Done():
	}
	return false
}
