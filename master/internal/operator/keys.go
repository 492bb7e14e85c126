package operator

import (
	"fmt"
	"slices"

	"brine/internal/api"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/keys"
	"brine/master/internal/store"
	"brine/proto"
)

// Keys lists the minions' keys.
func (s *Service) Keys(p gate.Principal) ([]api.Key, error) {
	if !p.MayOnKeys(gate.ListKeys) {
		return nil, s.Gate.Deny(p, store.Audit{Action: "key.list"}, "list keys")
	}
	// Without the database, what was last known is still worth showing.
	_ = s.Registry.Sync()
	keys := []api.Key{}
	for _, key := range s.Registry.List() {
		keys = append(keys, api.Key{
			KeyRef: api.KeyRef{ID: key.ID, Finger: key.Key.Fingerprint().String()},
			State:  string(key.State), Address: key.Address, Since: key.Since.UTC(), Contested: key.Contested,
		})
	}
	return keys, nil
}

// ChangeKeys applies an action to all of the keys, or to none.
func (s *Service) ChangeKeys(
	p gate.Principal, action keys.Action, request *api.KeyChange,
) (changed api.KeysChanged, err error) {
	record := store.Audit{Action: "key." + string(action)}
	refs := make([]keys.KeyRef, len(request.Keys))
	for i, key := range request.Keys {
		if refs[i].ID, err = jobs.ParseMinionID(string(key.ID)); err == nil {
			refs[i].Finger, err = proto.ParseFingerprint(key.Finger)
		}
		if err != nil {
			return changed, api.Errorf(api.CodeInvalid, "%v", err)
		}
		record.Minions, record.Words = append(record.Minions, key.ID), append(record.Words, refs[i].Finger.String())
	}
	if !p.MayOnKeys(gate.KeyOperation(action)) {
		return changed, s.Gate.Deny(p, record, "%s keys", action)
	}
	if action == keys.Accept && !p.MayOnKeys(gate.KeyOperation(keys.Delete)) && s.replacesAKey(refs) {
		return changed, s.Gate.Deny(p, record, "accept a denied key, which deletes the one that has its id")
	}
	var passedOver string
	if action == keys.Accept {
		passedOver = s.passedOver(refs)
	}
	var withdrawn []jobs.MinionID
	err = s.Audit.Do(p.Sign(record), func() (err error) {
		withdrawn, err = s.Registry.ChangeKeys(action, refs, p.Name())
		return err
	})
	if len(withdrawn) > 0 {
		// If this fails, the dispatcher's next sweep does the same.
		_ = s.Dispatcher.Withdraw(withdrawn)
	}
	if err == nil && action == keys.Delete {
		changed.Warning = s.rejoinWarning(withdrawn)
	} else if err == nil {
		changed.Warning = passedOver
	}
	return changed, err
}

// passedOver returns a warning if another key has asked for one of the chosen ids. It may have come after the caller
// listed the keys.
func (s *Service) passedOver(chosen []keys.KeyRef) string {
	for _, key := range s.Registry.List() {
		finger := key.Key.Fingerprint()
		loses := func(ref keys.KeyRef) bool { return ref.ID == key.ID && ref.Finger != finger }
		if key.Contested && slices.ContainsFunc(chosen, loses) {
			return fmt.Sprintf("another key had asked for %s too, and is denied: %s, from %s",
				key.ID, finger, key.Address)
		}
	}
	return ""
}

func (s *Service) replacesAKey(refs []keys.KeyRef) bool {
	return slices.ContainsFunc(s.Registry.List(), func(key keys.KeyInfo) bool {
		return key.State == store.Denied &&
			slices.Contains(refs, keys.KeyRef{ID: key.ID, Finger: key.Key.Fingerprint()})
	})
}

func (s *Service) rejoinWarning(deleted []jobs.MinionID) string {
	if len(deleted) > 0 && s.Config().AutoAccept {
		return "auto_accept is on, so a minion that is still running is accepted again at once: to keep it out, " +
			"use `ctl key reject --include-accepted`"
	}
	for _, token := range s.Registry.Tokens() {
		if slices.ContainsFunc(deleted, func(id jobs.MinionID) bool { return keys.TokenCovers(token.Pattern, id) }) {
			return "a host that has the join token " + keys.TokenName(token) +
				" can still join with a new key: see `ctl key token list`"
		}
	}
	return ""
}

// MasterKeys lists the master's own keys, newest first.
func (s *Service) MasterKeys(p gate.Principal) (keys []api.MasterKey, err error) {
	if !p.MayOnKeys(gate.ListKeys) {
		return nil, s.Gate.Deny(p, store.Audit{Action: "master_key.list"}, "list keys")
	}
	for i, key := range s.Registry.Master.List() {
		keys = append(keys, api.MasterKey{
			Finger: key.Finger.String(), Current: i == 0, Upcoming: key.Upcoming,
			NeededBy: append([]jobs.MinionID{}, key.NeededBy...), JoinTokens: key.Tokens,
		})
	}
	return keys, nil
}

// Rotate gives the master a new key.
func (s *Service) Rotate(p gate.Principal) ([]api.MasterKey, error) {
	record := store.Audit{Action: "master_key.rotate"}
	if !p.IsAdmin() {
		return nil, s.Gate.Deny(p, record, "change the master's keys")
	}
	if err := s.Audit.Do(p.Sign(record), func() error { return s.Registry.Master.Rotate(p.Name()) }); err != nil {
		return nil, err
	}
	return s.MasterKeys(p)
}

// Retire destroys one of the master's old keys.
func (s *Service) Retire(p gate.Principal, request *api.Retirement) (api.Empty, error) {
	record := store.Audit{Action: "master_key.retire", Subject: request.Finger}
	if !p.IsAdmin() {
		return api.Empty{}, s.Gate.Deny(p, record, "change the master's keys")
	}
	finger, err := proto.ParseFingerprint(request.Finger)
	if err != nil {
		return api.Empty{}, api.Errorf(api.CodeInvalid, "%v", err)
	}
	return api.Empty{}, s.Audit.Do(p.Sign(record), func() error {
		return s.Registry.Master.Retire(finger, request.Force, p.Name())
	})
}
