//go:build unix

package cmd

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"brine/internal/value"
)

func TestResultsAreSalts(t *testing.T) {
	const failing = "echo out; echo err >&2; exit 3"
	type text = value.Text
	for _, test := range []struct {
		words   []string
		want    value.Value
		retcode int
	}{
		{[]string{"cmd.run", "echo one; echo two"}, text("one\ntwo"), 0},
		{[]string{"cmd.run", failing}, text("out\nerr"), 3},
		{[]string{"cmd.shell", failing}, text("out\nerr"), 3},
		{[]string{"cmd.run_stdout", failing}, text("out"), 3},
		{[]string{"cmd.run_stderr", failing}, text("err"), 3},
		{[]string{"cmd.retcode", failing}, value.Int(3), 3},
		{[]string{"cmd.run_all", failing}, all(value.Int(3), "out", "err"), 3},
		{[]string{"cmd.run_all", failing, "redirect_stderr=True"}, all(value.Int(3), "out\nerr", ""), 3},
		{[]string{"cmd.run_all", failing, "hide_output=True", "output_loglevel=quiet"}, all(value.Int(3), "", ""), 3},
		{[]string{"cmd.run_all", "exit 3", "ignore_retcode=True"}, all(value.Int(3), "", ""), 0},
		{[]string{"cmd.run_all", "exit 3", "success_retcodes=[3]"}, all(value.Int(0), "", ""), 0},
		{[]string{"cmd.retcode", "exit 3", "success_retcodes=1,2"}, value.Int(3), 3},
		{[]string{"cmd.retcode", "kill -9 $$"}, value.Int(-9), -9},
		{[]string{"cmd.retcode", "! test -d /"}, value.Int(1), 1},
		{[]string{"cmd.run", "true"}, text(""), 0},
		{[]string{"cmd.run", "LANG=C echo hi"}, text("hi"), 0},
		{[]string{"cmd.run_all", "sleep 60", "bg=True"}, all(value.None{}, "", ""), 0},
		{[]string{"cmd.run", "echo $COLOUR; pwd; cat", `env={"COLOUR": "teal"}`, "cwd=/", "stdin=piped"}, text("teal\n/\npiped"), 0},
		{[]string{"cmd.run", `echo "$A|$B|$C|$D"`, `env=[{A: 007}, {B: null, C: "x, y"}, D=a=b]`}, text("007||x, y|a=b"), 0},
		{[]string{"cmd.run", "cat", `stdin=a\nb`}, text("a\nb"), 0},
		{[]string{"cmd.run", "cat", `stdin=a\nb`, "stdin_raw_newlines=True"}, text(`a\nb`), 0},
		{[]string{"cmd.run", "echo ' a '", "rstrip=False"}, text(" a \n"), 0},
		{[]string{"cmd.run", "umask", "umask=027"}, text("0027"), 0},
		{[]string{"cmd.run", "umask", "umask=0"}, text("0000"), 0},
		{[]string{"cmd.run", `echo '$HOME  x' ; * #`, "python_shell=False"}, text("$HOME  x ; * #"), 0},
		{[]string{"cmd.run", "a b", "shell=echo"}, text("-c a b"), 0},
		{[]string{"cmd.run", `printf '\377\376 \n'`}, value.Bytes("\xff\xfe \n"), 0},
	} {
		t.Run(strings.Join(test.words, " "), func(t *testing.T) {
			call(t, test.words[0], test.words[1:]...).expect(t, test.want, test.retcode)
		})
	}
}

func TestLocaleAndPath(t *testing.T) {
	t.Setenv("LC_TIME", "de_DE")
	t.Setenv("PATH", "/usr/bin:/bin")
	t.Setenv("KEPT", "kept")
	for options, want := range map[string]string{
		"bg=False":                       "C /usr/bin:/bin kept",
		"reset_system_locale=False":      "de_DE /usr/bin:/bin kept",
		"env=LC_TIME=POSIX":              "POSIX /usr/bin:/bin kept",
		"prepend_path=/opt":              "C /opt:/usr/bin:/bin kept",
		"prepend_path=/opt env=PATH=/x":  "C /opt:/x kept",
		"prepend_path=/opt clean_env=on": "C /opt",
	} {
		call(t, "cmd.run", append(strings.Fields(options), "echo $LC_TIME $PATH $KEPT")...).expect(t, value.Text(want), 0)
	}
}

func TestDefaultShellIsTheMinionsUnlessItRefusesCommands(t *testing.T) {
	for shell, want := range map[string]string{"echo": "-c echo hi", "/usr/sbin/nologin": "hi", "/bin/false": "hi"} {
		t.Setenv("SHELL", shell)
		call(t, "cmd.run", "echo hi").expect(t, value.Text(want), 0)
	}
}

func TestTimeoutFailsTheJobAndKeepsTheOutput(t *testing.T) {
	got := call(t, "cmd.run_all", `trap 'exit 0' TERM; echo so far; sleep 60 & wait`, "timeout=0.5", "ignore_retcode=True", "success_retcodes=1")
	got.expect(t, all(value.Int(1), "so far", ""), 1)
	if !got.TimedOut {
		t.Error("TimedOut is not set")
	}
}

type watcher func([]byte)

func (w watcher) Write(data []byte) (int, error) {
	w(data)
	return len(data), nil
}

func TestCancelKeepsTheOutputThatWatchersSaw(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got := minion{ctx: ctx, live: watcher(func([]byte) { cancel() })}.call(t, "cmd.run", "echo so far; exec sleep 60")
	got.expect(t, value.Text("so far"), -15)
	if got.TimedOut {
		t.Error("TimedOut is set")
	}
}

func TestHiddenOutputIsHiddenFromWatchers(t *testing.T) {
	spy := watcher(func(data []byte) { t.Errorf("a watcher saw %q", data) })
	minion{live: spy}.call(t, "cmd.run", "echo secret", "hide_output=True")
}

func TestCutOutputSaysHowMuchAndKeepsTheExitCode(t *testing.T) {
	limited := minion{Options: Options{MaxOutput: func() int64 { return 4 }}}
	for _, test := range []struct {
		function, command string
		want              value.Value
		cut               int64
	}{
		{"cmd.run", "printf abcd", value.Text("abcd"), 0},
		{"cmd.run", "printf abcdefg", value.Text("abcd\n[3 more bytes were cut; max_output_size is 4]"), 3},
		{"cmd.run", "printf a😀b", value.Text("a\n[5 more bytes were cut; max_output_size is 4]"), 5},
		{"cmd.run", "printf ééé", value.Text("éé\n[2 more bytes were cut; max_output_size is 4]"), 2},
		{"cmd.run", `printf '\377abéé'`, value.Bytes("\xffab\xc3\n[3 more bytes were cut; max_output_size is 4]"), 3},
		{"cmd.run_stdout", "printf a; printf abcdefg >&2", value.Text("a"), 0},
		{"cmd.retcode", "printf abcdefg", value.Int(3), 0},
		{"cmd.run_all", "printf abcdef; printf uvwxyz >&2", all(value.Int(3),
			"abcd\n[2 more bytes were cut; max_output_size is 4]", "uvwx\n[2 more bytes were cut; max_output_size is 4]"), 4},
	} {
		got := limited.call(t, test.function, test.command+"; exit 3")
		if got.expect(t, test.want, 3); got.Truncated != test.cut {
			t.Errorf("%s: Truncated is %d, want %d", test.command, got.Truncated, test.cut)
		}
	}
}

func TestInitScriptWhoseDaemonKeepsThePipeReturns(t *testing.T) {
	got := call(t, "cmd.run_all", "sleep 60 & echo started; exit 2", "timeout=30")
	got.expect(t, all(value.Int(2), "started", ""), 2)
}

func needRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("this needs root")
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
