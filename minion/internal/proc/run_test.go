package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestRunReturnsStatusAndBothStreams(t *testing.T) {
	result := run(t, newTree(t), Command{Argv: actor("say", "out", "err", "3")})
	if string(result.Stdout.Data) != "out" || string(result.Stderr.Data) != "err" || result.ExitCode != 3 || result.Ending != Finished || result.PID == 0 {
		t.Errorf("got %+v", result)
	}
}

func TestMergedStreamsKeepTheirOrder(t *testing.T) {
	result := run(t, newTree(t), Command{Argv: actor("say", "out", "err", "0"), MergeStderr: true})
	if string(result.Stdout.Data) != "outerr" || len(result.Stderr.Data) != 0 {
		t.Errorf("got %+v", result)
	}
}

func TestArgumentsArriveUnchanged(t *testing.T) {
	args := []string{"two words", "", `a"b`, `back\`, `$HOME %PATH% & ; *`, "ünï"}
	result := run(t, newTree(t), Command{Argv: actor("args", args...)})
	if got, want := string(result.Stdout.Data), fmt.Sprintf("%q", args); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestStdinIsEmptyUnlessGiven(t *testing.T) {
	for _, input := range [][]byte{nil, bytes.Repeat([]byte("\x00\xff\r\n\x1a"), 200_000)} {
		result := run(t, newTree(t), Command{Argv: actor("copy"), Stdin: input})
		if !bytes.Equal(result.Stdout.Data, input) || result.ExitCode != 0 {
			t.Errorf("gave %d bytes, got %d and status %d", len(input), len(result.Stdout.Data), result.ExitCode)
		}
	}
}

func TestUnreadStdinHoldsNothing(t *testing.T) {
	for _, argv := range [][]string{actor("say", "", "", "0"), actor("fork", "idle")} {
		if result := run(t, newTree(t), Command{Argv: argv, Stdin: make([]byte, 4<<20)}); result.ExitCode != 0 {
			t.Errorf("got %+v", result)
		}
	}
}

func TestOutputPastTheLimitIsCountedInFlatMemory(t *testing.T) {
	const mebibytes, limit = 100, 1000
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result := run(t, newTree(t), Command{Argv: actor("flood", fmt.Sprint(mebibytes)), MaxOutput: limit})
	runtime.ReadMemStats(&after)
	if len(result.Stdout.Data) != limit || result.Stdout.Cut != mebibytes<<20-limit || result.ExitCode != 7 {
		t.Errorf("kept %d, cut %d, status %d", len(result.Stdout.Data), result.Stdout.Cut, result.ExitCode)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func TestLargeOutputArrivesWhole(t *testing.T) {
	result := run(t, newTree(t), Command{Argv: actor("flood", "24")})
	if len(result.Stdout.Data) != 24<<20 || result.Stdout.Cut != 0 {
		t.Errorf("kept %d, cut %d", len(result.Stdout.Data), result.Stdout.Cut)
	}
}

func TestConcurrentCommandsGetTheirOwnResults(t *testing.T) {
	tree := newTree(t)
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			word := fmt.Sprint(i)
			result, err := tree.Run(t.Context(), Command{Argv: actor("say", word, "", word)})
			if err != nil || result.ExitCode != i || string(result.Stdout.Data) != word {
				t.Errorf("command %d: %+v, %v", i, result, err)
			}
		})
	}
	group.Wait()
}

func TestChildrenDoNotSeeTheMinionsVariables(t *testing.T) {
	hidden := []string{"NOTIFY_SOCKET", "WATCHDOG_USEC", "LISTEN_FDS", "BRINE_HANDOVER", markerVariable}
	for _, name := range append(hidden, "KEPT", "REPLACED") {
		t.Setenv(name, "minion")
	}
	result := run(t, newTree(t), Command{Argv: actor("env"), Env: []string{"REPLACED=first", "REPLACED=last", markerVariable + "=forged"}})
	env := strings.Split(string(result.Stdout.Data), "\n")
	for _, name := range append(hidden, "REPLACED") {
		if slices.Contains(env, name+"=minion") {
			t.Errorf("the child sees the minion's %s", name)
		}
	}
	if !slices.Contains(env, "KEPT=minion") || !slices.Contains(env, "REPLACED=last") ||
		slices.Contains(env, "REPLACED=first") || slices.Contains(env, markerVariable+"=forged") {
		t.Errorf("got %q", env)
	}

	clean := run(t, newTree(t), Command{Argv: actor("env"), CleanEnv: true, Env: []string{"GORACE=atexit_sleep_ms=0", "ONLY=this"}})
	if env := string(clean.Stdout.Data); strings.Contains(env, "KEPT=") || !strings.Contains(env, "ONLY=this") {
		t.Errorf("with CleanEnv, got %q", env)
	}
}

func TestWorkingDirectoryDefaultsToHomeOrRoot(t *testing.T) {
	home, other := t.TempDir(), t.TempDir()
	for _, test := range []struct{ home, dir, want string }{
		{home, other, other},
		{home, "", home},
		{filepath.Join(home, "missing"), "", rootDir()},
	} {
		t.Setenv("HOME", test.home)
		t.Setenv("USERPROFILE", test.home)
		got := string(run(t, newTree(t), Command{Argv: actor("pwd"), Dir: test.dir}).Stdout.Data)
		if want, _ := filepath.EvalSymlinks(test.want); got != want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestBadCommandsAreRefusedWithoutTheirSecrets(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	for want, command := range map[string]Command{
		"is empty":        {},
		"no such program": {Argv: []string{"brine-no-such-program", "secret"}},
		"cannot run":      {Argv: []string{missing}},
		"cannot work in":  {Argv: actor("pwd"), Dir: missing},
		"not a directory": {Argv: actor("pwd"), Dir: actor("pwd")[0]},
		"NUL byte":        {Argv: actor("args", "secret\x00")},
		"variable cannot": {Argv: actor("pwd"), Env: []string{"A=secret\x00"}},
		"NAME=value":      {Argv: actor("pwd"), Env: []string{"secret"}},
		"negative":        {Argv: actor("pwd"), MaxOutput: -1},
		"user":            {Argv: actor("pwd"), User: "brine-no-such-user"},
		"group":           {Argv: actor("pwd"), Group: "brine-no-such-group"},
	} {
		_, err := newTree(t).Run(t.Context(), command)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestLookPathNeverSearchesTheWorkingDirectory(t *testing.T) {
	self := actor("")[0]
	t.Chdir(filepath.Dir(self))
	t.Setenv("PATH", "."+string(os.PathListSeparator))
	if path, err := LookPath(filepath.Base(self)); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %q, %v", path, err)
	}
	t.Setenv("PATH", filepath.Dir(self))
	if path, err := LookPath(filepath.Base(self)); path != self {
		t.Errorf("got %q, %v", path, err)
	}
}

func TestUnusedRunnersAndTreesCostNextToNothing(t *testing.T) {
	if allocations := testing.AllocsPerRun(100, func() { NewRunner(Options{}).NewTree("job").Close() }); allocations > 2 {
		t.Errorf("%v allocations", allocations)
	}
}
