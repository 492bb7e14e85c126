package transport

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-zeromq/zmq4"

	"brine/crypto"
	"brine/proto"
)

func lobbyOf(size int) func(*ServerConfig) {
	return func(config *ServerConfig) { config.MaxUnauthenticated = size }
}

// tap keeps what is sent.
type tap struct {
	*frames
	sent [][]byte
}

func (w *tap) Send(message []byte) error {
	w.sent = append(w.sent, message)
	return w.frames.Send(message)
}

func TestReplayedOpeningChangesNothing(t *testing.T) {
	b := onLoopback(t)
	session := b.signIn("web1")
	requests, publish := &tap{frames: b.open(zmq4.Dealer)}, &tap{frames: b.open(zmq4.Sub)}
	connect := func(wire *tap, purpose proto.Purpose) *peer {
		cipher := must(crypto.Attach(wire, session, purpose))
		if err := errors.Join(cipher.Send(wire, &proto.Attach{Link: proto.LinkID{1}}), cipher.Receive(wire, &proto.Attached{})); err != nil {
			t.Fatal(err)
		}
		return newPeer(wire.frames, cipher, heartbeat)
	}
	connect(publish, proto.PurposePublish)
	original := connect(requests, proto.PurposeRequests)
	link := next(t, b.links)

	for _, recorded := range []*tap{publish, requests} {
		replay := b.open(recorded.socket)
		for _, message := range recorded.sent {
			_ = replay.Send(message)
		}
		if err := next(t, b.dropped); !errors.Is(err, crypto.ErrForged) {
			t.Errorf("the replay ended with %v", err)
		}
	}
	_ = original.put(clockRecord)
	if next(t, b.requests).link != link || len(b.links) > 0 || b.Sessions.SignIns("web1") != 1 {
		t.Error("the replay made a link or a session")
	}
}

func TestOpeningThatCannotBeServedIsToldWhy(t *testing.T) {
	b := onLoopback(t)
	for code, opening := range map[proto.Code]*proto.Opening{
		proto.CodeVersion:        {Version: proto.Version + 1, Purpose: proto.PurposeSignIn},
		proto.CodeWrongPort:      {Version: proto.Version, Purpose: proto.PurposePublish},
		proto.CodeUnknownSession: {Version: proto.Version, Purpose: proto.PurposeRequests},
	} {
		wire, answer := b.open(zmq4.Dealer), proto.Answer{}
		_ = wire.Send(proto.Marshal(opening))
		if err := proto.Unmarshal(must(wire.Receive()), &answer); err != nil || answer.Refusal.Code != code || answer.Version != proto.Version {
			t.Errorf("got %+v, %v; want %s", answer.Refusal, err, code)
		}
	}
}

func TestRefusedLinkIsToldWhyAndNeverDetached(t *testing.T) {
	b := onLoopback(t)
	_, err := b.client.Attach(t.Context(), b.signIn("clone"), proto.LinkID{}, nil)
	if b.stop(); !refused(err, proto.CodeConflict) || len(b.detached) > 0 {
		t.Errorf("got %v, and %d were detached", err, len(b.detached))
	}
}

func TestLinkCannotTakeAnotherMinionsPublishConnection(t *testing.T) {
	b, attach := onLoopback(t), &proto.Attach{Link: proto.LinkID{1}}
	if err := confirm(b.half(b.signIn("web1"), zmq4.Sub, proto.PurposePublish), attach); err != nil {
		t.Fatal(err)
	}
	err := confirm(b.half(b.signIn("web2"), zmq4.Dealer, proto.PurposeRequests), attach)
	if reason := next(t, b.dropped); err == nil || !errors.Is(reason, errUnpaired) {
		t.Errorf("the minion got %v, and the master %v", err, reason)
	}
}

func TestFullLobbyEvictsTheOldestAndSparesLinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := inMemory(t, lobbyOf(3))
		attached, start := b.minion(), time.Now()
		var silent [5]net.Conn
		for i := range silent {
			synctest.Wait()
			silent[i] = b.dial(zmq4.Dealer)
		}
		b.works(attached, &proto.Clock{})
		for i, want := range []time.Duration{0, 0, proto.HandshakeTimeout, proto.HandshakeTimeout, proto.HandshakeTimeout} {
			if awaitClose(t, silent[i]); time.Since(start) != want {
				t.Errorf("connection %d lasted %v, not %v", i, time.Since(start), want)
			}
		}
	})
}

func TestMinionGetsThroughAFullLobbyOfAnySize(t *testing.T) {
	for _, size := range []int{1, 2, 8} {
		b := onLoopback(t, lobbyOf(size))
		for range 20 {
			_, _ = io.ReadFull(b.dial(zmq4.Dealer), make([]byte, greetingSize))
		}
		b.works(b.minion(), &proto.Clock{})
	}
}

// occupy takes every slot for a key agreement.
func occupy(m *meter) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.free = 0
}

func TestHandshakesUnderWayGoFirstAndNoLineStarves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, served := &meter{}, make(chan int, 2*fairTurn+2)
		for _, line := range append([]int{lineSignIn, lineAttach}, make([]int, 2*fairTurn)...) {
			go func() {
				if m.acquire(line, nil) {
					served <- line
					m.release()
				}
			}()
		}
		synctest.Wait()
		m.release()
		for turn := 1; turn <= cap(served); turn++ {
			want := map[int]int{fairTurn: lineSignIn, 2 * fairTurn: lineAttach}[turn]
			if line := <-served; line != want {
				t.Errorf("turn %d went to line %d, want %d", turn, line, want)
			}
		}
	})
}

func TestEvictedConnectionsWaitForNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := inMemory(t, lobbyOf(2))
		if err := confirm(b.half(b.signIn("web1"), zmq4.Sub, proto.PurposePublish), &proto.Attach{Link: proto.LinkID{1}}); err != nil {
			t.Fatal(err)
		}
		occupy(b.meter)
		for range 10 {
			synctest.Wait()
			_ = b.open(zmq4.Dealer).Send(proto.Marshal(&proto.Opening{Version: proto.Version, Purpose: proto.PurposeSignIn}))
		}
		synctest.Wait()
		ended := 0
		for len(b.dropped) > 0 {
			if err := <-b.dropped; errors.Is(err, errUnpaired) || refused(err, proto.CodeUnavailable) {
				ended++
			}
		}
		if ended != 9 {
			t.Errorf("%d of the 9 that were evicted have ended", ended)
		}
	})
}

func TestSignInThatNeverGetsItsTurnIsTurnedAwayWhileLinksWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := inMemory(t)
		attached := b.minion()
		occupy(b.meter)
		b.works(attached, &proto.Clock{})
		wire := b.open(zmq4.Dealer)
		_ = wire.guard.SetDeadline(time.Time{})
		if _, err := crypto.SignIn(wire, credentials("web2")); !refused(err, proto.CodeUnavailable) {
			t.Errorf("got %v", err)
		}
	})
}

func TestPendingMinionIsGrantedWithinASecondOfTheDecision(t *testing.T) {
	b, pending := onLoopback(t), credentials("pending")
	var decided time.Time
	pending.Pending = func(string) {
		decided = time.Now()
		close(b.accepted)
	}
	if _, err := b.client.SignIn(t.Context(), pending); err != nil || time.Since(decided) > time.Second {
		t.Errorf("after %v: %v", time.Since(decided), err)
	}
}

func TestPendingMinionWaitsPastTheHandshakeTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, pending, reminders := inMemory(t), credentials("pending"), 0
		pending.Pending = func(string) { reminders++ }
		time.AfterFunc(time.Hour+time.Second, func() { close(b.accepted) })
		wire := b.open(zmq4.Dealer)
		_ = wire.guard.SetDeadline(time.Time{})
		if _, err := crypto.SignIn(wire, pending); err != nil || reminders != 1+int(time.Hour/proto.PendingInterval) {
			t.Errorf("after %d reminders: %v", reminders, err)
		}
	})
}

func TestSignInThatIsCutOffSaysByWhom(t *testing.T) {
	b, pending := onLoopback(t), credentials("pending")
	ctx, cancel := context.WithCancelCause(t.Context())
	pending.Pending = func(string) { cancel(errDone) }
	if _, err := b.client.SignIn(ctx, pending); !errors.Is(err, errDone) {
		t.Errorf("got %v", err)
	}
	pending.Pending = func(string) { b.stop() }
	if _, err := b.client.SignIn(t.Context(), pending); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestSessionLifetimesAreSpread(t *testing.T) {
	b, seen := onLoopback(t), map[time.Duration]bool{}
	for range 10 {
		lifetime := b.signIn("web1").Lifetime
		if seen[lifetime] || lifetime > b.SessionLifetime || lifetime < b.SessionLifetime/10*9 {
			t.Errorf("a lifetime of %v, after %v", lifetime, seen)
		}
		seen[lifetime] = true
	}
}
