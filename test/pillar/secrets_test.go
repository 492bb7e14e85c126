//go:build unix

package pillar_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

// marker is in every secret of these tests.
const marker = "s3cr3t"

func secretPillar() files {
	return files{
		"base/top.sls": "base: {'*': [p]}",
		"base/p.sls": "db: {host: db1, password: one-s3cr3t}\nlicense: two-s3cr3t\ntoken: 1\n" +
			"private_key: |\n  first s3cr3t line\n  second s3cr3t line\n",
	}
}

func (s *site) shows(what, text string, parts ...string) {
	s.t.Helper()
	if at := strings.Index(text, marker); at >= 0 {
		s.t.Errorf("%s has a secret: %q", what, text[max(at-200, 0):min(at+50, len(text))])
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Errorf("%s lacks %q:\n%.3000s", what, part, text)
		}
	}
}

func (s *site) read(path string) string {
	s.t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		s.t.Fatal(err)
	}
	return string(data)
}

func TestSecretsAreMaskedOnTheMinion(t *testing.T) {
	dir := t.TempDir()
	conf, gate := filepath.Join(dir, "app.conf"), filepath.Join(dir, "gate")
	rig.WriteFile(t, conf, "host=db1\npassword=earlier-s3cr3t\n")
	tree := secretPillar()
	tree["states/app.sls"] = `{% do salt['log.warning']('logged ' ~ pillar.db.password) %}
` + conf + `:
  file.managed:
    - contents: {{ ('host=db1\npassword=' ~ pillar.db.password ~ '\n' ~ pillar.private_key) | json }}
    - fire_event: {{ pillar.license }}
echo {{ pillar.db.password }}: cmd.run
echo {{ pillar.license }}:
  cmd.run: [require: [cmd: echo {{ pillar.db.password }}]]
echo {{ pillar.given_token }}: cmd.run
`
	s := newSite(t, tree, "secret_keys: [license]", "file_roots: {base: [states]}")
	minion := s.minion("a")
	events := s.BeginCtl("events", "--since", "1h", "--out=jsonl")

	run := s.MustCtl("a", "state.apply", "app", "pillar={given_token: three-s3cr3t}", "--out=json")
	s.shows("the run", run, ` host=db1\n-<hidden>\n+password=<hidden>\n+<hidden>\n+<hidden>\n`, `"retcode": 0`,
		"cmd_|-echo <hidden>_|-echo <hidden>_|-run", "cmd_|-echo <hidden>_|-echo <hidden> (3)_|-run")
	if want := "host=db1\npassword=one-s3cr3t\nfirst s3cr3t line\nsecond s3cr3t line\n"; s.read(conf) != want {
		t.Errorf("the file has %q", s.read(conf))
	}
	s.gives(`"one-s3cr3t"`, "a", "pillar.get", "db:password")
	s.gives(`"1 db1"`, "a", "cmd.run", "echo 1 db1")
	s.gives(`{"args":[],"kwargs":{"api_key":"<hidden>"}}`, "a", "test.arg", "api_key=four-s3cr3t")
	s.MustCtl("a", "mine.send", "shared", "mine_function=pillar.get", "key=license")
	s.gives(`{"a":"<hidden>"}`, "a", "mine.get", "a", "shared")
	if got := s.MustCtl("run", "mine.get", "a", "shared"); !strings.Contains(got, "two-s3cr3t") {
		t.Errorf("the mine has %s", got)
	}
	s.MustCtl("a", "event.send", "last", "with_pillar=True")
	rig.Until(t, "the last event comes", func() bool { return strings.Contains(events.Stdout(), `"tag": "last"`) })
	s.shows("the events", events.Stdout(), "/a/<hidden>", `"host": "db1"`, `"token": "<hidden>"`)

	// A new process has no pillar, and the job prints the secret in two pieces.
	minion.Stop()
	minion.Start()
	s.AwaitConnected("a", true)
	script := "head -c 24 " + conf + "; while [ -d " + dir + " -a ! -e " + gate + " ]; do sleep 0.02; done; " +
		"tail -c +25 " + conf + "; while [ -e " + gate + " ]; do sleep 0.02; done"
	live := s.BeginCtl("a", "cmd.run", script, "--follow")
	output := func() string { return live.Stdout() + live.Stderr() }
	rig.Until(t, "the first line comes", func() bool { return strings.Contains(output(), "host=db1") })
	rig.WriteFile(t, gate, "")
	rig.Until(t, "the rest comes", func() bool { return strings.Count(output(), "<hidden>") >= 2 })
	if err := os.Remove(gate); err != nil {
		t.Fatal(err)
	}
	live.Wait()
	s.shows("the live output", output(), "password=<hidden>")

	rig.Run(t, s.Program("minion"), "call", "-c", minion.Dir, "cmd.run", "echo one-s3cr3t")
	rig.Until(t, "the master has the call", func() bool { return strings.Contains(events.Stdout(), `["echo <hidden>"]`) })
	s.shows("the minion's log", minion.Log(), "logged <hidden>")
	s.shows("the master's log", s.Master.Log())
	s.shows("the journal", s.read(minion.State("journal.db")))
	s.shows("the store", s.read(s.Master.State("store.db")))
}

func TestSecretsFromTheMineAndFromOtherJobsAreMasked(t *testing.T) {
	tree := files{
		"base/top.sls":   "base: {a: [p]}",
		"base/p.sls":     "password: one-s3cr3t",
		"states/app.sls": "echo {{ salt['mine.get']('a', 'join_token').a }}: cmd.run",
	}
	s := newSite(t, tree, "secret_keys: [pin]", "file_roots: {base: [states]}")
	s.minion("a")
	s.minion("b")
	s.MustCtl("a", "mine.send", "join_token", "mine_function=pillar.get", "key=password", "allow_tgt=b")
	s.shows("the run", s.MustCtl("b", "state.apply", "app"), "echo <hidden>")
	s.gives(`{"a":"one-s3cr3t"}`, "b", "mine.get", "a", "join_token")

	jid := s.Async("b", "cmd.run", "while kill -0 $PPID; do sleep 1; done; true --pin two-s3cr3t")
	s.AwaitState(jid, "b", jobs.Running)
	s.shows("the running jobs", s.MustCtl("b", "saltutil.running"), "--pin <hidden>")
}

func TestSealedJobsOutliveTheMastersKey(t *testing.T) {
	s := newSite(t, secretPillar())
	minion := s.minion("a")
	shown := s.Async("a", "pillar.get", "db:password")
	s.MustCtl("job", "wait", shown)
	minion.Stop()
	s.AwaitConnected("a", false)
	written := filepath.Join(t.TempDir(), "written")
	waiting := s.Async("a", "cmd.run", "echo $X >"+written, "env={X: five-s3cr3t}", "--deliver-within", "1h")

	early := filepath.Join(t.TempDir(), "early.tar")
	s.MustCtl("backup", early)
	first := strings.TrimSpace(s.MustCtl("key", "finger", "--of-master"))
	s.MustCtl("key", "rotate")
	s.Master.Kill()
	s.Master.Start()
	minion.Start()
	s.MustCtl("job", "wait", waiting)
	if got := s.read(written); got != "five-s3cr3t\n" {
		t.Errorf("the job got %q", got)
	}
	s.MustCtl("key", "retire", first, "--force", "-y")
	backup := filepath.Join(t.TempDir(), "backup.tar")
	s.MustCtl("backup", backup)
	s.shows("the backup", s.read(backup))

	// The early backup has only the retired key, which a restore does not bring back.
	s.Master.Stop()
	for file, restored := range map[string]*rig.Fleet{backup: rig.New(t, bin), early: s.Fleet} {
		result := rig.Run(t, restored.Program("master"), "-c", restored.Master.Dir, "restore", "--force", file)
		if result.Status != 0 {
			t.Fatalf("%+v", result)
		}
		restored.Master.Start()
		if got := restored.MustCtl("job", "wait", shown); !strings.Contains(got, "one-s3cr3t") {
			t.Errorf("restored from %s, the master shows %s", file, got)
		}
	}
}

func TestAScheduledPillarIsSealedInTheJournal(t *testing.T) {
	s := newSite(t, secretPillar())
	minion := s.minion("a")
	s.MustCtl("a", "saltutil.refresh_pillar")
	s.MustCtl("a", "schedule.add", "shown", "function=pillar.get", "job_args=[db]", "seconds=1")
	s.Master.Stop()
	journalled := func() int { return strings.Count(minion.Log(), `"journalled":true`) }
	before := journalled()
	rig.Until(t, "a result waits", func() bool { return journalled() > before })
	minion.Kill()
	s.shows("the journal", s.read(minion.State("journal.db")))

	// The next process has no schedule, so a result can come only from the journal.
	if err := os.Remove(minion.State("schedule")); err != nil {
		t.Fatal(err)
	}
	s.Master.Start()
	events := s.BeginCtl("events", "--since", "1h", "--match", "salt/job/*/ret/a", "--count", "1", "--out=jsonl")
	minion.Start()
	lines := strings.Split(strings.TrimSpace(events.Wait().Stdout), "\n")
	jid := rig.Decode[struct{ Data struct{ JID string } }](t, lines[len(lines)-1]).Data.JID
	if got := s.MustCtl("job", "wait", jid); !strings.Contains(got, "one-s3cr3t") {
		t.Errorf("the master got %s", got)
	}
}

func TestTheURLsOfAStateFileLoseTheirPasswords(t *testing.T) {
	s := newSite(t, files{"states/app.sls": `
https://me:one-s3cr3t@git.example/a.git: test.nop
fetch:
  cmd.run:
    - name: echo $FROM
    - env: {FROM: 'ftp://me:two-s3cr3t@files.example/'}
last:
  test.nop: [require: [fetch]]
`}, "file_roots: {base: [states]}")
	s.minion("a")
	s.shows("the run", s.MustCtl("a", "state.apply", "app", "--out=json"),
		"test_|-https://me:<hidden>@git.example/a.git", "ftp://me:<hidden>@files.example/")
	s.shows("one id", s.MustCtl("a", "state.sls_id", "last", "app", "--out=json"), "ftp://me:<hidden>@files.example/")
}
