package proc

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	// patience bounds every wait for something that should happen at once.
	patience = 30 * time.Second
	// shortGrace keeps the tests of processes that ignore SIGTERM quick.
	shortGrace = 150 * time.Millisecond
)

func TestMain(m *testing.M) {
	if code, handled := RunHelper(os.Args[1:]); handled {
		os.Exit(code)
	}
	if len(os.Args) > 2 && os.Args[1] == "act" {
		act(os.Args[2], os.Args[3:])
		os.Exit(0)
	}
	// The race detector would otherwise make each actor wait a second at exit.
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	os.Exit(m.Run())
}

// actor is the argument vector that makes this program play a role.
func actor(role string, args ...string) []string {
	self, err := os.Executable()
	must(err)
	return append([]string{self, "act", role}, args...)
}

// newTree returns a tree whose processes do not outlive the test.
func newTree(t testing.TB) *Tree {
	return treeWithGrace(t, shortGrace)
}

func treeWithGrace(t testing.TB, grace time.Duration) *Tree {
	tree := NewRunner(Options{KillGrace: grace}).NewTree(t.Name())
	t.Cleanup(func() {
		tree.Stop(syscall.SIGKILL)
		tree.Close()
	})
	return tree
}

func run(t testing.TB, tree *Tree, command Command) Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	result, err := tree.Run(ctx, command)
	if err != nil || ctx.Err() != nil {
		t.Fatalf("Run(%q): %v, %v", command.Argv, err, ctx.Err())
	}
	return result
}

// job is a command that runs while the test goes on.
type job struct {
	t      *testing.T
	cancel context.CancelFunc
	done   chan struct{}
	result Result

	mu   sync.Mutex
	live strings.Builder
}

func start(t *testing.T, tree *Tree, command Command) *job {
	ctx, cancel := context.WithCancel(t.Context())
	j := &job{t: t, cancel: cancel, done: make(chan struct{})}
	command.Live = j
	go func() {
		defer close(j.done)
		var err error
		if j.result, err = tree.Run(ctx, command); err != nil {
			t.Errorf("Run(%q): %v", command.Argv, err)
		}
	}()
	t.Cleanup(func() { j.wait() })
	return j
}

func (j *job) Write(data []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.live.Write(data)
}

func (j *job) output() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.live.String()
}

// awaitPIDs waits until the job has printed that many lines "pid N".
func (j *job) awaitPIDs(count int) (pids []int) {
	j.t.Helper()
	eventually(j.t, "the job prints its pids", func() bool {
		pids = pidsIn(j.output())
		return len(pids) >= count
	})
	return pids
}

func (j *job) wait() Result {
	j.t.Helper()
	eventually(j.t, "Run returns", func() bool { return isClosed(j.done) })
	return j.result
}

func pidsIn(output string) (pids []int) {
	for line := range strings.Lines(output) {
		if word, found := strings.CutPrefix(line, "pid "); found && strings.HasSuffix(line, "\n") {
			pid, _ := strconv.Atoi(strings.TrimSpace(word))
			pids = append(pids, pid)
		}
	}
	return pids
}

func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func expectAlive(t *testing.T, want bool, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		if isAlive(pid) != want {
			t.Errorf("process %d: alive is %v, want %v", pid, !want, want)
		}
	}
}

// stage is a folder where a daemon shows its progress. The daemon ends when
// the folder goes.
type stage string

func newStage(t *testing.T) stage {
	s := stage(filepath.Join(t.TempDir(), "stage"))
	must(os.Mkdir(string(s), 0o777))
	t.Cleanup(func() { s.end(t) })
	return s
}

func (s stage) end(t *testing.T) {
	eventually(t, "the stage is removed", func() bool { return os.RemoveAll(string(s)) == nil })
}

func (s stage) progress() int64 {
	if info, err := os.Stat(filepath.Join(string(s), "progress")); err == nil {
		return info.Size()
	}
	return 0
}

// expectWriting waits for the daemon to write far more than a pipe holds.
func (s stage) expectWriting(t *testing.T) {
	t.Helper()
	from := s.progress()
	eventually(t, "the daemon writes on", func() bool { return s.progress() > from+20 })
}
