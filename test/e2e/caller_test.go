//go:build unix

package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"brine/internal/api"
	"brine/internal/platform/localsock"
	"brine/internal/value"
	"brine/test/rig"
)

// slowPillar starts a pair whose pillar takes far longer to render than a test waits.
func slowPillar(t *testing.T) *rig.Fleet {
	roots := t.TempDir()
	rig.WriteFile(t, filepath.Join(roots, "top.sls"), "base: {'*': [p]}")
	rig.WriteFile(t, filepath.Join(roots, "p.sls"), "role: db")
	fleet := startMaster(t, "pillar_roots: {base: ["+roots+"]}")
	enrol(fleet, "web1")
	rig.WriteFile(t, filepath.Join(roots, "p.sls"), "{% do salt.log.error('rendering') %}"+
		"{% for i in range(4000) %}{% for j in range(1000) %}{% endfor %}{% endfor %}\nrole: db")
	return fleet
}

func TestInterruptedCtlSaysWhetherAJobWasMade(t *testing.T) {
	fleet := slowPillar(t)
	waiting := fleet.BeginCtl("-I", "role:db", "cmd.run", "true")
	fleet.Master.AwaitLog("rendering")
	waiting.Signal(os.Interrupt)
	said := waiting.Wait()
	// The same target waits for the first rendering, had that gone on.
	fleet.MustCtl("-I", "role:db", "test.ping")
	made := strings.Contains(fleet.MustCtl("job", "list"), "cmd.run")
	if made {
		expect(t, said, 130, "The job goes on")
	} else {
		expect(t, said, 130, "no job was made")
	}
}

func TestRequestThatWaitedInTheSocketMakesNoJobOnceItsCallerHasGone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells of a hang-up behind unread data")
	}
	fleet, _ := startPair(t)
	const body = `{"tgt": "web1", "fun": "cmd.run", "arg": ["true"]}`
	fleet.Master.Signal(syscall.SIGSTOP)
	rig.Until(t, "the master is frozen", func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", fleet.Master.PID()))
		return strings.Contains(string(stat), ") T ")
	})
	var conns []net.Conn
	for range 20 {
		conn, err := localsock.Dial(t.Context(), fleet.Master.State("master.sock"))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_, err = fmt.Fprintf(conn, "POST /v1/jobs HTTP/1.1\r\nHost: m\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
		if err = errors.Join(err, conn.(*net.UnixConn).CloseWrite()); err != nil {
			t.Fatal(err)
		}
		conns = append(conns, conn)
	}
	fleet.Master.Signal(syscall.SIGCONT)
	for _, conn := range conns {
		answer, _ := io.ReadAll(conn)
		contains(t, string(answer), "nothing was sent")
	}
	equal(t, "the jobs", strings.TrimSpace(fleet.MustCtl("job", "list", "--out=json")), "[]")
}

func TestFullJSONLosesNoBytes(t *testing.T) {
	fleet, minion := startPair(t)
	const command = `printf 'caf\351'`
	packed, _ := value.Pack(value.Bytes("caf\xe9"))
	exact := `"return_msgpack": "` + base64.StdEncoding.EncodeToString(packed) + `"`
	jid := fleet.Async("web1", "cmd.run", command)
	for _, flags := range [][]string{{"--out=json", "--full"}, {"--out=jsonl"}, {"--out=json", "--group"}} {
		contains(t, fleet.MustCtl(append([]string{"job", "wait", jid}, flags...)...), exact)
	}
	contains(t, fleet.MustCtl("job", "show", jid, "--out=json"), exact)
	contains(t, call(fleet, minion, "--out=json", "--full", "cmd.run", command).Stdout, exact)
	contains(t, call(fleet, minion, "--out=jsonl", "cmd.run", command).Stdout, exact)
	expect(t, fleet.Ctl("job", "wait", jid, "--out=json"), 0, "--full loses nothing")
	if plain := fleet.MustCtl("web1", "cmd.run", "echo plain", "--out=jsonl"); strings.Contains(plain, "return_msgpack") {
		t.Errorf("text has a second copy: %s", plain)
	}
}

func TestListingsThatLeaveJobsOutSaySo(t *testing.T) {
	fleet, _ := startPair(t)
	for range 3 {
		ping(t, fleet, "web1")
	}
	cut := expect(t, fleet.Ctl("run", "jobs.list_jobs", "limit=2", "--out=json"), 0, "the newest 2 jobs")
	equal(t, "the jobs listed", len(rig.Decode[map[string]struct{}](t, cut.Stdout)), 2)
	equal(t, "the notice of a whole listing", fleet.Ctl("run", "jobs.list_jobs", "limit=3").Stderr, "")
	expect(t, fleet.Ctl("job", "list", "-n", "2", "--out=json"), 0, "the newest 2")

	client, notice := fleet.Client(), ""
	defer client.Close()
	client.Notice = func(text string) { notice = text }
	if listed, err := api.Get[[]api.Job](t.Context(), client, "/v1/jobs?limit=2"); err != nil || len(listed) != 2 {
		t.Fatalf("got %v, %v", listed, err)
	}
	contains(t, notice, "the newest 2 jobs")
}
