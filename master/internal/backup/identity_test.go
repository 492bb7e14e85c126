package backup

import (
	"testing"

	"brine/crypto"
	"brine/internal/uplink/mastertest"
	"brine/master/internal/revocation"
)

func TestARestoreKeepsLaterMasterKeysAndNoRetiredOnes(t *testing.T) {
	// A ring is written as the numbers of its keys, newest first.
	keys, names := map[rune]*crypto.Identity{}, map[*crypto.Identity]rune{}
	for _, name := range "1239" {
		keys[name] = mastertest.NewKey(t)
		names[keys[name]] = name
	}
	ringOf := func(text string) (ring crypto.Keyring) {
		for _, name := range text {
			ring = append(ring, keys[name])
		}
		return ring
	}
	for _, c := range []struct {
		why, backedUp, present, retired string
		sameMaster                      bool
		want                            string
	}{
		{"rotated since", "1", "21", "", false, "21"},
		{"retired since", "21", "2", "", false, "2"},
		{"the middle one retired since", "21", "31", "", false, "31"},
		{"all replaced, as the store shows", "1", "2", "", true, "2"},
		{"all replaced, as the log shows", "1", "2", "1", false, "2"},
		{"the file is older than the backup", "32", "21", "", false, "32"},
		{"a fresh master's key", "21", "9", "", false, "21"},
		{"the file is lost", "21", "", "1", false, "2"},
		{"only retired keys are left", "1", "", "1", false, ""},
	} {
		var records []revocation.Record
		for _, key := range ringOf(c.retired) {
			records = append(records, revocation.Retired(key.Fingerprint()))
		}
		got := ""
		for _, key := range mergeKeyrings(ringOf(c.backedUp), ringOf(c.present), c.sameMaster, records) {
			got += string(names[key])
		}
		if got != c.want {
			t.Errorf("%s: the keys are %q, want %q", c.why, got, c.want)
		}
	}
}
