package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"

	"brine/crypto"
	"brine/proto"
)

const acceptRetry = 50 * time.Millisecond

var (
	// ErrCrowded means that a connection was closed, before it attached, to make room.
	ErrCrowded = errors.New("too many unauthenticated connections")
	// ErrStopping is why every link ends when the server does.
	ErrStopping = errors.New("the master is stopping")
)

// Authority decides for a Server who may sign in and attach, and handles their requests.
type Authority interface {
	// Keyring returns the master's keys.
	Keyring() crypto.Keyring
	// Admit decides a sign-in: nil grants a session. With proto.CodePending, it
	// is asked again as soon as decided is closed.
	Admit(applicant *crypto.Applicant, address string) (refusal *proto.Refusal, decided <-chan struct{})
	// Attach decides a link, and returns the handler for its requests, which
	// must not block. Detach follows every Attach that refuses nothing.
	Attach(link *MinionLink) (handle func(*Request), refusal *proto.Refusal)
	// Detach is called when a link has ended, after its last request.
	Detach(link *MinionLink, reason error)
	// Dropped is told of each connection that fails before it attaches.
	Dropped(address string, reason error)
}

// ServerConfig is what a Server needs.
type ServerConfig struct {
	Requests, Publish net.Listener
	Authority         Authority
	Sessions          *crypto.SessionTable
	// SessionLifetime is cut by up to a tenth for each session, so that a fleet
	// that signed in together does not renew together.
	SessionLifetime time.Duration
	Heartbeat       time.Duration
	// MaxUnauthenticated caps the connections that are not attached. Less than
	// two counts as two, which one minion needs.
	MaxUnauthenticated int
	// Spool may be nil. Every message then arrives in memory, and none can be resumed.
	Spool *Spool
}

type server struct {
	ServerConfig
	ctx     context.Context
	tasks   sync.WaitGroup
	lobby   lobby
	meter   *meter
	budget  *budget
	writers *writerPool

	mu     sync.Mutex
	halves map[halfKey]*halfLink
}

// Serve accepts minions until ctx ends. It then closes the listeners and every
// connection, and returns when all have been detached.
func Serve(ctx context.Context, config ServerConfig) { newServer(ctx, config).run() }

func newServer(ctx context.Context, config ServerConfig) *server {
	return &server{
		ServerConfig: config,
		ctx:          ctx,
		lobby:        lobby{limit: config.MaxUnauthenticated},
		meter:        newMeter(),
		budget:       newBudget(),
		writers:      newWriterPool(),
		halves:       map[halfKey]*halfLink{},
	}
}

func (s *server) run() {
	s.tasks.Go(func() { s.accept(s.Requests, zmq4.Router) })
	s.tasks.Go(func() { s.accept(s.Publish, zmq4.Pub) })
	s.tendSpool()
	_ = s.Requests.Close()
	_ = s.Publish.Close()
	s.lobby.close()
	s.tasks.Wait()
}

// tendSpool does the spool's housekeeping until the server stops.
func (s *server) tendSpool() {
	ticker := time.NewTicker(spoolSweep)
	defer ticker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-ticker.C:
			if s.Spool != nil {
				s.Spool.sweep()
			}
		}
	}
}

// newConn is a connection that has not attached yet, and so is in the lobby.
type newConn struct {
	*frames
	place *lobbyEntry
}

func (s *server) accept(listener net.Listener, socket zmq4.SocketType) {
	for s.ctx.Err() == nil {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			// The usual cause is the limit on file descriptors, so unauthenticated connections are closed first.
			s.Authority.Dropped("", err)
			if !s.lobby.evict() {
				time.Sleep(acceptRetry)
			}
			continue
		}
		place, evicted := s.lobby.enter(conn)
		if evicted {
			s.Authority.Dropped("", ErrCrowded)
		}
		s.tasks.Go(func() {
			kept, err := s.greet(conn, socket, place)
			s.lobby.leave(place)
			if !kept {
				_ = conn.Close()
			}
			if err != nil && !errors.Is(err, net.ErrClosed) && s.ctx.Err() == nil {
				s.Authority.Dropped(conn.RemoteAddr().String(), err)
			}
		})
	}
}

// greet runs a connection's handshake, and reports whether a link now owns it.
func (s *server) greet(conn net.Conn, socket zmq4.SocketType, place *lobbyEntry) (kept bool, err error) {
	_ = conn.SetDeadline(time.Now().Add(proto.HandshakeTimeout))
	wire, err := openFrames(conn, socket)
	if err != nil {
		return false, err
	}
	data, err := wire.Receive()
	if err != nil {
		return false, err
	}
	var opening proto.Opening
	if err := proto.Unmarshal(data, &opening); err != nil {
		return false, err
	}
	arrival := newConn{wire, place}
	switch {
	case opening.Version != proto.Version:
		return false, arrival.refuseOpening(proto.CodeVersion, fmt.Sprintf(
			"the master speaks protocol version %d and the minion %d: upgrade the older of the two",
			proto.Version, opening.Version))
	case socket == zmq4.Router && opening.Purpose == proto.PurposeSignIn:
		return false, s.signIn(arrival, &opening)
	case socket == zmq4.Router && opening.Purpose == proto.PurposeRequests,
		socket == zmq4.Pub && opening.Purpose == proto.PurposePublish:
		return s.attach(arrival, &opening)
	default:
		return false, arrival.refuseOpening(proto.CodeWrongPort,
			fmt.Sprintf("this port does not serve %q", opening.Purpose))
	}
}

func (v newConn) refuseAsBusy() error {
	return v.refuseOpening(proto.CodeUnavailable, "the master is busy with other minions' handshakes")
}

// refuseOpening sends a refusal in answer to an opening, and returns it.
func (v newConn) refuseOpening(code proto.Code, reason string) error {
	refusal := proto.Refuse(code, reason)
	// The connection is closed next, whether or not this arrives.
	_ = v.Send(proto.Marshal(&proto.Answer{Version: proto.Version, Refusal: refusal}))
	return refusal
}
