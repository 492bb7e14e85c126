// Package gateway is all that a minion or a syndic can reach on the master.
//
// A Gateway is the transport.Authority of the minions' ports. It has package keys decide each sign-in, and gives
// each link a conversation, which passes the link's requests to the part of the master that serves them.
// To add a request, add its message to package proto and a case to conversation.handle. A handler must not block,
// and must take the minion's id from the session, never from the message.
package gateway

import (
	"errors"
	"time"

	"github.com/rs/zerolog"

	"brine/crypto"
	"brine/internal/platform/logging"
	"brine/master/internal/dispatch"
	"brine/master/internal/events"
	"brine/master/internal/fileserver"
	"brine/master/internal/fleet"
	"brine/master/internal/keys"
	"brine/master/internal/metrics"
	"brine/master/internal/mine"
	"brine/master/internal/pillars"
	"brine/proto"
	"brine/transport"
)

// Config has the parts that serve minions.
type Config struct {
	Keys       *keys.Registry
	Fleet      *fleet.Fleet
	Dispatcher *dispatch.Dispatcher
	Pillars    *pillars.Service
	Files      *fileserver.Server
	Intake     *events.Intake
	Mine       *mine.Service
	Counters   *metrics.Counters
	Log        zerolog.Logger
}

// Gateway implements transport.Authority.
type Gateway struct {
	Config
	// noisy is a throttled log, for errors that an unknown host or one minion can cause at will.
	noisy zerolog.Logger
}

// New returns a gateway to the given parts.
func New(config Config) *Gateway {
	return &Gateway{Config: config, noisy: logging.Throttled(config.Log)}
}

// Keyring returns the master's keys.
func (g *Gateway) Keyring() crypto.Keyring { return g.Keys.Master.Keyring() }

// Admit decides a sign-in, and counts it.
func (g *Gateway) Admit(applicant *crypto.Applicant, address string) (*proto.Refusal, <-chan struct{}) {
	refusal, decided := g.Keys.Admit(applicant, address)
	g.Counters.SignedIn(refusal)
	return refusal, decided
}

// Attach returns the handler for a new link's requests, or refuses the link.
func (g *Gateway) Attach(link *transport.MinionLink) (func(*transport.Request), *proto.Refusal) {
	if refusal := g.Fleet.Attach(link); refusal != nil {
		g.Counters.RefusedMinion(refusal.Code)
		return nil, refusal
	}
	return (&conversation{Gateway: g, link: link, fileRequests: g.Files.NewQueue(link)}).handle, nil
}

// Detach tells the fleet and the dispatcher that a link has ended.
func (g *Gateway) Detach(link *transport.MinionLink, reason error) {
	id, heard := link.Session().Minion, link.LastHeard()
	g.Fleet.Detach(link, heard)
	if !errors.Is(reason, transport.ErrSilent) {
		// A link that was quiet between two heartbeats was reachable until it broke.
		heard = time.Now()
	}
	g.Dispatcher.Detach(id, link, heard)
	if !errors.Is(reason, transport.ErrStopping) {
		g.Log.Info().Str("minion", string(id)).Str("reason", reason.Error()).Msg("minion detached")
	}
}

// Dropped logs and counts a connection that ended before it had authenticated.
func (g *Gateway) Dropped(address string, reason error) {
	g.Counters.RefusedMinion("unauthenticated")
	g.noisy.Warn().Str("address", address).Str("reason", reason.Error()).Msg("dropped an unauthenticated connection")
}
