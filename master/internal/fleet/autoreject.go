package fleet

import (
	"fmt"

	"brine/crypto"
	"brine/master/internal/store"
	"brine/proto"
)

// autoreject judges an id that autoreject_file names, whatever token it brings. held is absent or pending.
// It holds mu, and changes nothing.
func (f *Fleet) autoreject(applicant *crypto.Applicant, held store.Key, claim store.Claim) (admission, bool) {
	listed, err := f.policy.Autoreject.Has(string(applicant.ID))
	if err != nil {
		f.Log.Error().Err(err).Msg("cannot read autoreject_file again, so what it had last holds")
	}
	if !listed {
		return admission{}, false
	}
	outcome := admission{act: "reject", refusal: proto.Refuse(proto.CodeRejected, fmt.Sprintf(
		"the master's autoreject_file has the id %s", applicant.ID))}
	// Anyone can make up ids, so past the limit on strangers they are turned away without a record.
	if held.State == "" && len(f.members) < f.policy.MaxPending || held.State != "" && held.Claim.Key == claim.Key {
		outcome.key = &store.Key{ID: applicant.ID, State: store.Rejected, Claim: claim}
	}
	return outcome, true
}
