//go:build unix

package proc

import (
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestNoZombiesAfterAThousandJobs(t *testing.T) {
	expectSuccess(t, run(t, newTree(t), Command{Argv: actor("busy")}))
}

func TestChildrenFromBeforeAReExecAreReaped(t *testing.T) {
	expectSuccess(t, run(t, newTree(t), Command{Argv: actor("before-exec")}))
}

func TestOutputOfAShortLivedFilterIsKept(t *testing.T) {
	tree := newTree(t)
	// The filter has a limited time, which a busy host can miss.
	eventually(t, "the late line is kept", func() bool {
		return string(run(t, tree, shell(`(sleep 0.01; echo late) & echo early`)).Stdout.Data) == "early\nlate\n"
	})
}

func TestSlowWatcherLosesNoOutput(t *testing.T) {
	command := shell(`printf x; sleep 0.05; head -c 15999 /dev/zero; sleep 60 &`)
	command.Live = writerFunc(func() { time.Sleep(2 * lingerTime) })
	if got := len(run(t, newTree(t), command).Stdout.Data); got != 16000 {
		t.Errorf("got %d bytes", got)
	}
}

func TestCommandHasASessionOfItsOwn(t *testing.T) {
	pid := start(t, newTree(t), shell("exec "+sleeper)).awaitPIDs(1)[0]
	if p, err := readProcess(pid); err != nil || p.session != pid || p.group != pid {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestUmaskAppliesToTheChildAlone(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	command := shell(`umask; echo "$1"`, "a 'b'")
	command.Umask = new(fs.FileMode(0o077))
	if got := string(run(t, newTree(t), command).Stdout.Data); got != "0077\na 'b'\n" || syscall.Umask(0o022) != 0o022 {
		t.Errorf("got %q", got)
	}
}

func TestUserGetsItsOwnIdentityAndCanOpenItsStreams(t *testing.T) {
	needRoot(t)
	nobody, err := user.Lookup("nobody")
	if err != nil {
		t.Skip(err)
	}
	t.Setenv("XDG_RUNTIME_DIR", "/run/user/0")
	command := shell(`echo $(id -u) $(id -G) $USER $HOME $XDG_RUNTIME_DIR $(cat /dev/stdin) >/dev/stdout`)
	command.User, command.Stdin = "nobody", []byte("in")
	result := run(t, newTree(t), command)
	if got, want := string(result.Stdout.Data), nobody.Uid+" "+nobody.Gid+" nobody "+nobody.HomeDir+" in\n"; got != want {
		t.Errorf("got %q, want %q\n%s", got, want, result.Stderr.Data)
	}
}

func TestOnlyRootCanBeAnotherUser(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("this needs a user other than root")
	}
	_, err := newTree(t).Run(t.Context(), Command{Argv: []string{"true"}, User: "root"})
	if err == nil || !strings.Contains(err.Error(), "runs as root") {
		t.Errorf("got %v", err)
	}
}

func TestExecErrorsSayWhatToDo(t *testing.T) {
	for content, want := range map[string]string{"echo hi\n": "#! line", "#!/no/such/shell\n": "interpreter"} {
		script := filepath.Join(t.TempDir(), "script")
		must(os.WriteFile(script, []byte(content), 0o755))
		if _, err := newTree(t).Run(t.Context(), Command{Argv: []string{script}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
	if _, err := newTree(t).Run(t.Context(), shell(strings.Repeat(":", 8<<20))); err == nil || !strings.Contains(err.Error(), "stdin") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRunTrue(b *testing.B) {
	runner := NewRunner(Options{})
	for b.Loop() {
		tree := runner.NewTree("job")
		_, err := tree.Run(b.Context(), Command{Argv: []string{"/bin/sh", "-c", "true"}, MergeStderr: true})
		must(err)
		tree.Close()
	}
}
