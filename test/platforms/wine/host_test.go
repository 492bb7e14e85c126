//go:build wine && linux

package wine

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"brine/jobs"
	"brine/test/rig"
)

const id = "win"

// host is a Linux master and a Windows minion, whose paths all have spaces.
// Its fields are Linux paths.
type host struct {
	*rig.Fleet
	t                        *testing.T
	dir, binary, conf, state string
	// service is the name that the minion has if it is installed.
	service string
}

var hostsMade atomic.Int64

func newHost(t *testing.T, masterConfig ...string) *host {
	t.Helper()
	name := fmt.Sprintf("brine test %d", hostsMade.Add(1))
	dir := filepath.Join(driveC, "Program Files", name)
	h := &host{
		Fleet: rig.New(t, bin, append(masterConfig, "auto_accept: true")...), t: t, service: strings.ReplaceAll(name, " ", "-"),
		dir: dir, binary: dir + "/minion.exe", conf: dir + "/my conf", state: dir + "/my conf/var/lib/brine/minion",
	}
	h.configure("127.0.0.1")
	h.place("minion.exe", h.binary)
	h.place("actor.exe", dir+"/the actor.exe")
	h.Master.Start()
	t.Cleanup(func() {
		if log := read(h.state + "/minion.log"); t.Failed() {
			t.Logf("the end of the service's log:\n%s", log[max(0, len(log)-4000):])
		}
	})
	return h
}

// inBothModes runs a test with a minion in a console, and with one that is a service.
func inBothModes(t *testing.T, test func(t *testing.T, h *host, start func())) {
	t.Parallel()
	t.Run("console", func(t *testing.T) {
		t.Parallel()
		h := newHost(t)
		test(t, h, func() { h.startConsole() })
	})
	t.Run("service", func(t *testing.T) {
		t.Parallel()
		h := newHost(t)
		test(t, h, h.install)
	})
}

func (h *host) settings(master string) string {
	return fmt.Sprintf("root_dir: .\nid: %s\nmaster: %s\nmaster_port: %d\n", id, master, h.RetPort)
}

func (h *host) configure(master string) { rig.WriteFile(h.t, h.conf+"/minion", h.settings(master)) }

// place copies one of the built programs.
func (h *host) place(program, path string) {
	rig.WriteFile(h.t, path, read(filepath.Join(bin, program)))
	must(h.t, os.Chmod(path, 0o755))
}

func (h *host) argv(args ...string) []string {
	return append([]string{wineRun, windowsPath(h.binary), "-c", windowsPath(h.conf)}, args...)
}

// minion runs minion.exe to its end.
func (h *host) minion(args ...string) rig.Result {
	h.t.Helper()
	return rig.Run(h.t, h.argv(args...)...)
}

func (h *host) startConsole() *rig.Command {
	h.t.Helper()
	console := rig.Begin(h.t, "", h.argv()...)
	h.t.Cleanup(func() {
		// After a restart the minion is no longer the process that was started.
		if h.Status(id).Connected {
			rig.Run(h.t, wineRun, "taskkill", "/f", "/pid", h.pid())
		}
		if h.t.Failed() {
			h.t.Logf("the console:\n%.4000s", console.Stderr())
		}
	})
	h.AwaitConnected(id, true)
	return console
}

func (h *host) install() {
	h.t.Helper()
	h.t.Cleanup(func() { h.minion("service", "uninstall", "--name", h.service) })
	expect(h.t, h.minion("service", "install", "--name", h.service), 0, "")
	h.AwaitConnected(id, true)
}

// serviceIs reports whether sc shows a state, such as RUNNING.
func (h *host) serviceIs(state string) bool {
	return strings.Contains(rig.Run(h.t, wineRun, "sc", "query", h.service).Stdout, state)
}

func (h *host) pid() string { return strings.TrimSpace(read(h.state + "/minion.pid")) }

// call runs a job, whatever its end.
func (h *host) call(args ...string) rig.Answer {
	h.t.Helper()
	result := h.Ctl(append([]string{"--out=json", "--full", id}, args...)...)
	return rig.Decode[map[string]rig.Answer](h.t, result.Stdout)[id]
}

// actor returns a command for cmd.exe.
func (h *host) actor(role, path string) string {
	return fmt.Sprintf(`"%s" %s "%s"`, windowsPath(h.dir+"/the actor.exe"), role, windowsPath(path))
}

// lives reports whether the actor with a name answers.
func (h *host) lives(name string) bool {
	address := read(filepath.Join(h.dir, name+".address"))
	if address == "" {
		return false
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(rig.Patience))
	answer, _ := io.ReadAll(conn)
	return string(answer) == name
}

func (h *host) awaitActors(names ...string) {
	h.t.Helper()
	for _, name := range names {
		rig.Until(h.t, name+" lives", func() bool { return h.lives(name) })
	}
}

func windowsPath(path string) string {
	return "C:" + strings.ReplaceAll(strings.TrimPrefix(path, driveC), "/", `\`)
}

func read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect checks a program's status, and that it printed a text.
func expect(t *testing.T, got rig.Result, status int, text string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Stdout+got.Stderr, text) {
		t.Fatalf("got %+v, want status %d and %q", got, status, text)
	}
}

// expectAnswer checks a job's state, and that its return has a text.
func expectAnswer(t *testing.T, got rig.Answer, state jobs.State, text string) {
	t.Helper()
	if got.State != state || !strings.Contains(got.Text(), text) {
		t.Fatalf("got %s, %.2000s; want %s and %q", got.State, got.Return, state, text)
	}
}
