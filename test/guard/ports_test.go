//go:build unix

package guard

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"brine/crypto"
	"brine/internal/uplink/mastertest"
	"brine/jobs"
	"brine/proto"
	"brine/test/rig"
	"brine/transport"
)

var greeting = "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL" + strings.Repeat("\x00", 48)

func frame(flags byte, body string) string {
	return string(binary.BigEndian.AppendUint64([]byte{flags | 2}, uint64(len(body)))) + body
}

// badStreams returns what to send as a type of socket, whose messages begin with mark.
func badStreams(socket, mark string) map[string]string {
	const huge = "\x00\x00\x00\x10\x00\x00\x00\x00"
	ready := greeting + frame(4, "\x05READY\x0bSocket-Type\x00\x00\x00"+string([]byte{byte(len(socket))})+socket)
	return map[string]string{
		"garbage":             strings.Repeat("garbage ", 1000),
		"a READY of 64 GiB":   greeting + "\x06" + huge,
		"a frame of 64 GiB":   ready + "\x02" + huge,
		"truncated metadata":  greeting + frame(4, "\x05READY\x0bSocket-Type\x00\x00"),
		"a flood of frames":   ready + strings.Repeat(frame(1, strings.Repeat("x", 1000)), 4000),
		"a flood of commands": ready + strings.Repeat(frame(4, "\x04PING\x00\x00"), 1000),
		"deep nesting":        ready + frame(0, mark+"\x81\xa1x"+strings.Repeat("\x91", 4000)+"\x01"),
		"a huge list":         ready + frame(0, mark+"\x81\xa1x\xdd\xff\xff\xff\xff"),
		"huge bytes":          ready + frame(0, mark+"\x81\xa5noise\xc6\xff\xff\xff\xff"),
	}
}

func dial(t *testing.T, fleet *rig.Fleet, port int) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", net.JoinHostPort(fleet.Host, strconv.Itoa(port)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

// closes reports whether the master closes a connection in the time given, after it is sent a stream.
func closes(conn net.Conn, stream string, within time.Duration) bool {
	_ = conn.SetDeadline(time.Now().Add(within))
	_, _ = io.WriteString(conn, stream)
	_, err := io.Copy(io.Discard, conn)
	return !errors.Is(err, os.ErrDeadlineExceeded)
}

// peakMiB returns the most memory that a process has had, where the system says.
func peakMiB(pid int) (size int) {
	for _, line := range rig.Lines(fmt.Sprintf("/proc/%d/status", pid)) {
		_, _ = fmt.Sscanf(line, "VmHWM: %d kB", &size)
	}
	return size >> 10
}

func TestBadInputOnEitherPortClosesOnlyItsConnection(t *testing.T) {
	fleet := startMaster(t, autoAccept)
	fleet.Enrol(fleet.NewMinion("web1"))
	before, address := peakMiB(fleet.Master.PID()), fleet.Status("web1").Address
	var silent []net.Conn
	for range 100 {
		silent = append(silent, dial(t, fleet, fleet.RetPort), dial(t, fleet, fleet.PublishPort))
	}
	for port, streams := range map[int]map[string]string{fleet.RetPort: badStreams("DEALER", ""), fleet.PublishPort: badStreams("SUB", "\x01")} {
		for name, stream := range streams {
			ping := fleet.BeginCtl("web1", "test.ping")
			for range 20 {
				// Any longer, and the handshake's timeout would pass this test.
				conn := dial(t, fleet, port)
				if !closes(conn, stream, proto.HandshakeTimeout/2) {
					t.Fatalf("%s left the connection open", name)
				}
				conn.Close()
			}
			if got := ping.Wait(); got.Status != 0 {
				t.Fatalf("during %s, a ping gave %+v", name, got)
			}
		}
	}
	for i, body := range []string{"\x81\xa4held\xdd\xff\xff\xff\xff", "\x81\xa1x" + strings.Repeat("\x91", 2<<20) + "\x01", "garbage"} {
		accepted := greet(t, fleet, jobs.MinionID(fmt.Sprint("bad", i)))
		if _, err := accepted.Call(t.Context(), proto.Encoded{Kind: (&proto.Hello{}).Kind(), Body: []byte(body)}); !errors.Is(err, transport.ErrLinkDown) {
			t.Errorf("%.20q from an accepted minion gave %v", body, err)
		}
	}
	for _, conn := range silent {
		if !closes(conn, "", 2*proto.HandshakeTimeout) {
			t.Fatal("a silent connection stayed open")
		}
	}

	fleet.MustCtl("web1", "test.ping")
	if status := fleet.Status("web1"); status.Address != address || status.SignIns != 1 {
		t.Errorf("the minion at %s had to connect again: %+v", address, status)
	}
	limit, after := 32, peakMiB(fleet.Master.PID())
	if rig.RaceDetector() {
		limit *= 5
	}
	if t.Logf("the master's peak memory went from %d to %d MiB", before, after); after-before > limit {
		t.Errorf("that is more than %d MiB", limit)
	}
}

func TestCapsHoldAndAMinionWithATokenStillGetsIn(t *testing.T) {
	const maxConnections, maxPending = 8, 3
	fleet := startMaster(t, fmt.Sprint("max_unauthenticated_connections: ", maxConnections), fmt.Sprint("max_pending_keys: ", maxPending))
	for i := range 3 * maxPending {
		id := fmt.Sprint("stranger", i)
		ctx, leave := context.WithCancel(t.Context())
		_, err := transport.Client{Address: fleet.Address()}.SignIn(ctx, crypto.Credentials{
			ID: jobs.MinionID(id), Identity: mastertest.NewKey(t), Pending: func(string) { leave() },
		})
		leave()
		refusal, refused := errors.AsType[*proto.Refusal](err)
		if state := fleet.KeyState(id); i < maxPending && state != "pending" ||
			i >= maxPending && (state != "" || !refused || !strings.Contains(refusal.Reason, "max_pending_keys")) {
			t.Errorf("the key of %s is %q after %v", id, state, err)
		}
	}

	var silent [10 * maxConnections]net.Conn
	for i := range silent {
		silent[i] = dial(t, fleet, []int{fleet.RetPort, fleet.PublishPort}[i%2])
		// The greeting shows that the master has counted it.
		if _, err := io.ReadFull(silent[i], make([]byte, len(greeting))); err != nil {
			t.Fatal(err)
		}
	}
	for i, conn := range silent {
		evicted, wait := i < len(silent)-maxConnections, 20*time.Millisecond
		if evicted {
			wait = proto.HandshakeTimeout / 2
		}
		if closes(conn, "", wait) != evicted {
			t.Fatalf("connection %d of %d: want evicted %t", i, len(silent), evicted)
		}
	}

	fleet.NewMinion("web1", "join_token: "+strings.TrimSpace(fleet.MustCtl("key", "token", "--id", "web1"))).Start()
	fleet.AwaitConnected("web1", true)
	fleet.MustCtl("web1", "test.ping")
}
