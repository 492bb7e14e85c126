package files_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/platform/keyfile"
	"brine/internal/uplink"
	"brine/jobs"
	"brine/proto"
	"brine/test/rig"
)

const memoryLimit = 64_000_000

// peakMemory is 0 for a process that has ended.
func peakMemory(pid int) (bytes int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &bytes)
	return bytes << 10
}

func checkMemory(t *testing.T, name string, peak int64) {
	t.Helper()
	t.Logf("%s: peak RSS %.1f MB", name, float64(peak)/1e6)
	if peak == 0 || peak > memoryLimit && !rig.RaceDetector() {
		t.Errorf("%s took %d bytes, and the limit is %d", name, peak, memoryLimit)
	}
}

func TestGigabyte(t *testing.T) {
	if os.Getenv("BRINE_LARGE") != "1" {
		t.Skip("set BRINE_LARGE=1 to copy 1 GiB, which takes 5 GiB of disk")
	}
	s, out := newSite(t, "web"), t.TempDir()
	source, dest := s.first+"/big", out+"/web/big"
	hash := writeRandom(t, source, 1<<30)
	for _, args := range [][]string{
		{"web", "cp.get_file", "salt://big", dest, "makedirs=True"},
		{"cp", "web", source, dest},
		{"cp", "--from", "web", source, out},
	} {
		began, ctl, peak := time.Now(), s.BeginCtl(args...), int64(0)
		for now := peakMemory(ctl.PID()); now > 0; now = peakMemory(ctl.PID()) {
			peak = now
			time.Sleep(5 * time.Millisecond)
		}
		if result := ctl.Wait(); result.Status != 0 {
			t.Fatalf("ctl %q: %+v", args, result)
		}
		t.Logf("%q took %v", args[:2], time.Since(began).Round(time.Millisecond))
		checkMemory(t, "ctl", peak)
		checkMemory(t, "master", peakMemory(s.Master.PID()))
		checkMemory(t, "minion", peakMemory(s.minions[0].PID()))
		equal(t, hashOf(t, dest), hash)
		must(t, os.Remove(dest))
	}
}

// mute is a minion that runs no jobs.
type mute struct{}

func (mute) Hello() *proto.Hello                   { return &proto.Hello{Journal: "journal"} }
func (mute) Welcomed(*proto.Hello, *proto.Welcome) {}
func (mute) Receive(proto.Message)                 {}

// oneWay passes on what is written to it until deaf is set, and then blocks.
type oneWay struct {
	net.Conn
	deaf *atomic.Bool
	ctx  context.Context
}

func (w oneWay) Write(data []byte) (int, error) {
	if w.deaf.Load() {
		<-w.ctx.Done()
	}
	return w.Conn.Write(data)
}

// attach returns the link of a minion that reads no replies once deaf is set.
func (s *site) attach(id jobs.MinionID, deaf *atomic.Bool) *uplink.Uplink {
	t, dir := s.t, s.t.TempDir()
	ctx := t.Context()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", s.Address()); err == nil {
				context.AfterFunc(ctx, func() { _, _ = near.Close(), far.Close() })
				go func() { _, _ = io.Copy(far, near) }()
				go func() { _, _ = io.Copy(oneWay{near, deaf, ctx}, far) }()
			}
		}
	}()
	ring, err := keyfile.LoadOrCreate(filepath.Join(dir, "key"))
	must(t, err)
	link, err := uplink.New(uplink.Config{
		Addresses: []string{listener.Addr().String()}, ID: id, Identity: ring[0],
		PinFile: filepath.Join(dir, "pin"), Log: zerolog.Nop(),
	})
	must(t, err)
	go link.Run(ctx, mute{})
	s.AwaitConnected(string(id), true)
	must(t, link.Attached(ctx))
	return link
}

func TestMinionsThatNeverRead(t *testing.T) {
	t.Parallel()
	s, out := newSite(t, "web"), t.TempDir()
	hash := writeRandom(t, s.first+"/f", 8<<20)
	var asked atomic.Int32
	for i := range 12 {
		var deaf atomic.Bool
		link := s.attach(jobs.MinionID("deaf"+strconv.Itoa(i)), &deaf)
		page, err := link.CallOnce(t.Context(), &proto.FileStat{Env: "base", Path: "f"})
		must(t, err)
		deaf.Store(true)
		request := &proto.FileRead{Env: "base", Path: "f", Stamp: page.(*proto.FilePage).Entries[0].Stamp}
		go func() {
			// Paced, so that the replies pile up and the requests do not.
			for range proto.MaxInFlight {
				go func() { _, _ = link.CallOnce(t.Context(), request) }()
				time.Sleep(time.Millisecond)
			}
			asked.Add(1)
		}()
	}
	rig.Until(t, "all have asked", func() bool { return asked.Load() == 12 })
	equal(t, hashOf(t, s.call("cp.get_file", "salt://f", out)), hash)
	checkMemory(t, "master", peakMemory(s.Master.PID()))
}
