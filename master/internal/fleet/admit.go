package fleet

import (
	"fmt"
	"time"

	"brine/crypto"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// rivalInterval bounds how often strangers can cause a write for one id.
const rivalInterval = 10 * time.Second

// admission is the outcome of one sign-in, before it is committed.
type admission struct {
	refusal *proto.Refusal
	// act is the word for the outcome in Salt's events.
	act string
	// key is set if the stored key must change.
	key   *store.Key
	token *store.Token
	// contest is set if the sign-in makes two keys wait for the id, or takes the id from one that was waiting.
	contest bool
}

// Admit decides a sign-in. It implements part of transport.Authority.
func (f *Fleet) Admit(applicant *crypto.Applicant, address string) (*proto.Refusal, <-chan struct{}) {
	if f.cutOff() {
		// The minion keeps the session that it has, so an outage causes no sign-ins.
		return proto.Refuse(proto.CodeUnavailable, store.ErrUnavailable.Error()), nil
	}
	f.deciding.RLock()
	defer f.deciding.RUnlock()
	defer f.lockID(applicant.ID)()

	outcome, err := f.decide(applicant, store.Claim{Key: applicant.Key, Address: address, Since: time.Now(), MasterKey: applicant.MasterKey})
	if err != nil {
		f.Log.Error().Err(err).Str("minion", string(applicant.ID)).Msg("cannot store a minion's key")
		return proto.Refuse(proto.CodeUnavailable, "the master cannot write to its store"), nil
	}
	if outcome.key != nil {
		f.Log.Info().Str("minion", string(applicant.ID)).Str("address", address).Str("act", outcome.act).
			Stringer("finger", applicant.Key.Fingerprint()).Bool("join_token", outcome.token != nil).Msg("a minion presented a new key")
	}
	if outcome.key != nil && outcome.key.Via != "" {
		f.AnnounceClash(applicant.ID, "")
	}
	if outcome.contest {
		f.announceContest(outcome.key)
	}
	f.announceSignIn(applicant.ID, applicant.Key, outcome.act)

	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.members[applicant.ID]
	switch {
	case m == nil && (outcome.refusal == nil || outcome.refusal.Code == proto.CodePending):
		return proto.Refuse(proto.CodeUnavailable, "another master has just deleted this key"), nil
	case outcome.refusal == nil:
		m.expected = time.Now()
	case outcome.refusal.Code == proto.CodePending:
		if m.decided == nil {
			m.decided = make(chan struct{})
		}
		decided := m.decided
		if m.key.State != store.Pending {
			// By another master, just now.
			m.wake()
		}
		return outcome.refusal, decided
	}
	return outcome.refusal, nil
}

// judge holds mu, and changes nothing.
func (f *Fleet) judge(applicant *crypto.Applicant, claim store.Claim) admission {
	var held store.Key
	if m := f.members[applicant.ID]; m != nil {
		held = m.key
	}
	sameKey := held.State != "" && held.Via == "" && held.Claim.Key == claim.Key
	switch {
	case sameKey && held.State == store.Accepted:
		return admission{act: "accept"}
	case sameKey && held.State == store.Rejected:
		return admission{act: "reject", refusal: proto.Refuse(proto.CodeRejected, fmt.Sprintf(
			"the master has rejected this key; to allow it, run `ctl key accept --include-rejected %s` there", applicant.ID))}
	case held.State == store.Accepted || held.State == store.Rejected:
		return deny(held, claim)
	}
	if outcome, listed := f.autoreject(applicant, held, claim); listed {
		return outcome
	}

	// A token outranks a pending key, which anyone could have put there. That key stays listed, as denied.
	token, tokenFault := f.usableToken(applicant)
	switch {
	case token != nil || f.policy.AutoAccept && (sameKey && held.Rival == nil || held.State == ""):
		key := &store.Key{ID: applicant.ID, State: store.Accepted, Claim: claim}
		key.Rival, key.Crowded = held.Rival, held.Crowded
		if token != nil {
			key.Token = &token.Hash
		}
		if held.State != "" && !sameKey {
			key.Rival = &held.Claim
		}
		return admission{act: "accept", token: token, key: key, contest: key.Rival != nil}
	case held.State != "" && !sameKey:
		return deny(held, claim)
	case !sameKey && f.pending >= f.policy.MaxPending:
		// Not unavailable, or a minion whose key was deleted would take it for an outage, and keep its pillar.
		return admission{act: "full", refusal: proto.Refuse(proto.CodeDenied, fmt.Sprintf(
			"%sthe master already has %d pending keys (max_pending_keys): accept or delete some, or use a join token", tokenFault, f.pending))}
	}
	outcome := admission{act: "pend", refusal: proto.Refuse(proto.CodePending, fmt.Sprintf(
		"%srun `ctl key accept %s` on the master", tokenFault, applicant.ID))}
	if !sameKey {
		outcome.key = &store.Key{ID: applicant.ID, State: store.Pending, Claim: claim}
	}
	return outcome
}

func deny(held store.Key, claim store.Claim) admission {
	outcome := admission{act: "denied", refusal: proto.Refuse(proto.CodeDenied, fmt.Sprintf(
		"the master has another key for the id %[1]s; give this minion its own id or, if it replaces that host, run `ctl key delete %[1]s` there", held.ID))}
	if held.State == store.Pending {
		outcome.refusal = proto.Refuse(proto.CodeDenied, fmt.Sprintf(
			"the master has another key for the id %[1]s, which is waiting too; if this host is %[1]s, "+
				"run `ctl key accept %[1]s --finger %[2]s` there", held.ID, claim.Key.Fingerprint()))
	}
	if held.Via != "" {
		outcome.refusal = proto.Refuse(proto.CodeDenied, fmt.Sprintf(
			"the master has the id %s from the syndic %s; give this minion its own id or, if it has moved, delete its key at that syndic", held.ID, held.Via))
	}
	switch rival := held.Rival; {
	case rival == nil:
		held.Rival = &claim
		outcome.contest = held.State == store.Pending
	case rival.Key == claim.Key:
		return outcome
	case claim.Since.Sub(rival.Since).Abs() > rivalInterval:
		held.Rival, held.Crowded = &claim, true
	case !held.Crowded:
		held.Crowded = true
	default:
		return outcome
	}
	outcome.key = &held
	return outcome
}

// decide needs no commit for a key that is known. Any other is judged again in its turn.
func (f *Fleet) decide(applicant *crypto.Applicant, claim store.Claim) (outcome admission, err error) {
	f.mu.Lock()
	outcome = f.judge(applicant, claim)
	f.mu.Unlock()
	if outcome.key == nil {
		return outcome, nil
	}
	// A token's use, or a place among the pending, is held against the others in the same commit.
	hold := func(count int) {
		if outcome.token != nil {
			outcome.token.UsesLeft -= count
		} else if outcome.act == "pend" {
			f.pending += count
		}
	}
	err = f.commit(&change{settle: func(error) { hold(-1) }, plan: func() (*store.Batch, error) {
		if outcome = f.judge(applicant, claim); outcome.key == nil {
			return nil, nil
		}
		hold(+1)
		batch := &store.Batch{Keys: []store.Key{*outcome.key}}
		if outcome.token != nil {
			batch.SpendTokens = []store.TokenHash{outcome.token.Hash}
		}
		return batch, nil
	}})
	return outcome, err
}

func (f *Fleet) announceSignIn(id jobs.MinionID, key crypto.PublicKey, act string) {
	f.Events.Publish("salt/auth", len(id), func() *value.Map {
		return value.NewMap().
			Set("result", value.Bool(act == "accept" || act == "pend")).
			Set("act", value.Text(act)).
			Set("id", value.Text(id)).
			Set("finger", value.Text(key.Fingerprint().String()))
	})
}
