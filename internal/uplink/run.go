package uplink

import (
	"context"
	"errors"
	"time"

	"brine/proto"
	"brine/transport"
)

const (
	// welcomeTimeout is long, because after a restart the master reconciles the jobs of thousands of minions.
	welcomeTimeout = time.Minute
	// steadyAfter is how long a link must last to show that all is well again.
	steadyAfter = 2 * time.Second
	// repeatWarning is how often a fault that persists is logged again.
	repeatWarning = time.Minute
)

var (
	errReattach = errors.New("the minion has news for the master")
	errRenewed  = errors.New("the session was renewed")
	errStopping = errors.New("the minion is stopping")
)

// warning is the last fault that was logged of one master.
type warning struct {
	fault string
	at    time.Time
}

// Run keeps a link up until ctx ends.
func (u *Uplink) Run(ctx context.Context, party Party) {
	var retry backoff
	var previous proto.LinkID
	warned := make([]warning, len(u.config.Addresses))
	for welcomed := false; ctx.Err() == nil; {
		link, err := u.attach(ctx, previous, party)
		worked := false
		if err == nil {
			previous = link.ID()
			stop := context.AfterFunc(ctx, func() { link.Close(errStopping) })
			if err = u.greet(link, party, !welcomed); err == nil {
				welcomed, worked = true, true
				clear(warned)
				since := time.Now()
				u.maintain(ctx, link)
				if time.Since(since) > steadyAfter {
					retry = backoff{}
				}
			}
			link.Close(err)
			err = link.Wait()
			stop()
			u.forgetAnnouncement()
		}
		if ctx.Err() != nil || errors.Is(err, errRenewed) || errors.Is(err, errReattach) {
			continue
		}
		if fault, last := classify(err), &warned[u.chosen.Load()]; fault != last.fault ||
			time.Since(last.at) > repeatWarning {
			*last = warning{fault, time.Now()}
			u.log.Warn().Err(err).Msg("no link to the master; trying again")
		}
		if !worthMoving(err, worked) || u.chooseNext() {
			sleep(ctx, retry.next())
		}
	}
}

// classify returns a key for comparing errors. It omits the local port, which changes on each attempt.
func classify(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

// attach signs in only if there is no session yet, or the master says that it lacks ours.
func (u *Uplink) attach(ctx context.Context, previous proto.LinkID, party Party) (*transport.MasterLink, error) {
	session, err := u.sessions.Get(ctx)
	if err != nil {
		return nil, err
	}
	receive := func(message proto.Message) {
		if announcement, ok := message.(*proto.MasterKey); ok {
			u.announce(announcement.Fingerprint)
		} else {
			party.Receive(message)
		}
	}
	link, err := u.client().Attach(ctx, session, previous, receive)
	if refusal := (*proto.Refusal)(nil); !errors.As(err, &refusal) || refusal.Code != proto.CodeUnknownSession {
		return link, err
	}
	if session, err = u.sessions.Replace(ctx, session); err != nil {
		return nil, err
	}
	return u.client().Attach(ctx, session, previous, receive)
}

func (u *Uplink) greet(link *transport.MasterLink, party Party, first bool) error {
	// From here on Reattach closes this link, so a change made during the Hello causes another Hello.
	u.mu.Lock()
	u.greeting = link
	u.mu.Unlock()
	hello := party.Hello()
	hello.First, hello.MasterKey = first, u.trust.key()

	ctx, cancel := context.WithTimeout(context.Background(), welcomeTimeout)
	defer cancel()
	asked := uptime()
	reply, err := link.Call(ctx, proto.Encode(hello))
	welcome, ok := reply.(*proto.Welcome)
	if !ok {
		return unexpected(reply, err)
	}
	u.clock.record(welcome.Now, asked)
	u.pillarSpread.Store(welcome.PillarSpread)
	party.Welcomed(hello, welcome)

	u.mu.Lock()
	u.link = link
	close(u.linked)
	u.linked = make(chan struct{})
	u.mu.Unlock()
	u.log.Info().Msg("attached to the master")
	u.follow(link, welcome.MasterKey)
	return nil
}

// maintain follows key changes and renews the session, until the link ends.
func (u *Uplink) maintain(ctx context.Context, link *transport.MasterLink) {
	var retry backoff
	renewal := time.NewTimer(time.Until(link.Session().RenewAt()))
	defer renewal.Stop()
	for {
		select {
		case <-link.Context().Done():
			return
		case key := <-u.announced:
			u.follow(link, key)
		case <-renewal.C:
			// The old link stays in use meanwhile. Requests in flight at the switch are reconciled by the next Hello,
			// as after any other disconnection. The sign-in does not use the link's context, so that a session which
			// the master has granted is not thrown away.
			attempt, cancel := context.WithTimeout(ctx, proto.MaxHandshakeWait+proto.HandshakeTimeout)
			// A renewal needs a sign-in anyway, so this is when a fleet rebalances after a failover.
			chosen := u.chooseAtRandom()
			_, err := u.sessions.Replace(attempt, link.Session())
			cancel()
			if err == nil {
				link.Close(errRenewed)
				return
			}
			u.log.Warn().Err(err).Msg("cannot renew the session yet")
			u.chosen.Store(chosen)
			renewal.Reset(retry.next())
		}
	}
}
