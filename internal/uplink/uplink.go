// Package uplink keeps a minion attached to its master, for ever. It owns the
// minion's one session, the pin on the master's key, and the view of the
// master's clock.
//
// Make an Uplink with New and start Run, which reconnects with backoff. Send requests with Call, which retries across
// links, or CallOnce, which does not. Published messages go to Party.Receive.
package uplink

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"brine/crypto"
	"brine/jobs"
	"brine/proto"
	"brine/transport"
)

// Config is what an Uplink needs.
type Config struct {
	// Addresses are the request ports of a master, or of the masters of one cluster.
	Addresses []string
	ID        jobs.MinionID
	Identity  *crypto.Identity
	// PinFile is where the master's key is remembered.
	PinFile                 string
	MasterFinger, JoinToken string
	// Unwelcome, if set, is called when the master, having proved who it is, says that this key is not accepted.
	Unwelcome func()
	Log       zerolog.Logger
}

// Party is the side that uses an Uplink.
type Party interface {
	// Hello returns the first request for a new link.
	Hello() *proto.Hello
	// Welcomed is called when the master has committed that Hello.
	Welcomed(hello *proto.Hello, welcome *proto.Welcome)
	// Receive is given each published message, and must not block.
	Receive(message proto.Message)
}

// Uplink is safe for any number of goroutines.
type Uplink struct {
	config   Config
	log      zerolog.Logger
	trust    *trust
	sessions *crypto.SessionCache
	clock    clock
	// chosen is the index of the address in use, and home that of the master that has the session.
	chosen, home atomic.Int32
	pillarSpread atomic.Int64
	// announced holds a master key that is yet to be pinned.
	announced chan proto.Fingerprint

	mu sync.Mutex
	// link is nil until the master has welcomed it.
	link *transport.MasterLink
	// linked is closed and replaced at each welcome.
	linked chan struct{}
	// greeting is the newest link, welcomed or not.
	greeting *transport.MasterLink
}

// New returns an Uplink that does nothing until Run.
func New(config Config) (*Uplink, error) {
	trust, err := loadTrust(config.PinFile, config.MasterFinger, config.JoinToken)
	if err != nil {
		return nil, err
	}
	u := &Uplink{
		config:    config,
		trust:     trust,
		clock:     clock{measuring: make(chan struct{}, 1)},
		announced: make(chan proto.Fingerprint, 1),
		linked:    make(chan struct{}),
	}
	u.log = config.Log.Hook(zerolog.HookFunc(func(line *zerolog.Event, _ zerolog.Level, _ string) {
		line.Str("master", u.client().Address)
	}))
	u.chooseAtRandom()
	u.home.Store(u.chosen.Load())
	u.sessions = crypto.NewSessionCache(u.signIn)
	return u, nil
}

// Call sends a request, and sends it again on each new link until the master answers, so the request must be
// idempotent. A permanent refusal is returned as a *proto.Refusal.
func (u *Uplink) Call(ctx context.Context, request proto.Message) (proto.Message, error) {
	var encoded proto.Encoded
	var retry backoff
	for {
		link, err := u.awaitLink(ctx)
		if err != nil {
			return nil, err
		}
		if encoded.Body == nil {
			encoded = proto.Encode(request)
		}
		reply, err := link.Call(ctx, encoded)
		var refusal *proto.Refusal
		switch {
		case errors.Is(err, transport.ErrLinkDown):
		case errors.As(err, &refusal) && refusal.Code == proto.CodeUnavailable:
			if !sleep(ctx, retry.next()) {
				return nil, context.Cause(ctx)
			}
		default:
			return reply, err
		}
	}
}

// PillarSpread returns the period over which to spread pillar fetches, from the last Welcome and at most an hour. It
// is 0 if the master has no pillar.
func (u *Uplink) PillarSpread() time.Duration {
	return min(time.Duration(u.pillarSpread.Load()), time.Hour)
}

// CallOnce sends a request over the link that there is now, if there is one.
func (u *Uplink) CallOnce(ctx context.Context, request proto.Message) (proto.Message, error) {
	link, _ := u.current()
	if link == nil {
		return nil, transport.ErrLinkDown
	}
	return link.Call(ctx, proto.Encode(request))
}

// Connected reports whether there is a link now.
func (u *Uplink) Connected() bool {
	link, _ := u.current()
	return link != nil
}

// Attached returns once there is a link.
func (u *Uplink) Attached(ctx context.Context) error {
	_, err := u.awaitLink(ctx)
	return err
}

// MasterKey returns the trusted master key, or zero before the first contact.
func (u *Uplink) MasterKey() proto.Fingerprint { return u.trust.key() }

// Reattach replaces the link, so that a new Hello is sent. It needs no new sign-in.
func (u *Uplink) Reattach() {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.greeting != nil {
		u.greeting.Close(errReattach)
	}
}

func (u *Uplink) current() (*transport.MasterLink, <-chan struct{}) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.link == nil || u.link.Context().Err() != nil {
		return nil, u.linked
	}
	return u.link, u.linked
}

func (u *Uplink) awaitLink(ctx context.Context) (*transport.MasterLink, error) {
	for ctx.Err() == nil {
		link, linked := u.current()
		if link != nil {
			return link, nil
		}
		select {
		case <-linked:
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

func unexpected(reply proto.Message, err error) error {
	if err != nil {
		return err
	}
	return fmt.Errorf("the master replied with a %T", reply)
}

func sleep(ctx context.Context, delay time.Duration) bool {
	timer := time.NewTimer(delay)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
