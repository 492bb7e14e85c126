//go:build unix

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/api"
	"brine/test/rig"
)

func TestFormatsAndExitStatusAgreeInEveryMode(t *testing.T) {
	fleet, _ := startFleet(t)
	const command = `echo $HOST_ID; [ $HOST_ID != web2 ]`
	for flags, want := range map[string]string{
		"--static":                   "web1:\n    web1\nweb2:\n    web2\n",
		"--out=json":                 "{\n    \"web1\": \"web1\",\n    \"web2\": \"web2\"\n}\n",
		"--out=json --out-indent=-1": `{"web1": "web1", "web2": "web2"}` + "\n",
		"--out=jsonl -s": `{"id": "web1", "state": "succeeded", "retcode": 0, "return": "web1"}` + "\n" +
			`{"id": "web2", "state": "failed", "retcode": 1, "return": "web2"}` + "\n",
		"--output=yaml -s": "web1: web1\nweb2: web2\n",
		"--out=txt -b 1":   "web1: web1\nweb2: web2\n",
		"--out=quiet":      "",
	} {
		result := fleet.Ctl(append([]string{"web*", "cmd.run", command}, strings.Fields(flags)...)...)
		equal(t, "the output with "+flags, expect(t, result, 1, "failed: web2").Stdout, want)
	}
	contains(t, fleet.MustCtl("*", "grains.item", "role", "id", "--out=table"), "role", "db1")

	file := filepath.Join(t.TempDir(), "out")
	result := expect(t, fleet.Ctl("web*", "cmd.run", command, "--out=json", "--out-file", file, "--summary", "--show-jid"), 1,
		"jid: 2", "# of minions targeted: 2\n# of minions returned: 2\n# of minions that did not return: 0\n# of minions with errors: 1")
	equal(t, "stdout", result.Stdout, "")
	expect(t, fleet.Ctl("-C", "web1 and", "test.ping", "--out-file", file), 64)
	equal(t, "the file", rig.Decode[map[string]string](t, strings.Join(rig.Lines(file), ""))["web2"], "web2")
	fleet.MustCtl("web1", "test.ping", "--out=txt", "--out-file", file, "-l", "quiet")
	equal(t, "the file", strings.Join(rig.Lines(file), "|"), "web1: True")
}

func TestGroupFoldsIdenticalAnswers(t *testing.T) {
	fleet, _ := startFleet(t)
	equal(t, "the output", fleet.MustCtl("*", "grains.get", "role", "--group"), "2 minions (web1, web2):\n    web\ndb1:\n    db\n")
	groups := rig.Decode[[]struct{ Minions []string }](t, fleet.Ctl("*", "cmd.run", "[ $HOST_ID != db1 ]", "--group", "--out=json").Stdout)
	equal(t, "groups with the same output and other states", len(groups), 2)
}

func TestArgumentsReachTheFunctionAsTyped(t *testing.T) {
	fleet, _ := startPair(t)
	equal(t, "the arguments", fleet.MustCtl("web1", "test.arg", "--out=json", "--out-indent=-1", "--", "1.10", "007", "-7", "n=[1,b]"),
		`{"web1": {"args": ["1.10", "007", -7], "kwargs": {"n": [1, "b"]}}}`+"\n")
	equal(t, "the output", full(fleet, "web1", "cmd.run", "GREETING=hi printenv GREETING")["web1"].Text(), "hi")
	contains(t, fleet.MustCtl("web1", "grains.get", "nosuch", "default=None"), "None")
	contains(t, expect(t, fleet.Ctl("web1", "cmd.rnu", "ls"), 1).Stdout, "'cmd.rnu' is not available", "cmd.run")
	contains(t, expect(t, fleet.Ctl("web1", "cmd.run", "ls", "timout=5"), 1).Stdout, "timeout")
	contains(t, fleet.MustCtl("web1", "sys.list_functions", "test"), "test.ping", "test.true")
	contains(t, fleet.MustCtl("web1", "sys.doc", "cmd.run"), "success_retcodes")
}

func TestJobsAndEventsHaveTheirShapesAndHideSecrets(t *testing.T) {
	fleet := startMaster(t)
	events := listen(t, fleet)
	minion := enrol(fleet, "web1")[0]
	receipt := rig.Decode[api.Receipt](t, fleet.MustCtl("--async", "--out=json", "web1", "cmd.run", "echo ${#KEY}", "env={KEY: hunter2}"))
	jid := string(receipt.JID)
	equal(t, "the output", fleet.MustCtl("job", "wait", jid), "web1:\n    7\n")
	equal(t, "the job", fleet.MustCtl("job", "show", jid, "--out=json", "--out-indent=-1"),
		`{"jid": "`+jid+`", "fun": "cmd.run", "done": true, "targets": {"web1": {"state": "succeeded", "retcode": 0, "return": "7"}}}`+"\n")
	awaitOutput(t, events, "/ret/web1")
	var tags []string
	for line := range strings.Lines(events.Stdout()) {
		tags = append(tags, rig.Decode[api.Event](t, line).Tag)
	}
	contains(t, strings.Join(tags, " "), "salt/auth", "salt/key", "salt/minion/web1/start", "salt/job/"+jid+"/new salt/job/"+jid+"/ret/web1")

	for _, text := range []string{
		events.Stdout(), fleet.MustCtl("job", "list"), fleet.MustCtl("job", "show", jid), fleet.MustCtl("run", "jobs.list_jobs"),
	} {
		if contains(t, text, jid, "<hidden>"); strings.Contains(text+fleet.Master.Log()+minion.Log(), "hunter2") {
			t.Errorf("the secret is in a log or in:\n%s", text)
		}
	}
	expect(t, fleet.Ctl("job", "show", "20200101000000000000"), 2, "no job")
	expect(t, fleet.Ctl("job", "wait", "yesterday"), 64, "20 digits")
	status := rig.Decode[map[string]api.Minion](t, fleet.MustCtl("status", "--out=json"))["web1"]
	equal(t, "the status", status.Connected && status.SignIns == 1 && status.Version != "" && status.LastSeen != nil, true)
}
