package backup

import (
	"bytes"
	"encoding/pem"
	"io/fs"
	"slices"

	"brine/crypto"
	"brine/master/internal/revocation"
	"brine/proto"
)

// identityFiles are the files in the state folder, besides the master's key, by which others recognise this master:
// its key and pin as a syndic, and the API's own key and certificate. A master may lack any of them.
var identityFiles = []string{"syndic.key", "syndic_master.finger", "api.key", "api.crt"}

// maxIdentityFile is far above the size of any of them, or of a file of master keys.
const maxIdentityFile = 1 << 20

// modeOf keeps every file of a backup private but the certificate, which clients may read.
func modeOf(name string) fs.FileMode {
	if name == "api.crt" {
		return 0o644
	}
	return 0o600
}

// isIntact reports whether the content of one of the identityFiles looks undamaged.
func isIntact(content []byte) bool {
	if block, _ := pem.Decode(content); block != nil {
		return true
	}
	first, _, _ := bytes.Cut(content, []byte("\n"))
	_, err := proto.ParseFingerprint(string(first))
	return err == nil
}

func has(ring crypto.Keyring, key *crypto.Identity) bool {
	return slices.ContainsFunc(ring, func(other *crypto.Identity) bool { return other.Public() == key.Public() })
}

// mergeKeyrings returns the master's keys for after a restore: minions have followed every rotation since the backup,
// and a key that was retired may have been stolen. present is nil if there is no file that can be read, and
// sameMaster says that the present store descends from the backup. The result is empty if every key was retired.
func mergeKeyrings(backedUp, present crypto.Keyring, sameMaster bool, records []revocation.Record) crypto.Keyring {
	retired := func(key *crypto.Identity) bool {
		return slices.ContainsFunc(records, func(record revocation.Record) bool {
			return record.Kind == revocation.OfMasterKey && record.Name == key.Fingerprint().String()
		})
	}
	shared := func(key *crypto.Identity) bool { return has(backedUp, key) }
	related := sameMaster || slices.ContainsFunc(present, shared) || slices.ContainsFunc(backedUp, retired)
	var ring crypto.Keyring
	switch {
	case len(present) > 0 && shared(present[0]):
		// The backup's newest key is the same or newer. Of the others, each file lacks those that were retired
		// before it was written.
		newer := slices.IndexFunc(backedUp, func(key *crypto.Identity) bool { return has(present[:1], key) })
		ring = slices.Clone(backedUp[:newer])
		for _, key := range present {
			if shared(key) && !has(ring, key) {
				ring = append(ring, key)
			}
		}
	case len(present) > 0 && related:
		ring = slices.Clone(present)
	default:
		ring = slices.Clone(backedUp)
	}
	return slices.DeleteFunc(ring, retired)
}
