package proto

import (
	"reflect"
	"strings"
	"testing"

	"brine/jobs"
)

// The bytes in this file are version 1 of the wire. Released programs depend on them.

const (
	jobID     = "20310405060708123456"
	packedKey = "\x81\xa2id\xb4" + jobID
)

var (
	jobKey       = jobs.Key{ID: jobID}
	finger       = Fingerprint([]byte(strings.Repeat("f", 32)))
	packedFinger = "\xc4\x20" + strings.Repeat("f", 32)
	sixteen      = [16]byte([]byte("0123456789abcdef"))
	packed16     = "\xc4\x100123456789abcdef"
	refusal      = &Refusal{Code: CodeDenied, Reason: "no"}
	packedNo     = "\x82\xa4code\xa6denied\xa6reason\xa2no"
)

var handshakeBodies = []struct {
	body   Body
	packed string
}{
	{&Opening{Version: Version, Purpose: PurposeSignIn, MasterKey: finger, Session: sixteen, Noise: []byte("n")},
		"\x85\xa7version\x01\xa7purpose\xa7sign-in\xaamaster_key" + packedFinger + "\xa7session" + packed16 + "\xa5noise\xc4\x01n"},
	{&Answer{Version: Version, Refusal: refusal, Noise: []byte("n")}, "\x83\xa7version\x01\xa7refusal" + packedNo + "\xa5noise\xc4\x01n"},
	{&Application{ID: "web1", KEMKey: []byte("k"), Token: []byte("t")}, "\x83\xa2id\xa4web1\xa7kem_key\xc4\x01k\xa5token\xc4\x01t"},
	{&Verdict{Refusal: refusal}, "\x81\xa7refusal" + packedNo},
	{&Verdict{Grant: &Grant{Session: sixteen, KEMCiphertext: []byte("c"), Random: finger, Lifetime: 2, Heartbeat: 1, PublishPort: 4505}},
		"\x81\xa5grant\x86\xa7session" + packed16 + "\xaekem_ciphertext\xc4\x01c\xa6random" + packedFinger +
			"\xa8lifetime\x02\xa9heartbeat\x01\xacpublish_port\xcd\x11\x99"},
	{&Attach{Link: sixteen, Previous: sixteen}, "\x82\xa4link" + packed16 + "\xa8previous" + packed16},
	{&Attached{}, "\x80"},
	{&Attached{Refusal: refusal}, "\x81\xa7refusal" + packedNo},
}

var messages = []struct {
	kind    byte
	message Message
	packed  string
}{
	{1, &Ack{}, "\x80"},
	{2, refusal, packedNo},
	{16, &Hello{
		Version: "v", First: true, MasterKey: finger, Journal: "j", Continues: []jobs.JournalID{"i"},
		Held: []Held{{Job: jobKey, Started: true}}, Grains: []byte{0x80},
	}, "\x87\xa7version\xa1v\xa5first\xc3\xaamaster_key" + packedFinger + "\xa7journal\xa1j\xa9continues\x91\xa1i" +
		"\xa4held\x91\x82\xa3job" + packedKey + "\xa7started\xc3\xa6grains\xc4\x01\x80"},
	{17, &Welcome{Now: 1 << 60, MasterKey: finger}, "\x82\xa3now\xcf\x10\x00\x00\x00\x00\x00\x00\x00\xaamaster_key" + packedFinger},
	{44, &Event{ID: EventID([]byte("0123456789abcdef")), Tag: "t", Data: []byte{0x80}, Job: "j", OfState: true},
		"\x85\xa2id\xc4\x100123456789abcdef\xa3tag\xa1t\xa4data\xc4\x01\x80\xa3job\xa1j\xa8of_state\xc3"},
	{45, &EventLater{Wait: 5}, "\x81\xa4wait\x05"},
	{40, &PillarRequest{SaltEnv: "s", PillarEnv: "p", Grains: []byte{0x80}}, "\x83\xa7saltenv\xa1s\xa9pillarenv\xa1p\xa6grains\xc4\x01\x80"},
	{41, &Pillar{Data: []byte{0x80}, Settings: []byte{0x80}, Merging: "m", MergeLists: true},
		"\x84\xa4data\xc4\x01\x80\xa8settings\xc4\x01\x80\xa7merging\xa1m\xabmerge_lists\xc3"},
	{18, &Clock{}, "\x80"},
	{19, &Time{Now: 5}, "\x81\xa3now\x05"},
	{20, &Started{Job: jobs.Key{ID: jobID, Origin: "web1"}}, "\x81\xa3job\x82\xa2id\xb4" + jobID + "\xa6origin\xa4web1"},
	{21, &Report{Job: jobKey, Call: jobs.Call{Function: "a.b"}, Result: jobs.Result{State: jobs.Failed, Retcode: -1, Return: []byte{0xc3}, Truncated: 9}},
		"\x83\xa3job" + packedKey + "\xa4call\x81\xa3fun\xa3a.b\xa6result\x84\xa5state\xa6failed\xa7retcode\xff\xa6return\xc4\x01\xc3\xa9truncated\x09"},
	{22, &Pinned{MasterKey: finger}, "\x81\xaamaster_key" + packedFinger},
	{23, &Grains{Packed: []byte{0x80}}, "\x81\xa6packed\xc4\x01\x80"},
	{24, &Output{Job: jobKey, Offset: 3, Data: []byte("d")}, "\x83\xa3job" + packedKey + "\xa6offset\x03\xa4data\xc4\x01d"},
	{64, &Job{Key: jobKey, Call: jobs.Call{Function: "a.b", Words: []string{"w"}}, SentAt: 1, StartBy: 2, Strict: true, User: "u", Target: "*", TargetType: "glob"},
		"\x88\xa3key" + packedKey + "\xa4call\x82\xa3fun\xa3a.b\xa5words\x91\xa1w\xa7sent_at\x01\xa8start_by\x02\xa6strict\xc3" +
			"\xa4user\xa1u\xa3tgt\xa1*\xa8tgt_type\xa4glob"},
	{65, &MasterKey{Fingerprint: finger}, "\x81\xabfingerprint" + packedFinger},
	{66, &Cancel{Job: jobKey, Function: "a.b", StartBy: 2}, "\x83\xa3job" + packedKey + "\xa3fun\xa3a.b\xa8start_by\x02"},
	{67, &Follow{Job: jobKey}, "\x81\xa3job" + packedKey},
}

// emptyLike returns a new body of the same type.
func emptyLike(body Body) Body {
	empty, _ := reflect.New(reflect.TypeOf(body).Elem()).Interface().(Body)
	return empty
}

func onTheWire(message Message, number uint32) []byte {
	encoded := Encode(message)
	envelope := encoded.Envelope(number)
	return append(envelope[:], encoded.Body...)
}

func TestHandshakeBodiesKeepTheirVersion1Bytes(t *testing.T) {
	for _, test := range handshakeBodies {
		if got := Marshal(test.body); string(got) != test.packed {
			t.Errorf("%T is\n%q, want\n%q", test.body, got, test.packed)
		}
		back := emptyLike(test.body)
		if err := Unmarshal([]byte(test.packed), back); err != nil || !reflect.DeepEqual(back, test.body) {
			t.Errorf("%T came back as %+v: %v", test.body, back, err)
		}
	}
}

func TestMessagesKeepTheirVersion1Bytes(t *testing.T) {
	for _, test := range messages {
		want := string([]byte{test.kind, 1, 2, 3, 4}) + test.packed
		if got := onTheWire(test.message, 0x01020304); string(got) != want {
			t.Errorf("%T is\n%q, want\n%q", test.message, got, want)
		}
		number, back, err := Decode([]byte(want))
		if err != nil || number != 0x01020304 || !reflect.DeepEqual(back, test.message) {
			t.Errorf("%T came back as number %x, %+v: %v", test.message, number, back, err)
		}
	}
}
