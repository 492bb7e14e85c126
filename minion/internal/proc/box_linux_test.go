//go:build box

package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func needBox(t *testing.T) {
	if os.Getenv("BRINE_IN_BOX") != "1" {
		t.Skip("this changes the host; run it with test/beds/run-package-tests")
	}
}

func needDelegation(t *testing.T) {
	if os.Getenv("EXPECT_DELEGATION") != "1" {
		t.Skip("TestEverythingWorksInADelegatedCgroup runs this")
	}
	if delegated() == nil {
		t.Fatal("the delegated cgroup was not found")
	}
}

func output(t *testing.T, argv ...string) string {
	t.Helper()
	out, err := outputOf(t, argv...)
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return out
}

// inUnit runs a program as the main process of a new service.
func inUnit(t *testing.T, properties []string, argv ...string) string {
	t.Helper()
	return output(t, slices.Concat([]string{"systemd-run", "--quiet", "--wait", "--pipe", "--collect"}, properties, argv)...)
}

func jobCgroups(folder string) []string {
	found, _ := filepath.Glob(filepath.Join(folder, cgroupPrefix+"*"))
	return found
}

func TestEverythingWorksInADelegatedCgroup(t *testing.T) {
	needBox(t)
	for _, user := range []string{"root", "nobody"} {
		out := inUnit(t, []string{"-pDelegate=yes", "-pUser=" + user, "-EEXPECT_DELEGATION=1"}, actor("")[0], "-test.v")
		if !strings.Contains(out, "--- PASS: TestCgroupCatches") {
			t.Errorf("as %s:\n%s", user, out)
		}
	}
}

func TestCgroupCatchesWhatEscapesAncestry(t *testing.T) {
	needDelegation(t)
	for _, script := range []string{
		`(env -i setsid ` + sleeper + ` &); sleep 60`,
		// It makes a cgroup of its own, as a container engine does.
		`own=/sys/fs/cgroup$(sed -n s/^0:://p /proc/self/cgroup); mkdir $own/inner
		 (env -i setsid sh -c 'echo 0 >$0/inner/cgroup.procs && echo pid $$; exec sleep 60' $own &); sleep 60`,
	} {
		tree := newTree(t)
		hiding := start(t, tree, shell(script))
		pids := hiding.awaitPIDs(1)
		group := string(tree.children[0].cgroup)
		tree.Stop(syscall.SIGTERM)
		hiding.wait()
		expectAlive(t, false, pids...)
		tree.Close()
		if _, err := os.Stat(group); group == "" || err == nil {
			t.Errorf("cgroup %q was not removed", group)
		}
	}
}

func TestStopFollowsAChildOutOfItsCgroup(t *testing.T) {
	needDelegation(t)
	needRoot(t)
	scoped := start(t, newTree(t), shell(`systemd-run --quiet --scope `+sleeper+` & wait`))
	pids := scoped.awaitPIDs(1)
	scoped.cancel()
	scoped.wait()
	expectAlive(t, false, pids...)
}

func TestCgroupOfADaemonGoesWhenTheDaemonEnds(t *testing.T) {
	needDelegation(t)
	tree, stage := newTree(t), newStage(t)
	run(t, tree, Command{Argv: actor("service", string(stage))})
	group := string(tree.children[0].cgroup)
	tree.Close()
	stage.expectWriting(t)
	if !slices.Contains(jobCgroups(delegated().folder), group) {
		t.Fatalf("there is no cgroup %q", group)
	}
	stage.end(t)
	eventually(t, "the cgroup is removed", func() bool { return !slices.Contains(jobCgroups(delegated().folder), group) })
}

func TestCgroupIsUsedOnlyWhenDelegatedToThisProcess(t *testing.T) {
	needBox(t)
	minion := actor("run", "grep ^0:: /proc/self/cgroup")
	for name, test := range map[string]struct {
		properties, argv []string
		want             bool
	}{
		"delegated":              {[]string{"-pDelegate=yes"}, minion, true},
		"not delegated":          {nil, minion, false},
		"delegated to another":   {[]string{"-pDelegate=yes"}, shell(`"$$@"; :`, minion...).Argv, false},
		"clone3 is not possible": {[]string{"-pDelegate=yes", "-pSystemCallFilter=~clone3", "-pSystemCallErrorNumber=ENOSYS"}, minion, false},
	} {
		if got := inUnit(t, test.properties, test.argv...); !strings.HasPrefix(got, "0::/") || strings.Contains(got, "/"+cgroupPrefix) != test.want {
			t.Errorf("%s: the command ran in %q", name, got)
		}
	}
}

func TestUnitStartsAgainWhileItsDaemonLivesOn(t *testing.T) {
	needBox(t)
	const unit, folder = "proc-test.service", "/sys/fs/cgroup/system.slice/proc-test.service"
	stage := newStage(t)
	file := filepath.Join("/run/systemd/system", unit)
	must(os.WriteFile(file, fmt.Appendf(nil, "[Service]\nType=exec\nDelegate=yes\nKillMode=process\nExecStart=%s\n",
		strings.Join(actor("unit", string(stage)), " ")), 0o644))
	defer os.Remove(file)
	output(t, "systemctl", "daemon-reload")
	defer output(t, "systemctl", "stop", unit)

	output(t, "systemctl", "start", unit)
	eventually(t, "both drains run", func() bool {
		return strings.Count(output(t, "systemctl", "status", "--lines=0", unit), " cat\n") == 2
	})
	for _, action := range []string{"restart", "stop", "start"} {
		output(t, "systemctl", action, unit)
		stage.expectWriting(t)
	}
	output(t, "systemctl", "is-active", unit)
	if groups := jobCgroups(folder); len(groups) != 1 {
		t.Fatalf("got cgroups %q", groups)
	}
	stage.end(t)
	eventually(t, "the new minion removes the old cgroup", func() bool { return len(jobCgroups(folder)) == 0 })
}
