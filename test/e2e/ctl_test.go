//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"brine/internal/api"
	"brine/jobs"
	"brine/test/rig"
)

func TestRepeatedSubmissionIsOneJob(t *testing.T) {
	fleet, _ := startPair(t)
	client, once := fleet.Client(), newGate(t)
	defer client.Close()
	once.open()
	submission := api.Submission{Selection: api.Selection{Target: "web1"}, Function: "cmd.run", Words: []string{once.command()}, IdempotencyKey: "k"}
	submit := func() (api.Receipt, error) {
		return api.Post[api.Receipt](context.Background(), client, "/v1/jobs", submission)
	}
	first, firstErr := submit()
	fleet.MustCtl("job", "wait", string(first.JID))
	fleet.Master.Kill()
	fleet.Master.Start()
	client.Close()
	second, secondErr := submit()
	equal(t, "the error", errors.Join(firstErr, secondErr), nil)
	equal(t, "the second job", second.JID, first.JID)
	equal(t, "runs", once.runs(), 1)

	submission.Words = []string{"true"}
	_, err := submit()
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != api.CodeConflict {
		t.Errorf("another job under the same key gave %v", err)
	}
}

func TestAPIRefusesWhatWouldWidenAJob(t *testing.T) {
	fleet, _ := startPair(t)
	client := fleet.Client()
	defer client.Close()
	for _, body := range []string{
		`{"tgt": "*", "subset": 0, "fun": "test.ping"}`,
		`{"tgt": "nobody", "TGT": "*", "fun": "test.ping"}`,
		`{"tgt": "*", "fun": "test.ping", "only_if": "never"}`,
	} {
		_, err := api.Post[api.Receipt](context.Background(), client, "/v1/jobs", json.RawMessage(body))
		if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != api.CodeInvalid {
			t.Errorf("%s gave %v", body, err)
		}
	}
}

func TestUnreachableMasterAndOtherUsersHaveTheirStatuses(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin)
	expect(t, fleet.Ctl("*", "test.ping"), 69, "master.sock", "Start the master")
	if os.Geteuid() != 0 {
		return
	}
	fleet.Master.Start()
	asNobody := func(want string) {
		t.Helper()
		ctl := exec.Command(fleet.Program("ctl"), "-c", fleet.Master.Dir, "status")
		ctl.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		printed, _ := ctl.CombinedOutput()
		contains(t, string(printed), want)
		equal(t, "the exit status", ctl.ProcessState.ExitCode(), 77)
	}
	open := func(paths ...string) {
		for _, path := range paths {
			equal(t, "the error", os.Chmod(path, 0o777), nil)
		}
	}
	open(bin, filepath.Dir(fleet.Dir), fleet.Dir)
	asNobody("may not use the master's socket")
	// With the modes loosened, the master itself still checks who is calling.
	open(fleet.Master.State(""), fleet.Master.State("master.sock"))
	asNobody("may not use the master: ")
}

func TestRunnersReportJobsAndMinions(t *testing.T) {
	fleet, minions := startFleet(t)
	run := func(args ...string) string {
		return fleet.MustCtl(append([]string{"run", "--out=json", "--out-indent=-1"}, args...)...)
	}
	echo := fleet.Async("web1", "test.echo", "hello")
	fleet.AwaitState(echo, "web1", jobs.Succeeded)
	sleep := fleet.Async("db1", "test.sleep", "600")
	fleet.AwaitState(sleep, "db1", jobs.Running)

	equal(t, "lookup_jid", run("jobs.lookup_jid", echo), `{"web1": "hello"}`+"\n")
	contains(t, run("jobs.list_job", echo), `"Minions": ["web1"], "Result": {"web1": {"return": "hello", "retcode": 0, "success": true}}`)
	listing := regexp.MustCompile(`^\{"` + echo + `": \{"Function": "test.echo", "Arguments": \["hello"\], "Target": "web1", "Target-type": "glob", "User": "[^"]+", "StartTime": "\d{4}, \w{3} \d\d [\d:.]+"\}\}\n$`)
	if got := run("jobs.list_jobs", "search_function=*.echo"); !listing.MatchString(got) {
		t.Errorf("list_jobs gave %s", got)
	}
	active := rig.Decode[map[string]struct{ Running []map[string]string }](t, run("jobs.active"))
	equal(t, "active jobs", len(active) == 1 && active[sleep].Running[0]["db1"] == "running", true)

	minions["web2"].Signal(syscall.SIGSTOP)
	equal(t, "manage.status", run("manage.status", "timeout=3"), `{"up": ["db1", "web1"], "down": ["web2"]}`+"\n")
	minions["web2"].Kill()
	fleet.AwaitConnected("web2", false)
	equal(t, "manage.down", fleet.MustCtl("run", "manage.down"), "- web2\n")
	equal(t, "manage.up", run("manage.up", "tgt=role:web", "tgt_type=grain"), `["web1"]`+"\n")
	contains(t, run("manage.versions"), `"Up to date": {"db1": `, `"Minion offline": {"web2": false}`, `"Master": `)
	equal(t, "manage.up", run("manage.up", "tgt=[web1, db1]", "tgt_type=list"), `["db1", "web1"]`+"\n")
	expect(t, fleet.Ctl("run", "manage.down", "removekeys=True"), 64, "removekeys")
	expect(t, fleet.Ctl("run", "manage.stauts"), 64, "manage.status")
	expect(t, fleet.Ctl("run", "jobs.lookup_jid", "20200101000000000000"), 2)
}

func TestProgramsActAsSaltsCommandsUnderTheirNames(t *testing.T) {
	fleet, minion := startPair(t)
	as := func(name, program string, daemon *rig.Daemon, args ...string) string {
		link := filepath.Join(t.TempDir(), name)
		equal(t, "the error", os.Symlink(fleet.Program(program), link), nil)
		contains(t, expect(t, rig.Run(t, link, "--version"), 0).Stdout, name)
		return expect(t, rig.Run(t, append([]string{link, "-c", daemon.Dir}, args...)...), 0).Stdout
	}
	equal(t, "salt", as("salt", "ctl", fleet.Master, "web1", "test.ping"), "web1:\n    True\n")
	equal(t, "salt-key", as("salt-key", "ctl", fleet.Master, "-l", "acc"), "Accepted Keys:\nweb1\n")
	equal(t, "salt-run", as("salt-run", "ctl", fleet.Master, "manage.up"), "- web1\n")
	equal(t, "salt-call", as("salt-call", "minion", minion, "test.ping"), "local:\n    True\n")
}

func TestDocAndCompletionKnowFunctionsAndMinions(t *testing.T) {
	fleet, _ := startFleet(t)
	contains(t, fleet.MustCtl("doc", "cmd.run"), "success_retcodes")
	contains(t, fleet.MustCtl("doc", "manage"), "manage.up")
	expect(t, fleet.Ctl("doc", "cmd.rnu"), 2, "cmd.run")
	complete := func(words ...string) string {
		return expect(t, rig.Run(t, append([]string{fleet.Program("ctl"), "__complete", "-c", fleet.Master.Dir}, words...)...), 0).Stdout
	}
	contains(t, complete("we"), "web1\nweb2\n")
	contains(t, complete("-L", "db1,we"), "db1,web1\n")
	contains(t, complete("web1", "cmd.run_"), "cmd.run_all\t")
	contains(t, complete("web1", "cmd.run", "ls", "time"), "timeout=\n")
	contains(t, complete("key", "delete", "d"), "db1\n")
	contains(t, expect(t, rig.Run(t, fleet.Program("ctl"), "completion", "bash"), 0).Stdout, "__complete")
}
