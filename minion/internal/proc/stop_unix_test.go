//go:build unix

package proc

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// sleeper is a shell command that prints its pid once it has taken its final form.
const sleeper = `sh -c 'echo pid $$; exec sleep 60'`

func need(t *testing.T, program string) {
	if _, err := LookPath(program); err != nil {
		t.Skip(err)
	}
}

func needRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("this needs root")
	}
}

func TestStopReachesChildrenThatHide(t *testing.T) {
	need(t, "setsid")
	for name, script := range map[string]string{
		"ignores TERM":                     `trap '' TERM; ` + sleeper + ` & wait`,
		"called setsid":                    `setsid ` + sleeper + ` & wait`,
		"double-forked":                    `(` + sleeper + ` &); sleep 60`,
		"cleared its environment":          `(env -i ` + sleeper + ` &); sleep 60`,
		"double-forked and setsid":         `(setsid ` + sleeper + ` &); sleep 60`,
		"setsid and cleared":               `env -i setsid ` + sleeper + ` & wait`,
		"outlives its parent in the grace": `(trap '' TERM; exec env -i setsid ` + sleeper + `) & wait`,
		"orphan in a hidden session":       `setsid sh -c '(env -i sh -c "echo pid \$\$; exec sleep 60" &); sleep 60' & wait`,
		"has a misleading name":            `ln -s /bin/sh "$1/) Z 1 1 1"; setsid "$1/) Z 1 1 1" -c 'echo pid $$; sleep 60; :' & wait`,
	} {
		t.Run(name, func(t *testing.T) {
			hiding := start(t, newTree(t), shell(script, t.TempDir()))
			pids := hiding.awaitPIDs(1)
			hiding.cancel()
			if result := hiding.wait(); result.Survivors {
				t.Errorf("got %+v", result)
			}
			expectAlive(t, false, pids...)
		})
	}
}

func TestStopCatchesChildrenForkedDuringTheSweep(t *testing.T) {
	for _, breed := range []string{"mortal", "deaf"} {
		// Each child is in a new session with no marker from birth, so only
		// its working directory gives it away once its parent is dead.
		command := Command{Argv: actor("breed", breed), Dir: t.TempDir()}
		forking := start(t, treeWithGrace(t, 20*time.Millisecond), command)
		forking.awaitPIDs(10)
		forking.cancel()
		expectAlive(t, false, pidsIn(string(forking.wait().Stdout.Data))...)
		expectAlive(t, false, processesIn(command.Dir)...)
	}
}

// processesIn finds processes by their working directory, where /proc shows it.
func processesIn(dir string) (pids []int) {
	table, err := processTable()
	must(err)
	for _, p := range table {
		if cwd, _ := os.Readlink("/proc/" + strconv.Itoa(p.pid) + "/cwd"); cwd == dir {
			pids = append(pids, p.pid)
		}
	}
	return pids
}

func TestStoppedProcessIsWokenToHandleTermOnce(t *testing.T) {
	tree := treeWithGrace(t, time.Hour)
	polite := start(t, tree, shell(`trap 'echo bye; n=1' TERM; echo pid $$; until [ "$n" ]; do sleep 0.01; done; sleep 0.1; exit 5`))
	polite.awaitPIDs(1)
	must(tree.Signal(syscall.SIGSTOP))
	go tree.Stop(syscall.SIGTERM)
	polite.cancel()
	if result := polite.wait(); result.ExitCode != 5 || strings.Count(string(result.Stdout.Data), "bye") != 1 {
		t.Errorf("status %d, output %q", result.ExitCode, result.Stdout.Data)
	}
}

func TestKillCutsTheGraceShort(t *testing.T) {
	tree := treeWithGrace(t, time.Hour)
	stubborn := start(t, tree, shell(`trap 'echo pid $$' TERM; echo pid $$; while :; do sleep 1; done`))
	stubborn.awaitPIDs(1)
	stubborn.cancel()
	stubborn.awaitPIDs(2)
	tree.Stop(syscall.SIGKILL)
	if result := stubborn.wait(); result.Signal != syscall.SIGKILL {
		t.Errorf("got %+v", result)
	}
}

func TestSignalThatIsHandledLeavesTheJobRunning(t *testing.T) {
	need(t, "setsid")
	tree := newTree(t)
	const listener = `trap 'echo pid $$' USR1; echo pid $$; while :; do sleep 1 & wait $!; done`
	listening := start(t, tree, shell(`setsid sh -c "$1" & `+listener, listener))
	listening.awaitPIDs(2)
	must(tree.Signal(syscall.SIGUSR1))
	expectAlive(t, true, listening.awaitPIDs(4)...)
	if err := tree.Signal(1000); err == nil {
		t.Error("signal 1000 was accepted")
	}
}

func TestUnkillableProcessDoesNotHoldTheJob(t *testing.T) {
	needRoot(t)
	t.Parallel()
	result := run(t, newTree(t), Command{Argv: actor("powerless")})
	if got, want := string(result.Stdout.Data), `"stuck\n" -1 true true`; got != want {
		t.Errorf("got %s, want %s\n%s", got, want, result.Stderr.Data)
	}
}

func TestReusedPIDsAndSharedSessionsAreNotMembers(t *testing.T) {
	// The pids are above any system's limit, so none is this process's own.
	const base = 1 << 23
	row := func(pid, parent, session int, startedAt int64) process {
		return process{pid: base + pid, parent: base + parent, session: base + session, startedAt: startedAt}
	}
	evidence := lineage{
		known:    map[int]int64{base + 30: 110, base + 31: 110},
		sessions: map[int]int64{base + 10: 200, base + 20: 200},
		markers:  map[string]bool{"ours": true},
		since:    100,
	}
	table := []process{
		row(11, 0, 10, 150), row(12, 0, 10, 900), // The older proves that the session is still ours.
		row(20, 0, 20, 900), row(21, 20, 20, 901), // A stranger got the pid of a finished command.
		row(30, 0, 3, 110), row(31, 0, 3, 900), // The second has the pid of a dead member.
		row(40, 0, 40, 5), row(41, 40, 40, 300), row(42, 41, 40, 301), // atd runs something with our marker.
		row(50, 0, 50, 300), // It is another job's.
	}
	markers := map[int]string{base + 41: "ours", base + 50: "theirs"}
	var got []int
	for _, p := range evidence.members(table, func(pid int) string { return markers[pid] }) {
		got = append(got, p.pid-base)
	}
	slices.Sort(got)
	if want := []int{11, 12, 30, 41, 42}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
