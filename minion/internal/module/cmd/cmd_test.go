package cmd

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/proc"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "print-arguments" {
		os.Stdout.WriteString(strings.Join(os.Args[2:], "|"))
		os.Exit(0)
	}
	os.Unsetenv("SHELL")
	moduletest.Main(m)
}

// minion calls functions with what a moduletest.Bed does not offer: a context to cancel, and a watcher.
type minion struct {
	Options
	ctx  context.Context
	live io.Writer
}

// outcome is all that a job learns from a call.
type outcome struct {
	*module.Call
	value value.Value
	err   error
}

func (m minion) try(t *testing.T, name string, words ...string) outcome {
	t.Helper()
	function := Module(m.Options).Functions.Find(name)
	args, err := function.Bind(words)
	if err != nil {
		return outcome{err: err}
	}
	tree := proc.NewRunner(proc.Options{KillGrace: 100 * time.Millisecond}).NewTree(t.Name())
	t.Cleanup(func() {
		tree.Stop(syscall.SIGKILL)
		tree.Close()
	})
	if m.ctx == nil {
		m.ctx = t.Context()
	}
	got := outcome{Call: &module.Call{Tree: tree, Live: m.live}}
	got.value, got.err = function.Run(m.ctx, got.Call, args)
	return got
}

func (m minion) call(t *testing.T, name string, words ...string) outcome {
	t.Helper()
	got := m.try(t, name, words...)
	if got.err != nil {
		t.Fatalf("%s %q: %v", name, words, got.err)
	}
	return got
}

func call(t *testing.T, name string, words ...string) outcome {
	t.Helper()
	return minion{}.call(t, name, words...)
}

// expect compares the value, in which a pid that is set counts as 1.
func (o outcome) expect(t *testing.T, want value.Value, retcode int) {
	t.Helper()
	got := value.Clone(o.value)
	if fields, ok := got.(*value.Map); ok {
		if pid, _ := fields.Get("pid"); pid.(value.Int) > 0 {
			fields.Set("pid", value.Int(1))
		}
	}
	if !value.Equal(got, want) || o.Retcode != retcode {
		t.Errorf("got %s with retcode %d, want %s with %d", value.Repr(got), o.Retcode, value.Repr(want), retcode)
	}
}

func all(retcode value.Value, stdout, stderr string) value.Value {
	return value.NewMap().Set("pid", value.Int(1)).Set("retcode", retcode).
		Set("stdout", value.Text(stdout)).Set("stderr", value.Text(stderr))
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestBadArgumentsAreRefusedWithoutTheirSecrets(t *testing.T) {
	offline := minion{Options: Options{
		Fetch: func(context.Context, string) (string, error) { return "", os.ErrNotExist },
	}}
	for _, test := range []struct{ want, function, first, option string }{
		{"is empty", "cmd.run", " ", "bg=false"},
		{"absolute path", "cmd.run", "echo", "hello"},
		{"cannot work in", "cmd.run", "echo", "cwd=" + t.TempDir() + "/missing"},
		{"timeout must", "cmd.run", "echo", "timeout=-1"},
		{"timeout must", "cmd.run", "echo", "timeout=1e30"},
		{"octal", "cmd.run", "echo", "umask=099"},
		{"octal", "cmd.run", "echo", "umask=1000"},
		{"whole numbers", "cmd.run", "echo", "success_retcodes=[1, x]"},
		{"env must be", "cmd.run", "echo", "env=secret"},
		{"env must be", "cmd.run", "echo", "env=[[A=secret]]"},
		{"has = in it", "cmd.run", "echo", "env={A=secret: 1}"},
		{"is a list", "cmd.run", "echo", "env={A: [secret]}"},
		{"NUL byte", "cmd.run", "echo", `env={"A": "secret\u0000"}`},
		{"no such program", "cmd.run", "echo", "shell=brine-no-such-shell"},
		{"no such program", "cmd.run", "brine-no-such-program secret", "python_shell=False"},
		{"user", "cmd.run", "echo", "runas=brine-no-such-user"},
		{"absolute path", "cmd.script", "setup.sh", "bg=false"},
		{"cannot fetch", "cmd.script", "https://user:secret@example.invalid/setup.sh", "bg=false"},
		{"must be jinja", "cmd.run", "echo", "template=mako"},
		{"cannot copy", "cmd.script", t.TempDir() + "/missing", "bg=false"},
		{"not a regular file", "cmd.script", t.TempDir(), "bg=false"},
	} {
		err := offline.try(t, test.function, test.first, test.option, "stdin=secret").err
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestWhichFindsProgramsAndNothingElse(t *testing.T) {
	self, _ := os.Executable()
	t.Setenv("PATH", filepath.Dir(self))
	call(t, "cmd.which", filepath.Base(self)).expect(t, value.Text(self), 0)
	call(t, "cmd.has_exec", self).expect(t, value.Bool(true), 0)
	for _, name := range []string{"brine-no-such-program", "", ".", filepath.Dir(self)} {
		call(t, "cmd.which", name).expect(t, value.None{}, 0)
		call(t, "cmd.has_exec", name).expect(t, value.Bool(false), 0)
	}
}

func FuzzParseProfile(f *testing.F) {
	f.Add("Welcome\n" + profileFence + "\nA=1\x00HOME=/x\x00junk\x00=2\x00")
	f.Fuzz(func(t *testing.T, output string) {
		for _, entry := range parseProfile(output) {
			if strings.Index(entry, "=") < 1 || strings.Contains(entry, "\x00") || strings.HasPrefix(entry, "HOME=") {
				t.Errorf("got %q", entry)
			}
		}
	})
}
