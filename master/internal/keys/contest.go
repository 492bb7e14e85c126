package keys

import (
	"brine/internal/value"
	"brine/master/internal/store"
)

// contested reports whether more than one key that is not accepted has asked for an id.
// The id alone then does not say which an operator means.
func contested(key *store.Key) bool {
	return key.Rival != nil && (key.State != store.Accepted || key.Crowded)
}

// announceContest logs, and publishes an event, that two keys have asked for one id.
func (r *Registry) announceContest(key *store.Key) {
	holder, rival := key.Claim.Key.Fingerprint(), key.Rival.Key.Fingerprint()
	message := "two keys are waiting for this id: accept the right one with `ctl key accept ID --finger F`"
	if key.State == store.Accepted {
		message = "a join token took an id that another key was waiting for, and that key is now denied"
	}
	r.Log.Warn().Str("minion", string(key.ID)).Stringer("finger", holder).Str("address", key.Claim.Address).
		Stringer("denied_finger", rival).Str("denied_address", key.Rival.Address).Msg(message)
	r.Events.Publish("salt/minion/"+string(key.ID)+"/contested", len(key.ID), func() *value.Map {
		return value.NewMap().Set("id", value.Text(key.ID)).Set("state", value.Text(key.State)).
			Set("finger", value.Text(holder.String())).Set("denied_finger", value.Text(rival.String()))
	})
}
