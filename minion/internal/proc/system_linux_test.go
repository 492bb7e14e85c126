package proc

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"slices"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestNoZombiesAsPIDOne(t *testing.T) {
	unshare := []string{"unshare", "--pid", "--fork", "--mount-proc"}
	if _, err := outputOf(t, append(unshare, "true")...); err != nil {
		t.Skip(err)
	}
	result := run(t, newTree(t), Command{Argv: slices.Concat(unshare, actor("busy"))})
	if got := string(result.Stdout.Data); got != "pid 1\n" {
		t.Errorf("got %q\n%s", got, result.Stderr.Data)
	}
}

func TestChildrenInheritNoOtherDescriptor(t *testing.T) {
	minion := actor("run", `ls /proc/$$/fd; :`)
	got := run(t, newTree(t), shell(`exec 7</dev/null 9</dev/null; exec "$@"`, minion...)).Stdout.Data
	if string(got) != "0\n1\n2\n" {
		t.Errorf("the child has descriptors %q", got)
	}
}

func TestChildrenGetDefaultSignalHandling(t *testing.T) {
	argv := actor("run", `exec grep -E 'Sig(Blk|Ign)' /proc/self/status`)
	minion := exec.Command("env", append([]string{"--ignore-signal=HUP,INT,QUIT,PIPE,TERM,CHLD,TSTP,TTOU", "--block-signal=USR1,ALRM"}, argv...)...)
	if exec.Command("env", "--ignore-signal", "true").Run() != nil {
		t.Skip("this env cannot set signal handling")
	}
	got, err := minion.Output()
	// Signals 32 and 33 are the C library's own, and its posix_spawn, which make uses, leaves them ignored.
	const reserved = 3 << 31
	var blocked, ignored uint64
	if n, _ := fmt.Sscanf(string(got), "SigBlk: %x\nSigIgn: %x", &blocked, &ignored); n != 2 || blocked != 0 || ignored&^reserved != 0 {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDrainIsCatAndEndsWithTheDaemon(t *testing.T) {
	daemon := pidsIn(string(run(t, newTree(t), shell(`sleep 60 & echo pid $!`)).Stdout.Data))[0]
	output, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/1", daemon))
	must(err)
	table, err := processTable()
	must(err)
	at := slices.IndexFunc(table, func(p process) bool {
		input, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/0", p.pid))
		return input == output
	})
	if at < 0 {
		t.Fatal("nothing reads the daemon's output")
	}
	drain := table[at]
	eventually(t, "the drain shows as cat", func() bool {
		name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", drain.pid))
		return string(name) == "cat\x00"
	})
	killPID(daemon)
	eventually(t, "the drain is reaped", func() bool {
		_, err := readProcess(drain.pid)
		return err != nil
	})
}

func TestWaitingChildrenCostNoThreads(t *testing.T) {
	count := 50 + 2*runtime.GOMAXPROCS(0)
	threads := pprof.Lookup("threadcreate")
	before := threads.Count()
	tree := newTree(t)
	for range count {
		start(t, tree, shell("exec "+sleeper)).awaitPIDs(1)
	}
	if grown := threads.Count() - before; grown > count/2 {
		t.Errorf("%d children took %d threads", count, grown)
	}
	tree.Stop(syscall.SIGTERM)
}

func TestCommandsLeakNoDescriptorsOrGoroutines(t *testing.T) {
	descriptors := func() int {
		entries, _ := os.ReadDir(descriptorFolder)
		return len(entries)
	}
	tree := newTree(t)
	run(t, tree, shell(":"))
	before := descriptors()
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for _, command := range []Command{shell(":"), shell("sleep 60 &"), shell("sleep 60"), {Argv: []string{"true"}, CommandLine: "refused"}} {
		command.Stdin, command.Timeout = make([]byte, 1<<20), 100*time.Millisecond
		_, _ = tree.Run(t.Context(), command)
	}
	if after := descriptors(); after > before {
		t.Errorf("descriptors went from %d to %d", before, after)
	}
}

// outputOf returns a program's stdout, and an error unless it succeeds.
func outputOf(t *testing.T, argv ...string) (string, error) {
	result, err := newTree(t).Run(t.Context(), Command{Argv: argv})
	return string(result.Stdout.Data), cmp.Or(err, result.Err(argv[0]))
}
