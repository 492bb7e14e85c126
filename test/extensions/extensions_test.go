//go:build unix

package extensions_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func TestModulesWorkLikeBuiltIns(t *testing.T) {
	dir := t.TempDir()
	s := newSite(t, files{
		"_modules/greet.sh":    example(t, "_modules/greet.sh"),
		"_grains/container.sh": example(t, "_grains/container.sh"),
		"_modules/old.py":      "open('" + dir + "/python', 'w')\n",
		"_modules/odd": script(`{"contract": 1, "functions": {"input": {"uses": ["pillar"], "params": [{"name": "ports", "type": "list"}]},
			"crash": {}, "garbage": {}, "flood": {}, "refuse": {}, "daemon": {}, "hang": {}}}`, `
			'run input') cat;;
			'run crash') echo dying >&2; kill -9 $$;;
			'run garbage') echo '{"a"';;
			'run flood') head -c 70000 /dev/zero;;
			'run refuse') echo '"no"'; exit 3;;
			'run daemon') (while [ -d `+dir+` ]; do sleep 0.1; done) & echo true;;
			'run hang') echo '"answer"'; echo waiting >&2; sleep 60;;`),
		"use.sls": "a: {test.nop: [{name: {{ salt['greet.hello']('jinja') | json }} }]}\nb: {module.run: [{greet.hello: [{who: state}]}]}",
	})
	s.says(0, words("saltutil.sync_all"), `"modules":["modules.greet","modules.odd"],"states":[],"grains":["grains.container"]`, `"_modules/old.py":"it is a Python module`)
	s.gives(`[]`, "saltutil.sync_modules")
	s.MustCtl("-G", "has_podman:*", "test.ping")

	s.gives(`"Hello, $(a) 'b'!\nHello, $(a) 'b'!"`, "greet.hello", "$(a) 'b'", "times=2")
	s.gives(`{"args":{"ports":[80,443]},"pillar":{},"contract":1,"id":"m"}`, "odd.input", "[80, 443]")
	s.gives(`["greet.hello"]`, "sys.list_functions", "greet")
	s.says(0, words("sys.doc greet.hello"), "Whom to greet.")
	s.says(0, words("state.apply use"), "Hello, jinja!", "Hello, state!")
	s.gives(`true`, "odd.daemon")
	for call, want := range map[string]string{
		"greet.hello": "who", "greet.hello a times=x": "times", "old.f": "needs a port", "odd.crash": "signal 9, and said: dying",
		"odd.garbage": "not one JSON value", "odd.flood": "over the limit", "odd.refuse": `{"m":"no"}`,
	} {
		s.says(1, words(call), want)
	}
	if exists(dir + "/python") {
		t.Error("Salt's module was run")
	}

	jid := s.Async("m", "odd.hang")
	s.AwaitState(jid, "m", jobs.Running)
	watcher := s.BeginCtl("job", "wait", jid, "--follow")
	rig.Until(t, "stderr is shown live", func() bool { return strings.Contains(watcher.Stdout()+watcher.Stderr(), "waiting") })
	s.Ctl("job", "cancel", jid)
	s.AwaitState(jid, "m", jobs.Cancelled)
	if shown := watcher.Wait(); strings.Contains(shown.Stdout+shown.Stderr, "answer\"") {
		t.Errorf("stdout was shown live: %+v", shown)
	}
}

func TestSyncKeepsWhatWorks(t *testing.T) {
	described := filepath.Join(t.TempDir(), "described")
	version := func(number int) string {
		return fmt.Sprintf(`#!/bin/sh
			[ $1 = run ] && exec echo %d
			echo once >>%s; echo '{"contract": 1, "functions": {"version": {}}}'`, number, described)
	}
	rack := filepath.Join(t.TempDir(), "rack")
	rig.WriteFile(t, rack, `{"rack": 1}`)
	s := newSite(t, files{"_modules/app.sh": version(1), "../dev/_modules/app.sh": version(9), "_grains/rack": script(`{"contract": 1}`, "*) cat "+rack+";;")})
	s.MustCtl("m", "saltutil.sync_all")

	s.minion.Stop()
	rig.WriteFile(t, rack, `{"rack": 2}`)
	s.Enrol(s.minion)
	s.gives(`1`, "app.version")
	rig.Until(t, "the master has the new grain", func() bool { return s.Ctl("-G", "rack:2", "test.ping").Status == 0 })
	s.gives(`[]`, "saltutil.sync_modules")
	if runs := len(rig.Lines(described)); runs != 1 {
		t.Errorf("it described itself %d times", runs)
	}
	rig.WriteFile(t, rack, `{"os": "mine"}`)
	s.says(1, words("saltutil.refresh_grains"), "the grain os is built in")
	s.gives(`2`, "grains.get", "rack")

	installed, _ := filepath.Glob(s.minion.State("extensions/*/app.sh"))
	rig.WriteFile(t, installed[0], version(666))
	s.gives(`["modules.app"]`, "saltutil.sync_modules")
	s.write(files{
		"_modules/app.sh": "#!/bin/sh\necho typo >&2; exit 2",
		"_modules/cmd.sh": script(`{"contract": 1, "functions": {"run": {}}}`, ""),
		"_modules/new.sh": version(5),
	})
	s.says(1, words("saltutil.sync_modules"), "app.sh stays as it last worked: it exited with status 2, and said: typo", "cmd.run is built in", "Installed: modules.new")
	s.says(1, words("saltutil.sync_modules saltenv=typo"), "typo")
	s.gives(`1`, "app.version")
	s.gives(`5`, "new.version")

	s.gives(`{"modules":["modules.app"],"states":[],"grains":[]}`, "saltutil.sync_all", "saltenv=dev")
	s.gives(`9`, "app.version")
	s.says(1, words("new.version"), "is not available")
	s.gives(`""`, "grains.get", "rack")
}

func stateTree(dir string) files {
	return files{
		"_states/mark.sh": script(`{"contract": 1, "environment": true, "functions": {"made": {"react": true}}}`, `
			'react made') echo '{"result": true, "changes": {"reacted": true}}';;
			*) [ -e "$BRINE_ARG_NAME" ] && exec echo '{"result": true}'
			   [ $1 = run ] && touch "$BRINE_ARG_NAME"
			   echo '{"result": true, "changes": {"made": true}}';;`),
		"_modules/where.sh": script(`{"contract": 1, "functions": {"dir": {"output": "text"}}}`, "*) echo "+dir+";;"),
		"_grains/role.sh":   script(`{"contract": 1}`, `*) echo '{"role": "web"}';;`),
		"_states/old.py":    "def present(name): pass\n",
		"_states/broken.sh": "#!/bin/sh\nexit 1",
		"top.sls":           "base: {'G@role:web': [web]}",
		"web.sls": "first: {mark.made: [{name: {{ salt['where.dir']() }}/mark}]}\n" +
			"second: {mark.made: [{name: " + dir + "}, {watch: [{mark: first}]}]}",
	}
}

func TestHighstateSyncsFirst(t *testing.T) {
	dir := t.TempDir()
	s := newSite(t, stateTree(dir))
	s.says(0, words("state.apply test=True"), `"result":null`, `"made":true`, "would react")
	s.gives(`{}`, "saltutil.list_extmods")
	s.gives(`""`, "grains.get", "role")
	if exists(dir + "/mark") {
		t.Fatal("a test made a change")
	}
	s.says(0, words("state.apply"), `"made":true`, `"reacted":true`, `"warnings":["_states/broken.sh is not installed`)
	s.MustCtl("-G", "role:web", "test.ping")
	if again := s.MustCtl("--out=json", "m", "state.apply"); !exists(dir+"/mark") || strings.Contains(again, `"made":`) || strings.Contains(again, "reacted") {
		t.Errorf("the second run: %s", again)
	}
}

// local returns `minion call --local` on a tree.
func local(t *testing.T, tree files) func(args ...string) rig.Result {
	t.Parallel()
	fleet, root := rig.New(t, bin), t.TempDir()
	for name, content := range tree {
		rig.WriteFile(t, filepath.Join(root, name), content)
	}
	command := []string{fleet.Program("minion"), "call", "-c", fleet.NewMinion("solo").Dir, "--local", "--file-root", root, "--out=json"}
	return func(args ...string) rig.Result { return rig.Run(t, append(command, args...)...) }
}

func TestLocalHighstateSyncsFirst(t *testing.T) {
	dir := t.TempDir()
	call := local(t, stateTree(dir))
	if result := call("state.apply"); result.Status != 0 || !exists(dir+"/mark") {
		t.Errorf("%+v", result)
	}
	if got := compact(call("grains.get", "role").Stdout); got != `{"local":"web"}` {
		t.Errorf("the next call has the grain %s", got)
	}
}

func TestPythonExample(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs python3")
	}
	file := filepath.Join(t.TempDir(), "settings.json")
	call := local(t, files{"_states/jsonkey.py": example(t, "_states/jsonkey.py"), "app.sls": file + ": {jsonkey.present: [{key: workers}, {value: 4}]}"})
	for _, step := range []struct{ args, want, content string }{
		{"test=True", "would be set", ""}, {"test=False", "workers is set", `{"workers":4}`}, {"test=False", "set already", `{"workers":4}`},
	} {
		result := call("state.apply", "app", "sync_mods=all", step.args)
		if content, _ := os.ReadFile(file); result.Status != 0 || !strings.Contains(result.Stdout, step.want) || compact(string(content)) != step.content {
			t.Errorf("%+v: got %+v and %q", step, result, content)
		}
	}
}
