//go:build wine && linux

package wine

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"brine/jobs"
	"brine/test/rig"
)

func TestTwoHundredJobsShareOneSignIn(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.install()
	const rounds, atOnce = 20, 10
	for round := range rounds {
		var calls [atOnce]*rig.Command
		for i := range calls {
			calls[i] = h.BeginCtl("--out=json", id, "cmd.run", fmt.Sprintf("echo job %d.%d", round, i))
		}
		for i, call := range calls {
			expect(t, call.Wait(), 0, fmt.Sprintf(`"job %d.%d"`, round, i))
		}
	}
	if signIns := h.Status(id).SignIns; signIns != 1 {
		t.Errorf("%d sign-ins", signIns)
	}
}

func TestStoppingAJobEndsItsTreeAndKeepsItsOutput(t *testing.T) {
	inBothModes(t, func(t *testing.T, h *host, start func()) {
		start()
		h.Async(id, "cmd.run", h.actor("idle", h.dir)+" bystander")
		tree := []string{"parent", "child", "orphan"}
		expectEnded := func(jid string, state jobs.State) {
			t.Helper()
			expectAnswer(t, h.AwaitState(jid, id, state), state, "so far")
			for _, name := range tree {
				if h.lives(name) {
					t.Errorf("%s: the %s lives", state, name)
				}
			}
		}
		jid := h.Async(id, "cmd.run", h.actor("tree", h.dir))
		h.awaitActors(append(tree, "bystander")...)
		h.MustCtl("job", "cancel", jid)
		expectEnded(jid, jobs.Cancelled)

		jid = h.Async(id, "cmd.run", h.actor("tree", h.dir), "timeout=15")
		h.awaitActors(tree...)
		expectEnded(jid, jobs.TimedOut)
		if !h.lives("bystander") {
			t.Error("another job's process was ended")
		}
	})
}

func TestDaemonThatKeepsThePipeLivesOn(t *testing.T) {
	inBothModes(t, func(t *testing.T, h *host, start func()) {
		start()
		answer := h.call("cmd.run", h.actor("launcher", h.dir))
		if answer.Text() != "launched" || answer.Retcode == nil || *answer.Retcode != 3 {
			t.Fatalf("got %s, %s", answer.State, answer.Return)
		}
		h.awaitActors("daemon")
		// The drain runs the minion's binary, which must not stand in the way of this.
		expectAnswer(t, h.call(h.upgradeTo("newer.exe")...), jobs.Succeeded, newRelease)
		if !h.lives("daemon") {
			t.Error("the daemon cannot write after an upgrade")
		}
	})
}

func TestPathAndArgumentsWithSpaces(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.startConsole()
	for _, option := range []string{"python_shell=True", "python_shell=False"} {
		answer := h.call("cmd.run", h.actor("arguments", h.conf)+` "c & d" é`, option)
		if want := windowsPath(h.conf) + "|c & d|é"; answer.Text() != want {
			t.Errorf("%s: got %s, want %s", option, answer.Return, want)
		}
	}
}

func TestCallUsesThePipeOrRunsLocally(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	expect(t, h.minion("call", "test.ping"), 69, "no minion is running")
	expect(t, h.minion("call", "--local", "cmd.run", "echo alone"), 0, "alone")
	// Wine hands its own Unix stderr to every descendant, so that must not be a pipe here.
	launch := h.argv("call", "--local", "--retcode-passthrough", "cmd.run", h.actor("launcher", h.dir))
	expect(t, rig.Run(t, append([]string{"sh", "-c", `exec "$@" 2>/dev/null`, "sh"}, launch...)...), 3, "launched")
	h.awaitActors("daemon")

	h.install()
	expect(t, h.minion("call", "cmd.run", "echo piped"), 0, "piped")
	expect(t, h.minion("call", "--retcode-passthrough", "cmd.run", "exit 7"), 7, "")
	if signIns := h.Status(id).SignIns; signIns != 1 {
		t.Errorf("%d sign-ins", signIns)
	}
	before := h.pid()
	expect(t, h.minion("call", "minion.restart"), 0, "The minion has restarted")
	h.expectNewProcess(before)
}

func TestSecondDaemonNamesTheFirst(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.startConsole()
	refusal := "another minion (pid " + h.pid() + ")"
	expect(t, h.minion(), 1, refusal)
	expect(t, h.minion("service", "install", "--name", h.service), 1, refusal)
	expectAnswer(t, h.call("test.ping"), jobs.Succeeded, "true")
}

func TestUTF16ConfigurationAndGrains(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll("\ufeff"+h.settings("127.0.0.1")+"grains:\n  site: Köln\n", "\n", "\r\n"))) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	must(t, os.WriteFile(h.conf+"/minion", encoded, 0o644))
	h.install()
	grains := rig.Decode[map[string]any](t, string(h.call("grains.items").Return))
	for name, want := range map[string]string{
		"id": id, "site": "Köln", "os": "Windows", "os_family": "Windows", "kernel": "Windows", "cpuarch": "AMD64", "osrelease": "10",
	} {
		if grains[name] != want {
			t.Errorf("%s is %v, want %s", name, grains[name], want)
		}
	}
	for _, name := range []string{"num_cpus", "mem_total"} {
		if number, _ := grains[name].(float64); number < 1 {
			t.Errorf("%s is %v", name, grains[name])
		}
	}
	expect(t, h.Ctl("-G", "os:Windows", "test.ping"), 0, id)
}
