//go:build upgrade

package upgrade

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

const pillarSecret = "tiger-lily-8842"

// largeCommand prints largeOutput, which is too long for one message or one line of a stream.
const largeCommand = "seq 400000"

func largeOutput() string {
	var lines strings.Builder
	for i := 1; i <= 400_000; i++ {
		fmt.Fprintln(&lines, i)
	}
	return strings.TrimSpace(lines.String())
}

// newTree writes states and pillar, and returns the master's lines that serve them.
func newTree(t *testing.T) []string {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"pillar/top.sls": "base: {'*': [site]}",
		"pillar/site.sls": "motto: steady\ndb_password: " + pillarSecret +
			"\ntier: {{ grains.get('role', 'none') }}-tier",
		"salt/motd.sls":   "{{ pillar.path }}:\n  file.managed: [source: 'salt://motd.jinja', template: jinja]",
		"salt/motd.jinja": "{{ grains.id }} {{ pillar.motto }} {{ pillar.db_password }}",
		"salt/_modules/greet.sh": `#!/bin/sh
case "$1" in
describe) echo '{"contract": 1, "functions": {"hello": {"output": "text"}}}' ;;
run) echo hello ;;
esac`,
		"salt/_grains/rack.sh": `#!/bin/sh
case "$1" in
describe) echo '{"contract": 1}' ;;
grains) echo '{"rack": "r7"}' ;;
esac`,
	} {
		rig.WriteFile(t, filepath.Join(dir, name), content+"\n")
	}
	return []string{"file_roots: {base: ['" + dir + "/salt']}", "pillar_roots: {base: ['" + dir + "/pillar']}"}
}

// doEverydayWork uses, on one minion, each kind of message that passes between ctl, masters and minions.
func doEverydayWork(t *testing.T, fleet *rig.Fleet, id string) {
	t.Helper()
	runJobs(t, fleet, id)
	applyAState(t, fleet, id)
	followAndCancel(t, fleet, id)
	useTheMine(t, fleet, id)
	sendAnEvent(t, fleet, id)
}

func runJobs(t *testing.T, fleet *rig.Fleet, id string) {
	equal(t, "the ping", answer(fleet, id, "test.ping"), "true")
	equal(t, "the output", answer(fleet, id, "cmd.run", "echo $WORD", "env={WORD: given}"), "given")
	failure := fleet.Ctl(id, "cmd.run", "exit 3", "--full", "--out=json")
	contains(t, expect(t, failure, 1), `"failed"`, `"retcode": 3`)
	equal(t, "the bytes", fleet.MustCtl(id, "cmd.run", `printf '\377\376'`, "--out=bytes"), "\xff\xfe")
	equal(t, "the large result", answer(fleet, id, "cmd.run", largeCommand), largeOutput())
}

func applyAState(t *testing.T, fleet *rig.Fleet, id string) {
	path := filepath.Join(t.TempDir(), "motd")
	contains(t, fleet.MustCtl(id, "state.apply", "motd", "pillar={path: "+path+"}"), "changed=1")
	equal(t, "the managed file", readFile(t, path), id+" steady "+pillarSecret+"\n")
	equal(t, "the pillar's value", answer(fleet, id, "pillar.get", "db_password"), pillarSecret)
	contains(t, answer(fleet, id, "saltutil.sync_all"), "modules")
	equal(t, "the extension's answer", answer(fleet, id, "greet.hello"), "hello")
}

func followAndCancel(t *testing.T, fleet *rig.Fleet, id string) {
	held := newGate(t)
	jid := fleet.Async(id, "cmd.run", held.command())
	follower := fleet.BeginCtl("job", "wait", "--follow", jid)
	rig.Until(t, "ctl shows live output", func() bool { return strings.Contains(follower.Stdout(), id+": begun") })
	fleet.MustCtl("job", "cancel", jid)
	expect(t, follower.Wait(), 1)
	contains(t, fleet.AwaitState(jid, id, jobs.Cancelled).Text(), "begun")
	held.expectRuns(id)
}

func useTheMine(t *testing.T, fleet *rig.Fleet, id string) {
	word := "word-" + rand.Text()
	answer(fleet, id, "mine.send", "word", "mine_function=test.echo", word)
	equal(t, "the mine", answer(fleet, id, "mine.get", id, "word"), fmt.Sprintf("{%q:%q}", id, word))
}

func sendAnEvent(t *testing.T, fleet *rig.Fleet, id string) {
	tag := "note/" + rand.Text()
	answer(fleet, id, "event.send", tag, "build=forty-two")
	contains(t, awaitEvents(fleet, tag, 1), tag, `"`+id+`"`, "forty-two")
}

func awaitEvents(fleet *rig.Fleet, match string, count int) string {
	fleet.T.Helper()
	return fleet.MustCtl("events", "--match", match, "--since", "1h", "--count", fmt.Sprint(count), "--out=jsonl")
}

// copyBothWays is apart from the rest, since it does not pass a syndic.
func copyBothWays(t *testing.T, fleet *rig.Fleet, id string) {
	dir, content := t.TempDir(), largeOutput()
	rig.WriteFile(t, dir+"/source", content)
	fleet.MustCtl("cp", id, dir+"/source", dir+"/there")
	equal(t, "the copy on the minion", readFile(t, dir+"/there"), content)
	fleet.MustCtl("cp", "--from", id, dir+"/there", dir+"/back")
	equal(t, "the copy from the minion", readFile(t, filepath.Join(dir, "back", id, "there")), content)
}
