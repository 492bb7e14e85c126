package transport

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"brine/jobs"
	"brine/proto"
)

const clockRecord = "\x01\x12\x00\x00\x00\x07\x80"

var jobKey = jobs.Key{ID: "20310405060708123456"}

// report has a return value of size random bytes.
func report(size int) *proto.Report {
	packed := append(binary.BigEndian.AppendUint32([]byte{0xc6}, uint32(size)), make([]byte, size)...)
	_, _ = rand.NewChaCha8([32]byte{}).Read(packed[5:])
	return &proto.Report{Job: jobKey, Call: jobs.Call{Function: "a.b"}, Result: jobs.Result{State: jobs.Succeeded, Return: packed}}
}

func refused(err error, code proto.Code) bool {
	refusal, ok := errors.AsType[*proto.Refusal](err)
	return ok && refusal.Code == code
}

// ends checks why the next link ends.
func (b *bench) ends(reason string) {
	b.t.Helper()
	if err := next(b.t, b.detached); !strings.Contains(err.Error(), reason) {
		b.t.Errorf("the link ended with %q, not %q", err, reason)
	}
}

func TestRepliesFindTheirRequestsInAnyOrder(t *testing.T) {
	b := onLoopback(t)
	m := b.minion()
	var calls [2 * proto.MaxInFlight]<-chan outcome
	for i := range calls {
		calls[i] = m.begin(&proto.Time{Now: int64(i)})
	}
	for range 2 {
		var waiting [proto.MaxInFlight]*Request
		for i := range waiting {
			waiting[len(waiting)-1-i] = next(t, b.requests)
		}
		for _, request := range waiting {
			request.Reply(proto.Encode(request.Message))
		}
	}
	for i, call := range calls {
		got := next(t, call)
		if reply, ok := got.reply.(*proto.Time); !ok || reply.Now != int64(i) {
			t.Fatalf("request %d got %+v", i, got)
		}
	}
}

func TestDelayedAcksLeaveWithAReplyAHeartbeatOrWhenThereAreEnough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := inMemory(t)
		m := b.minion()
		// The write that ends the attach would take the first acknowledgement along.
		synctest.Wait()
		delay := func(count int) (calls []<-chan outcome) {
			for range count {
				calls = append(calls, m.begin(report(1)))
				next(t, b.requests).AcknowledgeLater()
			}
			return calls
		}
		for cause, flush := range map[string]func(){
			"a reply":     func() { b.works(m, &proto.Clock{}) },
			"a heartbeat": func() { time.Sleep(heartbeat) },
			"one more":    func() { delay(1) },
		} {
			calls := delay(maxDelayed)
			if synctest.Wait(); len(calls[0]) > 0 {
				t.Fatal("an acknowledgement was not delayed")
			}
			flush()
			synctest.Wait()
			for _, call := range calls {
				if len(call) == 0 || (<-call).err != nil {
					t.Errorf("%s did not bring an acknowledgement", cause)
				}
			}
		}
	})
}

func TestMessagesOfEverySizeArriveWholeBothWays(t *testing.T) {
	b := onLoopback(t)
	m := b.minion()
	sizes := []int{1000, modestMessage}
	for _, edge := range []int{proto.ChunkSize, 2 * proto.ChunkSize, proto.Window} {
		exact := 2*edge - proto.EnvelopeSize - len(proto.Marshal(report(edge)))
		sizes = append(sizes, exact-1, exact, exact+1)
	}
	for _, size := range sizes {
		sent := report(size)
		ended := m.begin(sent)
		request := next(t, b.requests)
		request.Reply(proto.Encode(request.Message))
		got := next(t, ended)
		if back, ok := got.reply.(*proto.Report); !ok || !bytes.Equal(back.Result.Return, sent.Result.Return) {
			t.Fatalf("%d bytes came back changed: %v", size, got.err)
		}
	}
	b.budgetIsFree()
}

func TestSmallMessageOvertakesALargeOne(t *testing.T) {
	m := onLoopback(t).manual()
	large := proto.Encode(report(4 * proto.Window))
	m.master.Publish(large)
	if got, want := m.publish.get(), offer(proto.EnvelopeSize+len(large.Body)); got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
	_ = m.publish.put("\x03\xff\xff\xff\xff")
	received := len(m.publish.get()) - 1
	m.master.Publish(proto.Encode(&proto.Clock{}))
	for record := m.publish.get(); record[0] == recordChunk; record = m.publish.get() {
		received += len(record) - 1
	}
	if received > proto.Window {
		t.Errorf("%d bytes went ahead of the small message", received)
	}
}

func TestRecordsKeepTheirVersion1Bytes(t *testing.T) {
	b := onLoopback(t)
	m := b.manual()
	exchange := func(want string, records ...string) {
		t.Helper()
		for _, record := range records {
			_ = m.requests.put(record)
		}
		if got := m.requests.get(); got != want {
			t.Fatalf("%q was answered with %q, not %q", records, got, want)
		}
	}
	exchange("\x06", "\x00", "\x05")
	exchange("\x03\x00\x00\x00\x06", "\x02\x00\x00\x00\x06")
	exchange("\x06", "\x04\x12\x00", "\x04\x00\x00\x07\x80", "\x05")
	next(t, b.requests).Reply(proto.Encode(&proto.Ack{}))
	exchange("\x01\x01\x00\x00\x00\x07\x80")
}

func TestTamperingWithSealedMessagesClosesTheLink(t *testing.T) {
	for name, test := range map[string]struct {
		tamper    func(first, second []byte) [][]byte
		delivered int
	}{
		"replayed":  {func(first, second []byte) [][]byte { return [][]byte{first, first, second} }, 1},
		"reordered": {func(first, second []byte) [][]byte { return [][]byte{second, first} }, 0},
		"dropped":   {func(_, second []byte) [][]byte { return [][]byte{second} }, 0},
		"cut short": {func(first, second []byte) [][]byte { return [][]byte{first[:3], second} }, 0},
		"altered": {func(first, second []byte) [][]byte {
			first[5] ^= 1
			return [][]byte{first, second}
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			b := onLoopback(t)
			bystander, m := b.minion(), b.manual()
			seal := func() []byte { return must(m.requests.cipher.Seal(nil, []byte(clockRecord))) }
			for _, frame := range test.tamper(seal(), seal()) {
				_ = m.requests.frames.Send(frame)
			}
			b.ends("failed authentication")
			if len(b.requests) != test.delivered {
				t.Fatalf("%d requests were delivered", len(b.requests))
			}
			for range test.delivered {
				<-b.requests
			}
			awaitClose(t, m.publish.frames.guard.Conn)
			b.works(bystander, &proto.Clock{})
		})
	}
}

func TestUnknownKindsLeaveTheLinkUp(t *testing.T) {
	b := onLoopback(t)
	m, newer := b.minion(), proto.Encoded{Kind: 255, Body: []byte{0x80}}
	m.master.Publish(newer)
	if _, err := m.Call(t.Context(), newer); !refused(err, proto.CodeUnsupported) {
		t.Errorf("got %v", err)
	}
	b.works(m, &proto.Clock{})
}

func TestLateReplyToAnAbandonedCallLeavesTheLinkUp(t *testing.T) {
	b := onLoopback(t)
	m := b.minion()
	ctx, cancel := context.WithCancel(t.Context())
	late := make(chan *Request, 1)
	go func() {
		late <- <-b.requests
		cancel()
	}()
	if _, err := m.Call(ctx, proto.Encode(&proto.Clock{})); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	next(t, late).Reply(proto.Encode(&proto.Ack{}))
	b.works(m, &proto.Clock{})
}

func TestStoppingTheServerDetachesLinksAndFailsTheirCalls(t *testing.T) {
	b := onLoopback(t)
	ended := b.minion().begin(&proto.Clock{})
	next(t, b.requests)
	if b.stop(); len(b.detached) != 1 {
		t.Fatal("the server stopped before the link was detached")
	}
	b.ends(ErrStopping.Error())
	if got := next(t, ended); !errors.Is(got.err, ErrLinkDown) {
		t.Errorf("got %+v", got)
	}
}

func TestMinionThatTakesNoRepliesCannotPileThemUp(t *testing.T) {
	b := onLoopback(t)
	m, large := b.manual(), proto.Encode(report(proto.ChunkSize))
	for range proto.MaxInFlight {
		_ = m.requests.put(clockRecord)
		next(t, b.requests).Reply(large)
	}
	_ = m.requests.put(clockRecord)
	b.ends("in flight")
}

func TestPeerThatNeverReadsIsClosedAlone(t *testing.T) {
	b := onLoopback(t)
	bystander, m, message := b.minion(), b.manual(), proto.Encode(report(50<<10))
	for range 2 * proto.MaxQueued {
		m.master.Publish(message)
	}
	b.ends(errNotReading.Error())
	b.works(bystander, &proto.Clock{})
}

// beat keeps a manual minion alive for a while, or until its link ends.
func (m manual) beat(duration time.Duration) {
	for end := time.Now().Add(duration); time.Now().Before(end) && m.master.ctx.Err() == nil; time.Sleep(time.Second) {
		for _, p := range []*peer{m.requests, m.publish} {
			_ = p.frames.guard.SetWriteDeadline(time.Now().Add(time.Second))
			_ = p.put("\x00")
		}
	}
}

func TestWriteThatStallsClosesThatLinkAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := inMemory(t)
		bystander, m := b.minion(), b.manual()
		m.master.Publish(proto.Encode(report(50 << 10)))
		m.beat(proto.SilenceLimit(heartbeat))
		b.ends(errNotReading.Error())
		b.works(bystander, &proto.Clock{})
	})
}

func TestSilentPeerIsClosedAndAnIdleOneLastsAsItsSessionDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := inMemory(t, func(config *ServerConfig) { config.SessionLifetime = time.Hour })
		start, idle, silent := time.Now(), b.minion(), b.manual()
		if !idle.master.Probe(t.Context(), time.Second) || silent.master.Probe(t.Context(), time.Second) {
			t.Error("probes do not tell the two apart")
		}
		// This write stalls. It comes a second late, so that it does not time out together with the read.
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if asked := time.Now(); silent.master.Probe(ended, time.Second) || time.Since(asked) >= time.Second {
			t.Error("a cancelled probe did not fail at once")
		}
		if err := <-b.detached; !errors.Is(err, ErrSilent) || time.Since(start) != 25*time.Second {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
		b.works(idle, &proto.Clock{})
		if err := <-b.detached; !errors.Is(err, errSessionExpired) || time.Since(start) < 54*time.Minute || time.Since(start) > time.Hour {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}

func TestMinionNoticesASilentMaster(t *testing.T) {
	b := onLoopback(t)
	m := b.manual()
	m.requests.heartbeat = 20 * time.Millisecond
	link := newMasterLink(m.master.id, m.master.session, m.requests, m.publish, nil)
	if err := link.Wait(); !errors.Is(err, ErrSilent) {
		t.Errorf("got %v", err)
	}
}
