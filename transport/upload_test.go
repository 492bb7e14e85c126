package transport

import (
	"bytes"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"brine/proto"
)

// slowPipes is a network with deep buffers, which passes rate bytes a second each way unless that is 0.
type slowPipes struct {
	pipes
	rate, passed atomic.Int64
}

func (p *slowPipes) Accept() (net.Conn, error) {
	conn, err := p.pipes.Accept()
	if err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	go p.pass(conn, near)
	go p.pass(near, conn)
	return far, nil
}

func (p *slowPipes) pass(to io.WriteCloser, from io.ReadCloser) {
	packets := make(chan []byte, 4096)
	go func() {
		defer close(packets)
		for {
			packet := make([]byte, 1400)
			n, err := from.Read(packet)
			if err != nil {
				return
			}
			packets <- packet[:n]
		}
	}()
	for packet := range packets {
		if rate := p.rate.Load(); rate > 0 {
			time.Sleep(time.Duration(int64(len(packet)) * int64(time.Second) / rate))
		}
		if _, err := to.Write(packet); err != nil {
			break
		}
		p.passed.Add(int64(len(packet)))
	}
	to.Close()
	from.Close()
	for range packets { // This lets the reader end.
	}
}

// spoolIn gives a server a spool on a disk with that much room.
func spoolIn(dir string, free int64) func(*ServerConfig) {
	return func(config *ServerConfig) { config.Spool = must(OpenSpool(dir, func() int64 { return free })) }
}

func onSlowLink(t *testing.T, tune ...func(*ServerConfig)) (*bench, *slowPipes) {
	network := &slowPipes{pipes: make(pipes)}
	b := serve(t, network, make(pipes), tune...)
	t.Cleanup(func() {
		// The last packets are still on their way.
		b.stop()
		time.Sleep(time.Minute)
	})
	return b, network
}

// wantReport acknowledges the next request, which must be the given one.
func (b *bench) wantReport(want *proto.Report) {
	b.t.Helper()
	request := <-b.requests
	if got, ok := request.Message.(*proto.Report); !ok || !bytes.Equal(got.Result.Return, want.Result.Return) {
		b.t.Errorf("a %T came, and not the report that was sent", request.Message)
	}
	request.Reply(proto.Encode(&proto.Ack{}))
}

func TestSmallMessagesOvertakeOnASlowLinkBothWays(t *testing.T) {
	for _, rate := range []int64{32_000, 2000} {
		for name, burden := range map[string]func(*bench, minion){
			"an upload": func(_ *bench, m minion) { m.begin(report(2 << 20)) },
			"a download": func(b *bench, m minion) {
				m.begin(&proto.Clock{})
				next(b.t, b.requests).Reply(proto.Encode(report(2 << 20)))
			},
			"pieces of a file": func(b *bench, m minion) {
				for range proto.FileWindow {
					m.begin(&proto.Clock{})
					next(b.t, b.requests).Reply(proto.Encode(report(proto.FileChunk)))
				}
			},
		} {
			t.Run(name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					b, network := onSlowLink(t, spoolIn(t.TempDir(), math.MaxInt64))
					m := b.minion()
					network.rate.Store(rate)
					burden(b, m)
					for range 10 {
						time.Sleep(3 * time.Second)
						began := time.Now()
						if b.works(m, report(200)); time.Since(began) > 2*time.Second {
							t.Fatalf("at %d bytes a second, a small request took %v", rate, time.Since(began))
						}
					}
					if passed := network.passed.Load(); passed < 20*rate {
						t.Errorf("at %d bytes a second, only %d passed in 30 s", rate, passed)
					}
				})
			})
		}
	}
}

func TestUploadOutlastsLinksAndMastersAt16Kbit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, sent, passed := t.TempDir(), report(2*uploadAbove), int64(0)
		for range 10 {
			b, network := onSlowLink(t, spoolIn(dir, math.MaxInt64))
			m := b.minion()
			network.rate.Store(2000)
			ended := m.begin(sent)
			time.Sleep(40 * time.Second)
			if passed += network.passed.Load(); len(b.requests) == 0 {
				b.stop()
				continue
			}
			b.wantReport(sent)
			if got := next(t, ended); got.err != nil || passed > 3*uploadAbove || len(must(os.ReadDir(dir))) > 0 {
				t.Errorf("it ended with %v after %d bytes, or left a file", got.err, passed)
			}
			b.budgetIsFree()
			return
		}
		t.Error("the upload never ended")
	})
}

func TestRefusedUploadIsNotSentAgainUnlessItIsDamaged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, sent := t.TempDir(), report(uploadAbove)
		b, network := onSlowLink(t, spoolIn(dir, math.MaxInt64))
		m := b.minion()
		for range 3 {
			ended := m.begin(sent)
			next(t, b.requests).Reply(proto.Encode(proto.Refuse(proto.CodeUnavailable, "")))
			next(t, ended)
		}
		if passed := network.passed.Load(); passed > uploadAbove*3/2 {
			t.Errorf("three tries cost %d bytes", passed)
		}
		file := must(os.OpenFile(filepath.Join(dir, must(os.ReadDir(dir))[0].Name()), os.O_WRONLY, 0))
		must(file.WriteAt([]byte("damage"), 1000))
		file.Close()
		m.begin(sent)
		b.wantReport(sent)
	})
}

func TestSlowSendersOfHugeMessagesHoldUpNobody(t *testing.T) {
	dir := t.TempDir()
	b := onLoopback(t, spoolIn(dir, math.MaxInt64))
	for range 2 {
		m := b.manual()
		if _ = m.requests.put(offer(proto.MaxMessage)); m.requests.get()[0] != recordCredit {
			t.Fatal("the offer got no credit")
		}
	}
	b.budgetIsFree()
	// The share of this id is used up, so its own message comes through memory.
	b.works(b.minion(), report(modestMessage))
	link := must(b.client.Attach(t.Context(), b.signIn("web2"), proto.LinkID{}, nil))
	defer link.Close(errDone)
	sent := report(modestMessage)
	for _, send := range []func(){
		func() { must(link.Call(t.Context(), proto.Encode(sent))) },
		func() { must(link.exchange(t.Context(), proto.Encode(sent))) },
	} {
		go b.wantReport(sent)
		send()
	}
	if b.stop(); len(must(os.ReadDir(dir))) > 0 {
		t.Error("the spool is not empty")
	}
}

func TestResultComesWholeIfTheSpoolHasNoRoom(t *testing.T) {
	dir := t.TempDir()
	b := onLoopback(t, spoolIn(dir, uploadAbove))
	sent := report(modestMessage)
	b.minion().begin(sent)
	if b.wantReport(sent); len(must(os.ReadDir(dir))) > 0 {
		t.Error("the spool was used")
	}
}

func TestWholeUploadsWaitOnDiskForTheirMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := inMemory(t, spoolIn(t.TempDir(), math.MaxInt64))
		b.budget.loaded = newShare(3 * uploadAbove)
		m := b.minion()
		for i := range 5 {
			m.begin(report(uploadAbove + i))
		}
		for _, want := range []int{2, 2, 1} {
			if synctest.Wait(); len(b.requests) != want {
				t.Fatalf("%d results are in memory, not %d", len(b.requests), want)
			}
			for range want {
				next(t, b.requests).Reply(proto.Encode(&proto.Ack{}))
			}
		}
		b.budgetIsFree()
	})
}
