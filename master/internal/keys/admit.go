package keys

import (
	"fmt"
	"time"

	"brine/crypto"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// rivalInterval bounds how often unknown keys can cause a write for one id.
const rivalInterval = 10 * time.Second

// admission is the outcome of one sign-in, before it is committed.
type admission struct {
	refusal *proto.Refusal
	// act names the outcome in Salt's salt/auth event.
	act string
	// key is set if the stored key must change.
	key   *store.Key
	token *store.Token
	// contest is set if the sign-in makes two keys wait for the id, or takes the id from one that was waiting.
	contest bool
}

// Admit decides a sign-in. It returns nil to accept the minion. With the refusal of a pending key it also returns a
// channel that is closed when that key changes.
func (r *Registry) Admit(applicant *crypto.Applicant, address string) (*proto.Refusal, <-chan struct{}) {
	if r.Node.CutOff() {
		// The minion keeps the session that it has, so an outage causes no sign-ins.
		return proto.Refuse(proto.CodeUnavailable, store.ErrUnavailable.Error()), nil
	}
	r.deciding.RLock()
	defer r.deciding.RUnlock()
	defer r.lockID(applicant.ID)()

	outcome, err := r.decide(applicant, store.Claim{
		Key: applicant.Key, Address: address, Since: time.Now(), MasterKey: applicant.MasterKey,
	})
	if err != nil {
		r.Log.Error().Err(err).Str("minion", string(applicant.ID)).Msg("cannot store a minion's key")
		return proto.Refuse(proto.CodeUnavailable, "the master cannot write to its store"), nil
	}
	if outcome.key != nil {
		r.Log.Info().Str("minion", string(applicant.ID)).Str("address", address).Str("act", outcome.act).
			Stringer("finger", applicant.Key.Fingerprint()).Bool("join_token", outcome.token != nil).
			Msg("a minion presented a new key")
	}
	if outcome.key != nil && outcome.key.Via != "" {
		r.AnnounceClash(applicant.ID, "")
	}
	if outcome.contest {
		r.announceContest(outcome.key)
	}
	r.announceSignIn(applicant.ID, applicant.Key, outcome.act)

	r.mu.Lock()
	defer r.mu.Unlock()
	key := r.keys[applicant.ID]
	switch {
	case key == nil && (outcome.refusal == nil || outcome.refusal.Code == proto.CodePending):
		return proto.Refuse(proto.CodeUnavailable, "another master has just deleted this key"), nil
	case outcome.refusal == nil:
		r.Fleet.Expect(applicant.ID)
	case outcome.refusal.Code == proto.CodePending:
		if r.waiters[applicant.ID] == nil {
			r.waiters[applicant.ID] = make(chan struct{})
		}
		decided := r.waiters[applicant.ID]
		if key.State != store.Pending {
			// Another master has just decided.
			r.wake(applicant.ID)
		}
		return outcome.refusal, decided
	}
	return outcome.refusal, nil
}

// evaluate works out the outcome of a sign-in, and changes nothing. The caller holds mu.
func (r *Registry) evaluate(applicant *crypto.Applicant, claim store.Claim) admission {
	var held store.Key
	if key := r.keys[applicant.ID]; key != nil {
		held = *key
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
	if outcome, listed := r.autoreject(applicant, held, claim); listed {
		return outcome
	}

	// A join token wins over a pending key, which anyone could have put there. That key stays listed as denied.
	token, tokenFault := r.tokens.find(applicant)
	switch {
	case token != nil || r.policy.AutoAccept && (sameKey && held.Rival == nil || held.State == ""):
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
	case !sameKey && r.pending >= r.policy.MaxPending:
		// The code is not "unavailable": a minion whose key was deleted would take that for an outage, and keep its
		// pillar.
		return admission{act: "full", refusal: proto.Refuse(proto.CodeDenied, fmt.Sprintf(
			"%sthe master already has %d pending keys (max_pending_keys): accept or delete some, "+
				"or use a join token", tokenFault, r.pending))}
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
		"the master has another key for the id %[1]s; give this minion its own id or, if it replaces that host, "+
			"run `ctl key delete %[1]s` there", held.ID))}
	if held.State == store.Pending {
		outcome.refusal = proto.Refuse(proto.CodeDenied, fmt.Sprintf(
			"the master has another key for the id %[1]s, which is waiting too; if this host is %[1]s, "+
				"run `ctl key accept %[1]s --finger %[2]s` there", held.ID, claim.Key.Fingerprint()))
	}
	if held.Via != "" {
		outcome.refusal = proto.Refuse(proto.CodeDenied, fmt.Sprintf(
			"the master has the id %s from the syndic %s; give this minion its own id or, if it has moved, "+
				"delete its key at that syndic", held.ID, held.Via))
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

// decide evaluates a sign-in and stores its outcome. A known key needs no commit. Any other is evaluated again inside
// the commit, where it sees every earlier decision.
func (r *Registry) decide(applicant *crypto.Applicant, claim store.Claim) (outcome admission, err error) {
	r.mu.Lock()
	outcome = r.evaluate(applicant, claim)
	r.mu.Unlock()
	if outcome.key == nil {
		return outcome, nil
	}
	// Reserve the token's use, or the place among the pending keys, so that the other sign-ins of the same commit
	// cannot take it too.
	hold := func(count int) {
		if outcome.token != nil {
			outcome.token.UsesLeft -= count
		} else if outcome.act == "pend" {
			r.pending += count
		}
	}
	err = r.commit(&change{settle: func(error) { hold(-1) }, plan: func() (*store.Batch, error) {
		if outcome = r.evaluate(applicant, claim); outcome.key == nil {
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

func (r *Registry) announceSignIn(id jobs.MinionID, key crypto.PublicKey, act string) {
	r.Events.Publish("salt/auth", len(id), func() *value.Map {
		return value.NewMap().
			Set("result", value.Bool(act == "accept" || act == "pend")).
			Set("act", value.Text(act)).
			Set("id", value.Text(id)).
			Set("finger", value.Text(key.Fingerprint().String()))
	})
}

// autoreject rejects an id that autoreject_file lists, even if it brings a join token. held is absent or pending. It
// changes nothing, and the caller holds mu.
func (r *Registry) autoreject(applicant *crypto.Applicant, held store.Key, claim store.Claim) (admission, bool) {
	listed, err := r.policy.Autoreject.Has(string(applicant.ID))
	if err != nil {
		r.Log.Error().Err(err).Msg("cannot read autoreject_file again, so what it had last holds")
	}
	if !listed {
		return admission{}, false
	}
	outcome := admission{act: "reject", refusal: proto.Refuse(proto.CodeRejected, fmt.Sprintf(
		"the master's autoreject_file has the id %s", applicant.ID))}
	// Anyone can make up ids, so past max_pending_keys they are refused without being stored.
	if held.State == "" && len(r.keys) < r.policy.MaxPending || held.State != "" && held.Claim.Key == claim.Key {
		outcome.key = &store.Key{ID: applicant.ID, State: store.Rejected, Claim: claim}
	}
	return outcome, true
}
