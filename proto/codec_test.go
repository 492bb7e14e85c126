package proto

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"brine/internal/value"
	"brine/jobs"
)

func TestFieldsFromANewerPeerAreSkipped(t *testing.T) {
	var clock Time
	if err := Unmarshal([]byte("\x82\xa5later\x91\x81\x01\x02\xa3now\x05"), &clock); err != nil || clock.Now != 5 {
		t.Errorf("got %+v, %v", clock, err)
	}
}

func TestUnknownKindKeepsItsNumberForTheRefusal(t *testing.T) {
	if number, _, err := Decode([]byte("\xff\x00\x00\x00\x07\x80")); number != 7 || !errors.Is(err, ErrUnknownKind) {
		t.Errorf("got %d, %v", number, err)
	}
}

func TestEachKindDecodesAsTheTypeThatSendsIt(t *testing.T) {
	for kind := range 256 {
		if message := newMessage(Kind(kind)); message != nil && message.Kind() != Kind(kind) {
			t.Errorf("kind %d decodes as %T, which is sent as %d", kind, message, message.Kind())
		}
	}
}

func TestMalformedMessagePackIsRefused(t *testing.T) {
	const hello = "\x82\xa7journal\xa1j"
	if err := Unmarshal([]byte(hello+"\xa4held\x90"), &Hello{}); err != nil {
		t.Fatal(err)
	}
	for name, rest := range map[string]string{
		"a huge list":     "\xa4held\xdd\xff\xff\xff\xff",
		"huge bytes":      "\xa6grains\xc6\xff\xff\xff\xff",
		"deep nesting":    "\xa1x" + strings.Repeat("\x91", 1<<20) + "\x01",
		"too many fields": "\xa1x\xdd\x00\x04\x00\x00" + strings.Repeat("\x01", MaxFields),
		"trailing bytes":  "\xa4held\x90\x00",
		"a wrong type":    "\xa4held\x01",
		"a long key":      "\xaamaster_key\xc4\x21" + strings.Repeat("f", 33),
	} {
		if Unmarshal([]byte(hello+rest), &Hello{}) == nil {
			t.Errorf("%s was taken", name)
		}
	}
}

func TestBodiesOutsideTheLimitsAreRefused(t *testing.T) {
	long, call := strings.Repeat("x", MaxLabel+1), jobs.Call{Function: "a.b"}
	report := func(result jobs.Result) Body { return &Report{Job: jobKey, Call: call, Result: result} }
	bigGrains := append([]byte{0x81, 0x01}, value.PackText(strings.Repeat("x", MaxGrains))...)
	for name, body := range map[string]Body{
		"a long purpose":         &Opening{Purpose: Purpose(long)},
		"a long reason":          &Answer{Refusal: &Refusal{Reason: strings.Repeat("x", maxReason+1)}},
		"a long code":            &Attached{Refusal: &Refusal{Code: Code(long)}},
		"a path as an id":        &Application{ID: "../web1"},
		"a long token":           &Application{ID: "web1", Token: []byte(long)},
		"no verdict":             &Verdict{},
		"two verdicts":           &Verdict{Refusal: refusal, Grant: &Grant{Lifetime: 1, Heartbeat: 1, PublishPort: 1}},
		"no lifetime":            &Verdict{Grant: &Grant{Heartbeat: 1, PublishPort: 1}},
		"rare heartbeats":        &Verdict{Grant: &Grant{Lifetime: 1, Heartbeat: 2 * time.Hour, PublishPort: 1}},
		"no such port":           &Verdict{Grant: &Grant{Lifetime: 1, Heartbeat: 1, PublishPort: 65536}},
		"no link":                &Attach{},
		"no journal":             &Hello{},
		"a long earlier journal": &Hello{Journal: "j", Continues: []jobs.JournalID{jobs.JournalID(long)}},
		"a bad held job":         &Hello{Journal: "j", Held: []Held{{}}},
		"too many held jobs":     &Hello{Journal: "j", Held: slices.Repeat([]Held{{Job: jobKey}}, MaxHeldJobs+1)},
		"grains in a list":       &Grains{Packed: []byte{0x90}},
		"grains cut short":       &Grains{Packed: []byte{0x81}},
		"large grains":           &Hello{Journal: "j", Grains: bigGrains},
		"a bad origin":           &Started{Job: jobs.Key{ID: jobID, Origin: "*"}},
		"the master's own state": report(jobs.Result{State: jobs.Lost, Return: []byte{1}}),
		"a malformed return":     report(jobs.Result{State: jobs.Failed, Return: []byte("\xdd\xff\xff\xff\xff")}),
		"a negative cut":         report(jobs.Result{State: jobs.Failed, Return: []byte{1}, Truncated: -1}),
		"a negative offset":      &Output{Job: jobKey, Offset: -1},
		"too much output":        &Output{Job: jobKey, Data: make([]byte, MaxOutput+1)},
		"no function":            &Job{Key: jobKey},
		"a long user":            &Job{Key: jobKey, Call: call, User: long},
		"a cancel of no job":     &Cancel{Function: "a.b"},
		"a follow of no job":     &Follow{},
	} {
		if Unmarshal(Marshal(body), emptyLike(body)) == nil {
			t.Errorf("%s was taken", name)
		}
	}
}

func TestLongReasonIsCutBetweenCharacters(t *testing.T) {
	cut := Refuse(CodeDenied, strings.Repeat("日", maxReason))
	if err := cut.validate(); err != nil || cut.Reason == "" || !utf8.ValidString(cut.Reason) {
		t.Errorf("got %q, %v", cut.Reason, err)
	}
}

func TestFingerprintIsWholeAndNamesAKey(t *testing.T) {
	for _, text := range []string{strings.Repeat("66:", 31) + "66", strings.Repeat("66", 32)} {
		if got, err := ParseFingerprint(text); err != nil || got != finger {
			t.Errorf("%s gave %s, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "66:66", strings.Repeat("66", 33), strings.Repeat("zz", 32), Fingerprint{}.String()} {
		if _, err := ParseFingerprint(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func FuzzParseFingerprint(f *testing.F) {
	f.Add(finger.String())
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := ParseFingerprint(text); err == nil {
			if again, err := ParseFingerprint(parsed.String()); err != nil || again != parsed {
				t.Fatalf("%s came back as %s: %v", parsed, again, err)
			}
		}
	})
}

func checkStable(t *testing.T, body Body) {
	packed, again := Marshal(body), emptyLike(body)
	if err := Unmarshal(packed, again); err != nil || !bytes.Equal(Marshal(again), packed) {
		t.Fatalf("%+v came back as %+v: %v", body, again, err)
	}
}

func FuzzHandshakeBodies(f *testing.F) {
	for _, test := range handshakeBodies {
		f.Add([]byte(test.packed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, body := range []Body{&Opening{}, &Answer{}, &Application{}, &Verdict{}, &Attach{}, &Attached{}} {
			if Unmarshal(data, body) == nil {
				checkStable(t, body)
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	for _, test := range messages {
		f.Add(onTheWire(test.message, 1))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, message, err := Decode(data); err == nil {
			checkStable(t, message)
		}
	})
}
