package crypto

import (
	"bytes"
	"crypto/hkdf"
	"crypto/mlkem"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/flynn/noise"

	"brine/proto"
)

// attach lets change alter the opening on its way. A side that fails has no cipher.
func attach(ours, theirs *Session, change func(*proto.Opening)) (minion, master *Cipher) {
	converse(func(wire *end) { minion, _ = Attach(wire, ours, proto.PurposeRequests) },
		func(wire *end, opening *proto.Opening) {
			if change != nil {
				change(opening)
			}
			master, _ = AnswerAttach(wire, opening, theirs)
		})
	return minion, master
}

func TestAttachNeedsTheSecretAndAnUnchangedOpening(t *testing.T) {
	m := newMaster()
	session, impostor := m.session(t), m.session(t)
	impostor.ID = session.ID
	if minion, master := attach(impostor, session, nil); minion != nil || master != nil {
		t.Error("the session's id was enough")
	}
	for field, change := range map[string]func(*proto.Opening){
		"version":    func(o *proto.Opening) { o.Version++ },
		"purpose":    func(o *proto.Opening) { o.Purpose = proto.PurposePublish },
		"session":    func(o *proto.Opening) { o.Session[0]++ },
		"master key": func(o *proto.Opening) { o.MasterKey[0]++ },
		"noise":      func(o *proto.Opening) { o.Noise[0]++ },
	} {
		if minion, master := attach(session, session, change); minion != nil || master != nil {
			t.Errorf("the %s could be changed", field)
		}
	}
}

func TestSealedMessageOpensOnceInItsTurnOnItsOwnConnection(t *testing.T) {
	session := newMaster().session(t)
	minion, master := attach(session, session, nil)
	_, elsewhere := attach(session, session, nil)
	first, second := must(minion.Seal(nil, []byte("one"))), must(minion.Seal(nil, []byte("two")))
	for _, step := range []struct {
		name   string
		opener *Cipher
		sealed []byte
		want   string
	}{
		{"on another connection", elsewhere, first, ""},
		{"reflected", minion, first, ""},
		{"early", master, second, ""},
		{"first", master, first, "one"},
		{"again", master, first, ""},
		{"second", master, second, "two"},
	} {
		got, err := step.opener.Open(slices.Clone(step.sealed))
		if string(got) != step.want || errors.Is(err, ErrForged) != (step.want == "") {
			t.Errorf("%s: got %q, %v", step.name, got, err)
		}
	}
	if len(first) != len("one")+Overhead {
		t.Errorf("three bytes were sealed as %d", len(first))
	}
}

// The minion here is written from docs/internals/protocol.md, with none of this package.
func TestHandshakesKeepTheirVersion1Recipe(t *testing.T) {
	m, suite := newMaster(), noise.NewCipherSuite(noise.DH25519, noise.CipherAESGCM, noise.HashSHA256)
	begin := func(wire *end, opening *proto.Opening, config noise.Config) (state *noise.HandshakeState, sending *noise.CipherState) {
		config.CipherSuite, config.Initiator = suite, true
		state = must(noise.NewHandshakeState(config))
		opening.Noise, _, _, _ = state.WriteMessage(nil, nil)
		_ = wire.Send(proto.Marshal(opening))
		var answer proto.Answer
		err := proto.Unmarshal(must(wire.Receive()), &answer)
		if err == nil {
			_, sending, _, err = state.ReadMessage(nil, answer.Noise)
		}
		return must(state, err), sending
	}

	var id proto.SessionID
	var secret []byte
	converse(func(wire *end) {
		state, _ := begin(wire, &proto.Opening{Version: 1, Purpose: "sign-in"}, noise.Config{
			Pattern: noise.HandshakeXX, StaticKeypair: must(suite.GenerateKeypair(nil)),
			Prologue: []byte("brine 1 sign-in " + strings.Repeat("0", 32) + " " + strings.Repeat("0", 64)),
		})
		kem := must(mlkem.GenerateKey768())
		message, _, receiving, _ := state.WriteMessage(nil, proto.Marshal(&proto.Application{ID: "web1", KEMKey: kem.EncapsulationKey().Bytes()}))
		_ = wire.Send(message)
		var verdict proto.Verdict
		grant := must(&verdict, proto.Unmarshal(must(receiving.Decrypt(nil, nil, must(wire.Receive()))), &verdict)).Grant
		material := append(must(kem.Decapsulate(grant.KEMCiphertext)), grant.Random[:]...)
		id, secret = grant.Session, must(hkdf.Key(sha256.New, material, state.ChannelBinding(), "brine session secret", 32))
	}, m.answer)

	var sealed []byte
	var master *Cipher
	converse(func(wire *end) {
		_, sending := begin(wire, &proto.Opening{Version: 1, Purpose: "publish", Session: proto.SessionID{0xab}}, noise.Config{
			Pattern: noise.HandshakeNN, PresharedKey: secret,
			Prologue: []byte("brine 1 publish ab" + strings.Repeat("0", 30) + " " + strings.Repeat("0", 64)),
		})
		sealed = must(sending.Encrypt(nil, nil, []byte("record")))
	}, func(wire *end, opening *proto.Opening) { master, _ = AnswerAttach(wire, opening, m.table.Lookup(id)) })
	if got, err := master.Open(sealed); string(got) != "record" {
		t.Errorf("got %q, %v", got, err)
	}
}

// FuzzHandshakes plays messages from earlier handshakes, and changes of them, to every role.
func FuzzHandshakes(f *testing.F) {
	m := newMaster()
	session, sent, _ := m.signIn(Credentials{})
	f.Add(sent[0], sent[1])
	f.Add(proto.Marshal(&proto.Answer{Noise: bytes.Repeat([]byte{9}, 96)}), []byte{})
	f.Add(proto.Marshal(&proto.Opening{Noise: make([]byte, 32)}), make([]byte, 64))
	converse(func(wire *end) {
		sealed := must(must(Attach(wire, session, proto.PurposeRequests)).Seal(nil, []byte{0x80}))
		f.Add(wire.sent[0], sealed)
	}, func(wire *end, opening *proto.Opening) { _, _ = AnswerAttach(wire, opening, session) })

	f.Fuzz(func(t *testing.T, first, second []byte) {
		playing := func(messages ...[]byte) *end {
			wire := &end{in: make(chan []byte, 2), out: make(chan []byte, 2)}
			for _, message := range messages {
				wire.in <- slices.Clone(message)
			}
			close(wire.in)
			return wire
		}
		if _, err := SignIn(playing(first, second), Credentials{ID: "web1", Identity: m.keys[0]}); err == nil {
			t.Fatal("a recording granted a session")
		}
		if _, err := Attach(playing(first), session, proto.PurposeRequests); err == nil {
			t.Fatal("a recording passed for the master")
		}
		var opening proto.Opening
		if proto.Unmarshal(first, &opening) != nil {
			return
		}
		if _, err := AnswerSignIn(playing(second), &opening, m.keys); err == nil {
			t.Fatal("a recording signed in")
		}
		if cipher, err := AnswerAttach(playing(), &opening, session); err == nil {
			if _, err := cipher.Open(slices.Clone(second)); err == nil {
				t.Fatal("a recording attached")
			}
		}
	})
}
