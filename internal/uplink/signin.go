package uplink

import (
	"context"
	"errors"

	"brine/crypto"
	"brine/proto"
	"brine/transport"
)

// announce keeps only the newest key.
func (u *Uplink) announce(key proto.Fingerprint) {
	u.forgetAnnouncement()
	u.announced <- key
}

func (u *Uplink) forgetAnnouncement() {
	select {
	case <-u.announced:
	default:
	}
}

// follow pins a key that the master announced inside the session.
func (u *Uplink) follow(link *transport.MasterLink, key proto.Fingerprint) {
	if key.IsZero() {
		return
	}
	changed, err := u.trust.pin(key)
	if err != nil {
		u.log.Error().Err(err).Msg("cannot follow the master's new key yet")
	}
	if changed {
		u.log.Info().Stringer("finger", key).Msg("pinned the master's new key")
		// If this message is lost, the next Hello carries the same information.
		_, _ = link.Call(context.Background(), proto.Encode(&proto.Pinned{MasterKey: key}))
	}
}

func (u *Uplink) signIn(ctx context.Context) (*crypto.Session, error) {
	var lastReason string
	// Anyone on the path can forge a refusal that comes before the master has proved its key.
	proved := false
	session, err := u.client().SignIn(ctx, crypto.Credentials{
		ID:        u.config.ID,
		Identity:  u.config.Identity,
		MasterKey: u.trust.key(),
		Token:     u.trust.secret(),
		Met: func(master proto.Fingerprint) error {
			proved = true
			return u.meet(master)
		},
		Pending: func(reason string) {
			u.unwelcome()
			if reason != lastReason {
				lastReason = reason
				u.log.Warn().Str("reason", reason).Stringer("finger", u.config.Identity.Fingerprint()).
					Msg("waiting for the master to accept this key")
			}
		},
	})
	refusal, refused := errors.AsType[*proto.Refusal](err)
	if refused && proved && (refusal.Code == proto.CodeRejected || refusal.Code == proto.CodeDenied) {
		u.unwelcome()
	}
	if wrong := (*crypto.WrongMasterError)(nil); errors.As(err, &wrong) {
		return nil, u.trust.advise(wrong)
	}
	if err == nil {
		u.home.Store(u.chosen.Load())
		u.log.Info().Msg("signed in")
	}
	return session, err
}

func (u *Uplink) unwelcome() {
	if u.config.Unwelcome != nil {
		u.config.Unwelcome()
	}
}

func (u *Uplink) meet(master proto.Fingerprint) error {
	first, err := u.trust.pin(master)
	if first {
		u.log.Info().Stringer("finger", master).Msg("pinned the master's key on first contact")
	}
	if u.trust.token != nil && u.trust.secret() == nil {
		u.log.Warn().Msg("join_token names another master key, so it is not sent: make a new one with `ctl key token`")
	}
	return err
}
