//go:build unix

package mine_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/test/rig"
)

var bin string

func TestMain(m *testing.M) { os.Exit(rig.Main(&bin, m.Run)) }

type site struct {
	*rig.Fleet
	t *testing.T
}

func newSite(t *testing.T, tree map[string]string, config ...string) site {
	t.Parallel()
	s := site{rig.New(t, bin, append(config, "auto_accept: true", "pillar_roots: {base: [pillar]}", "file_roots: {base: [salt]}")...), t}
	for name, content := range tree {
		rig.WriteFile(t, filepath.Join(s.Master.Dir, name), content)
	}
	s.Master.Start()
	return s
}

func compact(text string) string {
	var out bytes.Buffer
	if json.Compact(&out, []byte(text)) != nil {
		return text
	}
	return out.String()
}

func (s site) json(args ...string) string {
	s.t.Helper()
	return compact(s.MustCtl(append([]string{"--out=json"}, args...)...))
}

func (s site) gives(want, minion string, args ...string) {
	s.t.Helper()
	if got := s.json(append([]string{minion}, args...)...); got != fmt.Sprintf("{%q:%s}", minion, want) {
		s.t.Errorf("%s %q:\n got %s\nwant %s", minion, args, got, want)
	}
}

func (s site) fails(text string, args ...string) {
	s.t.Helper()
	if result := s.Ctl(args...); result.Status == 0 || !strings.Contains(result.Stdout+result.Stderr, text) {
		s.t.Errorf("ctl %q: got %+v, want a failure with %q", args, result, text)
	}
}

func (s site) awaitMine(want, target, name string) {
	s.t.Helper()
	rig.Until(s.t, "the mine has "+want, func() bool { return s.json("run", "mine.get", target, name) == want })
}

func TestMinionsShareEntries(t *testing.T) {
	backends := filepath.Join(t.TempDir(), "backends")
	s := newSite(t, map[string]string{
		"pillar/top.sls": "base: {web2: [web], lb: [lb]}",
		"pillar/web.sls": "mine_functions: {addr: [{mine_function: test.echo}, 10.0.0.2]}",
		"pillar/lb.sls":  "tier: front",
		"salt/lb.sls":    backends + ":\n  file.managed: [{source: 'salt://backends'}, {template: jinja}]",
		"salt/backends":  "{% for id, addr in salt['mine.get']('web*', 'addr').items() %}{{ id }}={{ addr }} {% endfor %}",
	})
	web2 := s.NewMinion("web2")
	s.Enrol(s.NewMinion("lb"), web2, s.NewMinion("web1", "grains: {role: web}",
		"mine_functions: {test.ping: [], broken: {mine_function: no.such}, addr: {mine_function: test.echo, text: 10.0.0.1}}"))
	s.awaitMine(`{"web1":"10.0.0.1","web2":"10.0.0.2"}`, "*", "addr")

	s.MustCtl("lb", "state.apply", "lb")
	s.gives(`"web1=10.0.0.1 web2=10.0.0.2 "`, "lb", "file.read", backends)
	s.gives(`{"addr":{"web1":"10.0.0.1"},"test.ping":{"web1":true}}`, "lb", "mine.get", "role:web", "test.ping,addr", "grain")
	s.gives(`{"addr":{"web2":"10.0.0.2"}}`, "web1", "mine.get", "[web1, web2]", "[addr]", "expr_form=list", "exclude_minion=True")
	s.gives(`{"test.ping":[],"addr":{"test.echo":[{"text":"10.0.0.1"}]}}`, "web1", "mine.valid")
	s.gives(`null`, "lb", "mine.update")
	s.fails("cannot target by pillar", "lb", "mine.get", "web* and I@tier:front", "addr", "compound")
	s.fails("( web*", "lb", "mine.get", "( web*", "addr", "compound")

	for kind, allow := range map[string]string{"glob": "l*", "pillar": "tier:front"} {
		s.gives(`true`, "web1", "mine.send", "secret", kind, "mine_function=test.echo", "allow_tgt="+allow, "allow_tgt_type="+kind)
		s.gives(`{"web1":"`+kind+`"}`, "lb", "mine.get", "*", "secret")
		s.gives(`{}`, "web2", "mine.get", "*", "secret")
	}
	s.fails("allow_tgt", "web1", "mine.send", "test.ping", "allow_tgt=")
	s.fails("allow_tgt", "web1", "mine.send", "test.ping", "allow_tgt=nowhere", "allow_tgt_type=nodegroup")

	// The entry whose function fails keeps its value, and the others are written.
	s.fails(`"addr" is not updated`, "web1", "mine.update", "clear=True", "mine_functions={addr: [{mine_function: cmd.run}, exit 3], test.true: [], test.ping: {allow_tgt: nowhere, allow_tgt_type: nodegroup}}")
	if got := s.json("run", "cache.mine", "web1"); got != `{"web1":{"addr":"10.0.0.1","test.ping":true,"test.true":true}}` {
		t.Errorf("cache.mine: %s", got)
	}
	status := rig.Decode[map[string]map[string]struct{ Age, Size *int }](t, s.json("run", "mine.status"))["web1"]["test.true"]
	if status.Age == nil || *status.Age > 60 || *status.Size != 1 {
		t.Errorf("mine.status: %+v", status)
	}
	s.gives(`true`, "web1", "mine.delete", "addr")
	s.gives(`{"web2":"10.0.0.2"}`, "lb", "mine.get", "*", "addr")
	s.gives(`true`, "web1", "mine.flush")
	s.gives(`{}`, "lb", "mine.get", "*", "test.true")

	web2.Stop()
	s.MustCtl("key", "delete", "-y", "web2")
	web2.Configure("mine_enabled: false")
	s.Enrol(web2)
	s.gives(`{}`, "lb", "mine.get", "*", "addr")
}

func TestLargeAnswersAndLimits(t *testing.T) {
	s := newSite(t, nil)
	file := filepath.Join(t.TempDir(), "large")
	rig.WriteFile(t, file, strings.Repeat("x", 900<<10))
	s.Enrol(s.NewMinion("a"), s.NewMinion("b"), s.NewMinion("c"))
	s.MustCtl("*", "mine.send", "large", file, "mine_function=file.read")
	got := rig.Decode[map[string]map[string]string](t, s.json("a", "mine.get", "*", "large"))["a"]
	if len(got) != 3 || len(got["a"])+len(got["b"])+len(got["c"]) != 3*900<<10 {
		t.Errorf("got %d entries over several pages, want 3 whole ones", len(got))
	}
	for _, name := range []string{"2", "3", "4"} {
		s.MustCtl("a", "mine.send", name, file, "mine_function=file.read")
	}
	s.fails("make room", "a", "mine.send", "5", file, "mine_function=file.read")
	rig.WriteFile(t, file, strings.Repeat("x", 1<<20))
	s.fails("over the mine's limit", "b", "mine.send", "large", file, "mine_function=file.read")
}

func TestStartEventFollowsTheMine(t *testing.T) {
	s := newSite(t, nil)
	events := s.BeginCtl("events", "--out=jsonl")
	s.Enrol(s.NewMinion("probe"))
	rig.Until(t, "events are being read", func() bool {
		s.MustCtl("probe", "test.ping")
		return strings.Contains(events.Stdout(), "salt/job/")
	})
	s.Enrol(s.NewMinion("web", "mine_functions: {test.sleep: [0.3]}"))
	rig.Until(t, "the start event", func() bool { return strings.Contains(events.Stdout(), "salt/minion/web/start") })
	if before, _, _ := strings.Cut(events.Stdout(), "salt/minion/web/start"); !strings.Contains(before, "salt/minion/web/mine") {
		t.Errorf("the start came first:\n%s", events.Stdout())
	}
}

func TestEntriesFollowTheInterval(t *testing.T) {
	s := newSite(t, nil)
	file := filepath.Join(t.TempDir(), "load")
	rig.WriteFile(t, file, "low")
	definition := fmt.Sprintf("mine_functions: {file.read: [%q]}", file)
	s.Enrol(s.NewMinion("busy", definition, "mine_interval: 1s"), s.NewMinion("idle", definition, "mine_interval: 1s", "mine_enabled: false"))
	s.awaitMine(`{"busy":"low"}`, "*", "file.read")
	rig.WriteFile(t, file, "high")
	s.awaitMine(`{"busy":"high"}`, "*", "file.read")
}

func TestLocalCallsHaveTheirOwnMine(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin)
	minion := fleet.NewMinion("solo")
	call := func(args ...string) string {
		return compact(rig.Run(t, append([]string{fleet.Program("minion"), "call", "-c", minion.Dir, "--local", "--out=json"}, args...)...).Stdout)
	}
	call("mine.send", "test.echo", "hello")
	if got := call("mine.get", "s*", "test.echo") + call("mine.get", "web*", "test.echo"); got != `{"local":{"solo":"hello"}}{"local":{}}` {
		t.Error(got)
	}
}
