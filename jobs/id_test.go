package jobs

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestIDHasSaltsFormInUTC(t *testing.T) {
	now := time.Date(2031, 4, 5, 8, 7, 8, 123456789, time.FixedZone("east", 2*60*60))
	for last, want := range map[ID]ID{
		"":                     "20310405060708123456",
		"20310405060708123456": "20310405060708123457",
		"20311231235959999999": "20320101000000000000",
	} {
		if got := NextID(last, now); got != want {
			t.Errorf("after %q came %s, want %s", last, got, want)
		}
	}
}

func TestIDsIncreaseWhateverTheClockDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now, last := time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC), ID("")
		for _, step := range rapid.SliceOf(rapid.Int64Range(-int64(48*time.Hour), int64(48*time.Hour))).Draw(t, "steps") {
			now = now.Add(time.Duration(step))
			next := NextID(last, now)
			if _, err := ParseID(string(next)); err != nil || next <= last {
				t.Fatalf("after %q came %q: %v", last, next, err)
			}
			last = next
		}
	})
}

func TestBadKeysAreRefused(t *testing.T) {
	const id = "20310405060708123456"
	for _, text := range []string{
		"", id[1:], id + "0", "20311305060708123456", "2031040506070812345x", "+0310405060708123456",
		id + "@", id + "@a/b", id + "@-a", id + "@.a", id + "@a b", id + "@a\x00", id + "@\xff", id + "@*",
		id + "@" + strings.Repeat("a", MaxMinionID+1),
	} {
		if key, err := ParseKey(text); err == nil {
			t.Errorf("%q was read as %v", text, key)
		}
	}
}

func FuzzParseKey(f *testing.F) {
	f.Add("20310405060708123456")
	f.Add("20310405060708123456@user@höst-1.example:22")
	f.Fuzz(func(t *testing.T, text string) {
		if key, err := ParseKey(text); err == nil && (key.String() != text || key.Validate() != nil) {
			t.Errorf("%q was read as %#v", text, key)
		}
	})
}
