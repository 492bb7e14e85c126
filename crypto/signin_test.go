package crypto

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"go.uber.org/goleak"

	"brine/proto"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

var terms = Terms{Lifetime: time.Hour, Heartbeat: time.Second, PublishPort: 4505}

// end is one end of a wire. It keeps what it sends, and alter may change that first.
type end struct {
	in, out chan []byte
	sent    [][]byte
	alter   func(turn int, message []byte) []byte
}

func (e *end) Send(message []byte) error {
	if e.alter != nil {
		message = e.alter(len(e.sent), message)
	}
	e.sent = append(e.sent, message)
	e.out <- slices.Clone(message)
	return nil
}

func (e *end) Receive() ([]byte, error) {
	if message, open := <-e.in; open {
		return message, nil
	}
	return nil, io.EOF
}

// converse runs both sides of a handshake to their ends.
func converse(minion func(*end), master func(*end, *proto.Opening)) {
	up, down := make(chan []byte, 8), make(chan []byte, 8)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer close(down)
		var opening proto.Opening
		if proto.Unmarshal(<-up, &opening) == nil {
			master(&end{in: up, out: down}, &opening)
		}
	}()
	minion(&end{in: down, out: up})
	close(up)
	<-done
}

// master grants every sign-in, after its refusals.
type master struct {
	keys     Keyring
	table    SessionTable
	refusals []proto.Code
	alter    func(int, []byte) []byte
	// applicant is the last one heard.
	applicant *Applicant
}

func newMaster() *master { return &master{keys: Keyring{must(NewIdentity())}} }

func (m *master) answer(wire *end, opening *proto.Opening) {
	wire.alter = m.alter
	if m.applicant, _ = AnswerSignIn(wire, opening, m.keys); m.applicant == nil {
		return
	}
	for _, code := range m.refusals {
		if _ = m.applicant.Refuse(wire, proto.Refuse(code, string(code))); code != proto.CodePending {
			return
		}
	}
	_ = m.applicant.Grant(wire, &m.table, terms)
}

func (m *master) signIn(credentials Credentials) (session *Session, sent [][]byte, err error) {
	credentials.ID, credentials.Identity = "web1", must(NewIdentity())
	converse(func(wire *end) {
		session, err = SignIn(wire, credentials)
		sent = wire.sent
	}, m.answer)
	return session, sent, err
}

func (m *master) session(t testing.TB) *Session {
	t.Helper()
	session, _, err := m.signIn(Credentials{})
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func TestSignInGivesBothSidesOneSecretAndHidesTheMinion(t *testing.T) {
	m, token := newMaster(), []byte("the token's secret")
	session, sent, err := m.signIn(Credentials{MasterKey: m.keys[0].Fingerprint(), Token: token})
	if err != nil {
		t.Fatal(err)
	}
	held := m.table.Lookup(session.ID)
	if held.secret != session.secret || held.Minion != "web1" || held.Key != session.Key || session.Terms != terms {
		t.Errorf("the master has %#v, and the minion %#v", held, session)
	}
	if !bytes.Equal(m.applicant.Token, token) {
		t.Errorf("the token came as %q", m.applicant.Token)
	}
	for _, secret := range [][]byte{[]byte("web1"), token, session.Key[:]} {
		if bytes.Contains(slices.Concat(sent...), secret) {
			t.Errorf("%q went in the clear", secret)
		}
	}
	if other := m.session(t); other.secret == session.secret || other.ID == session.ID {
		t.Error("two sessions are alike")
	}
}

func TestWrongMasterIsRefusedBeforeTheIDOrTokenIsSent(t *testing.T) {
	m, trusted := newMaster(), must(NewIdentity()).Fingerprint()
	_, sent, err := m.signIn(Credentials{MasterKey: trusted, Token: []byte("secret"), Met: func(proto.Fingerprint) error {
		t.Error("the wrong key was offered for pinning")
		return nil
	}})
	wrong, ok := errors.AsType[*WrongMasterError](err)
	if !ok || wrong.Trusted != trusted || wrong.Met != m.keys[0].Fingerprint() {
		t.Errorf("got %v", err)
	}
	if len(sent) != 1 || m.applicant != nil {
		t.Errorf("%d messages were sent, and the master heard %+v", len(sent), m.applicant)
	}
}

func TestFirstContactSendsNoTokenAndNothingUntilTheKeyIsPinned(t *testing.T) {
	m, full := newMaster(), errors.New("the disk is full")
	if _, _, err := m.signIn(Credentials{Token: []byte("secret")}); err != nil || m.applicant.Token != nil {
		t.Errorf("the master got the token %q: %v", m.applicant.Token, err)
	}
	_, sent, err := m.signIn(Credentials{Met: func(proto.Fingerprint) error { return full }})
	if !errors.Is(err, full) || len(sent) != 1 {
		t.Errorf("%d messages were sent: %v", len(sent), err)
	}
}

func TestOldMasterKeysStillAnswer(t *testing.T) {
	m := &master{keys: Keyring{must(NewIdentity()), must(NewIdentity()), must(NewIdentity())}}
	for i, key := range m.keys {
		if _, _, err := m.signIn(Credentials{MasterKey: key.Fingerprint()}); err != nil || m.applicant.MasterKey != key.Fingerprint() {
			t.Errorf("key %d: %v", i, err)
		}
	}
	if m.session(t); m.applicant.MasterKey != m.keys[0].Fingerprint() {
		t.Error("a first contact did not get the newest key")
	}
}

func TestSignInWaitsWhilePendingAndEndsAtAnyOtherRefusal(t *testing.T) {
	m, waits := newMaster(), 0
	m.refusals = []proto.Code{proto.CodePending, proto.CodePending, proto.CodeRejected}
	_, _, err := m.signIn(Credentials{Pending: func(string) { waits++ }})
	if refusal, ok := errors.AsType[*proto.Refusal](err); !ok || refusal.Code != proto.CodeRejected || waits != 2 {
		t.Errorf("after %d waits: %v", waits, err)
	}
}

func TestAlteringAnyMessageOfASignInFailsIt(t *testing.T) {
	for altered := range 4 {
		alter := func(first int) func(int, []byte) []byte {
			return func(turn int, message []byte) []byte {
				if first+2*turn == altered {
					message[len(message)-2] ^= 1
				}
				return message
			}
		}
		m := newMaster()
		m.alter = alter(1)
		converse(func(wire *end) {
			wire.alter = alter(0)
			if _, err := SignIn(wire, Credentials{ID: "web1", Identity: must(NewIdentity())}); err == nil {
				t.Errorf("message %d could be altered", altered)
			}
		}, m.answer)
	}
}
