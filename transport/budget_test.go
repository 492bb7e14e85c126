package transport

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"brine/proto"
)

func offer(size int) string {
	return string(binary.BigEndian.AppendUint32([]byte{recordOffer}, uint32(size)))
}

func (b *budget) isFree() bool {
	for _, each := range []*share{b.short, b.modest, b.huge, b.loaded} {
		if !each.TryAcquire(each.size) {
			return false
		}
		each.Release(each.size)
	}
	return true
}

func (b *bench) budgetIsFree() {
	b.t.Helper()
	if !b.budget.isFree() {
		b.t.Error("part of the budget is still taken")
	}
}

// holding returns a minion that has been given credit for a message.
func (b *bench) holding(size int) manual {
	m := b.manual()
	_ = m.requests.put(offer(size))
	if m.requests.get()[0] != recordCredit || b.budget.isFree() {
		b.t.Fatal("the offer reserved nothing")
	}
	return m
}

func TestBudgetIsReleasedHoweverALinkEnds(t *testing.T) {
	for reason, end := range map[string]func(manual){
		ErrClosed.Error():    func(m manual) { m.requests.close() },
		errDone.Error():      func(m manual) { m.master.Close(errDone) },
		"without credit":     func(m manual) { _ = m.requests.put("\x041234567") },
		"before the last":    func(m manual) { _ = m.requests.put(offer(1)) },
		"bad *proto.Clock":   func(m manual) { _ = m.requests.put("\x04\x12\x00\x00\x00\x07\xc1") },
		"a record of kind 9": func(m manual) { _ = m.requests.put("\x09") },
		"an empty record":    func(m manual) { _ = m.requests.put("") },
		"the limit is 0":     func(m manual) { _ = m.publish.put(offer(proto.MaxMessage)) },
		"publish channel":    func(m manual) { _ = m.publish.put(clockRecord) },
		"in flight": func(m manual) {
			for range proto.MaxInFlight {
				_ = m.requests.put(clockRecord)
			}
			_ = m.requests.put("\x04" + clockRecord[1:])
		},
	} {
		t.Run(reason, func(t *testing.T) {
			b := onLoopback(t)
			end(b.holding(6))
			b.ends(reason)
			b.budgetIsFree()
		})
	}
}

func TestBudgetIsHeldUntilTheReplyEvenIfTheLinkEndsFirst(t *testing.T) {
	b := onLoopback(t)
	m := b.minion()
	if _, err := m.Call(t.Context(), proto.Encoded{Kind: 255, Body: make([]byte, 1<<20)}); !refused(err, proto.CodeUnsupported) {
		t.Errorf("got %v", err)
	}
	b.budgetIsFree()
	m.begin(report(1 << 20))
	request := next(t, b.requests)
	m.Close(errDone)
	if _ = next(t, b.detached); b.budget.isFree() {
		t.Error("the budget is free while the message is in use")
	}
	request.Reply(proto.Encode(&proto.Ack{}))
	b.budgetIsFree()
}

func TestOnlyHugeMessagesWaitWhileOthersHoldTheirShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := inMemory(t)
		holder := b.holding(proto.MaxMessage)
		patient, impatient, bystander := b.minion(), b.minion(), b.minion()
		patient.begin(report(modestMessage))
		impatient.begin(report(modestMessage))
		if synctest.Wait(); len(b.requests) > 0 {
			t.Fatal("a message arrived past the budget")
		}
		b.works(patient, &proto.Clock{})
		b.works(bystander, report(1<<20))
		impatient.Close(errDone)
		b.ends(ErrClosed.Error())
		holder.master.Close(errDone)
		b.ends(errDone.Error())
		next(t, b.requests).Reply(proto.Encode(&proto.Ack{}))
		b.budgetIsFree()
	})
}

func TestLargeMessageMustKeepUpTheLeastRateOnlyWhileAnotherWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := inMemory(t)
		m := b.holding(proto.MaxMessage)
		for _, p := range []*peer{m.requests, m.publish} {
			_ = p.frames.guard.SetDeadline(time.Time{})
			go func() {
				for err := error(nil); err == nil; {
					_, err = p.frames.Receive()
				}
			}()
		}
		other := b.minion()
		other.begin(report(modestMessage))
		for range 200 {
			_ = m.requests.frames.guard.SetWriteDeadline(time.Time{})
			_ = m.requests.put("\x04" + strings.Repeat("x", proto.MinTransferRate))
			m.beat(time.Second)
		}
		if len(b.detached) > 0 {
			t.Fatalf("a message at the least rate ended with %v", <-b.detached)
		}
		other.Close(errDone)
		b.ends(ErrClosed.Error())
		if m.beat(2 * time.Minute); len(b.detached) > 0 {
			t.Fatalf("a slow message that was in nobody's way ended with %v", <-b.detached)
		}
		b.minion().begin(report(modestMessage))
		m.beat(2 * time.Second)
		b.ends(errTooSlow.Error())
		next(t, b.requests).Reply(proto.Encode(&proto.Ack{}))
		b.budgetIsFree()
	})
}

// FuzzRecords reads its input as records, each after one byte of length.
func FuzzRecords(f *testing.F) {
	f.Add([]byte("\x05" + offer(3) + "\x02\x04a\x01\x00\x02\x01b\x03\x04cd\x05" + offer(1) + "\x02\x04e"))
	f.Add([]byte("\x05\x03\xff\xff\xff\xff\x01\x05\x01\x06\x05" + offer(modestMessage+1) + "\x02\x04a\x05" + offer(1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		p := &peer{ctx: context.Background(), heartbeat: heartbeat, budget: newBudget(), maxMessage: 2 * modestMessage}
		p.bulk = &bulk{}
		p.hold()
		var chunks []byte
		for offered := 0; len(data) > 0 && int(data[0]) < len(data); {
			record := data[1 : 1+int(data[0])]
			data = data[1+len(record):]
			err := p.take(record, func(message []byte, release func()) error {
				release()
				want := record[1:]
				if record[0] == recordChunk {
					want = slices.Concat(chunks, want)
				}
				if !bytes.Equal(message, want) || record[0] == recordChunk && len(message) != offered {
					t.Fatalf("after an offer of %d, %q arrived as %q", offered, want, message)
				}
				return nil
			})
			if err != nil {
				break
			}
			switch record[0] {
			case recordOffer:
				offered, chunks = p.incoming.size, nil
				<-p.incoming.reserved
			case recordChunk:
				chunks = append(chunks, record[1:]...)
			}
		}
		if p.abandonIncoming(); !p.budget.isFree() || p.bulk.credit > proto.Window {
			t.Fatalf("the budget is still taken, or the credit of %d is past the window", p.bulk.credit)
		}
	})
}
