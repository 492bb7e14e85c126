package backup

import (
	"bytes"
	"encoding/pem"
	"slices"

	"brine/crypto"
	"brine/master/internal/revocation"
	"brine/proto"
)

// identityFiles are the files of the state folder, beside the master's key, by which others know this master:
// its key and its pin as a syndic, and the API's own key and certificate. A master may lack any of them.
var identityFiles = []string{"syndic.key", "syndic_master.finger", "api.key", "api.crt"}

// maxIdentityFile is far above the size of any of them, or of a file of master keys.
const maxIdentityFile = 1 << 20

// isSound tells one of the identityFiles from what is left of it after damage.
func isSound(content []byte) bool {
	if block, _ := pem.Decode(content); block != nil {
		return true
	}
	first, _, _ := bytes.Cut(content, []byte("\n"))
	_, err := proto.ParseFingerprint(string(first))
	return err == nil
}

func has(ring crypto.Keyring, key *crypto.Identity) bool {
	return slices.ContainsFunc(ring, func(other *crypto.Identity) bool { return other.Fingerprint() == key.Fingerprint() })
}

// mergeKeyrings returns the master's keys for after a restore: minions have followed every rotation since the backup,
// and a key that was retired may have been stolen. present is nil if there is no file that can be read, and
// sameMaster says that the present store descends from the backup. The result is empty if every key was retired.
func mergeKeyrings(backedUp, present crypto.Keyring, sameMaster bool, words []revocation.Word) crypto.Keyring {
	retired := func(key *crypto.Identity) bool {
		return slices.ContainsFunc(words, func(word revocation.Word) bool {
			return word.Kind == revocation.OfMasterKey && word.Name == key.Fingerprint().String()
		})
	}
	shared := func(key *crypto.Identity) bool { return has(backedUp, key) }
	var ring crypto.Keyring
	switch {
	case len(present) > 0 && shared(present[0]):
		// The backup's newest key is the same or newer. Of the others, each file lacks those retired before it was written.
		newer := slices.IndexFunc(backedUp, func(key *crypto.Identity) bool { return has(present[:1], key) })
		ring = slices.Clone(backedUp[:newer])
		for _, key := range present {
			if shared(key) && !has(ring, key) {
				ring = append(ring, key)
			}
		}
	case len(present) > 0 && (sameMaster || slices.ContainsFunc(present, shared) || slices.ContainsFunc(backedUp, retired)):
		ring = slices.Clone(present)
	default:
		ring = slices.Clone(backedUp)
	}
	return slices.DeleteFunc(ring, retired)
}
