//go:build unix

package e2e

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	"brine/jobs"
	"brine/test/rig"
)

func TestFollowShowsLinesWhileTheJobRunsAndASecondTerminalJoins(t *testing.T) {
	fleet, _ := startPair(t)
	held := newGate(t)
	first := fleet.BeginCtl("web1", "cmd.run", held.command(), "--follow")
	awaitOutput(t, first, "web1: begun\n")
	second := fleet.BeginCtl("job", "wait", "--follow", newestJob(fleet))
	awaitOutput(t, second, "web1: begun\n")
	asData := fleet.BeginCtl("job", "wait", "--follow", "--out=json", newestJob(fleet))
	rig.Until(t, "the line is on stderr", func() bool { return strings.Contains(asData.Stderr(), "web1: begun\n") })

	fleet.Master.Kill()
	fleet.Master.Start()
	held.open()
	for _, terminal := range []*rig.Command{first, second} {
		equal(t, "the output", expect(t, terminal.Wait(), 0).Stdout, "web1: begun\nweb1: ended\n")
	}
	equal(t, "the result", rig.Decode[map[string]string](t, asData.Wait().Stdout)["web1"], "begun\nended")
}

func TestFollowReachesEveryTurnOfARollout(t *testing.T) {
	fleet := startMaster(t)
	enrol(fleet, "a", "b")
	held := newGate(t)
	terminal := fleet.BeginCtl("*", "cmd.run", "[ $HOST_ID = a ] && exit; "+held.command(), "--follow", "-b", "1")
	awaitOutput(t, terminal, "b: begun\n")
	held.open()
	expect(t, terminal.Wait(), 0)
}

func TestInterruptDetachesAndSaysHowToRejoin(t *testing.T) {
	fleet, _ := startPair(t)
	held := newGate(t)
	terminal := fleet.BeginCtl("web1", "cmd.run", held.command(), "--follow")
	awaitOutput(t, terminal, "begun")
	terminal.Signal(os.Interrupt)
	jid := newestJob(fleet)
	expect(t, terminal.Wait(), 130, "job wait "+jid, "job cancel "+jid)
	held.open()
	fleet.AwaitState(jid, "web1", jobs.Succeeded)
}

// onTerminal runs a program on a pseudo-terminal, and returns what is on it so far.
func onTerminal(t *testing.T, env []string, argv ...string) (screen func() string) {
	t.Helper()
	program := exec.Command(argv[0], argv[1:]...)
	program.Env = append(append(rig.Environment(), "TERM=xterm"), env...)
	terminal, err := pty.StartWithSize(program, &pty.Winsize{Rows: 24, Cols: 120})
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	copied, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	equal(t, "the error", err, nil)
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = io.Copy(copied, terminal)
	}()
	t.Cleanup(func() {
		_ = program.Process.Kill()
		_ = program.Wait()
		<-done
		_, _ = terminal.Close(), copied.Close()
	})
	return func() string {
		data, _ := os.ReadFile(copied.Name())
		return string(data)
	}
}

func awaitScreen(t *testing.T, screen func() string, text string) {
	t.Helper()
	rig.Until(t, "the terminal shows "+text, func() bool { return strings.Contains(screen(), text) })
}

func TestTerminalGetsProgressAndColourButNoControlCharactersFromMinions(t *testing.T) {
	fleet := startMaster(t)
	enrol(fleet, "a", "b")
	held, ctl := newGate(t), []string{fleet.Program("ctl"), "-c", fleet.Master.Dir}
	const hostile = `printf '\033]0;owned\007\n'; `
	screen := onTerminal(t, nil, append(ctl, "*", "cmd.run", hostile+"[ $HOST_ID = a ] && exit 1; "+held.command(), "--follow")...)
	awaitScreen(t, screen, "1/2 done, 1 failed, 1 running, 0 unreachable; slowest: b")
	held.open()
	awaitScreen(t, screen, "failed: a")
	contains(t, screen(), `b: \x1b]0;owned\x07`)

	coloured := onTerminal(t, nil, append(ctl, "a", "cmd.run", hostile)...)
	plain := onTerminal(t, []string{"NO_COLOR=1"}, append(ctl, "a", "cmd.run", hostile)...)
	awaitScreen(t, coloured, "owned")
	awaitScreen(t, plain, "owned")
	colour := regexp.MustCompile("\x1b\\[[0-9;]+m")
	equal(t, "whether there is colour", colour.MatchString(coloured()), true)
	equal(t, "whether there is colour with NO_COLOR", colour.MatchString(plain()), false)
	equal(t, "whether the minion's escape got through", strings.Contains(screen()+coloured()+plain(), "\x1b]"), false)
}

func TestLogIsReadableOnATerminal(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin)
	screen := onTerminal(t, []string{"NO_COLOR=1"}, fleet.Program("master"), "-c", fleet.Master.Dir)
	awaitScreen(t, screen, "INF master is ready")
}
