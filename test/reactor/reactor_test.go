//go:build unix

// Package reactor_test follows events and reactions through a fleet of real processes.
package reactor_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"brine/internal/api"
	"brine/test/rig"
)

var bin string

func TestMain(m *testing.M) { os.Exit(rig.Main(&bin, m.Run)) }

type event struct {
	Tag  string
	Data struct {
		ID, Cmd, Tag, Reason, Kind, Error string
		Data                              json.RawMessage
	}
}

func decode(t *testing.T, lines string) (events []event) {
	for line := range strings.Lines(lines) {
		events = append(events, rig.Decode[event](t, line))
	}
	return events
}

// await returns the first events with a tag since the master started.
func await(t *testing.T, fleet *rig.Fleet, match, count string) []event {
	t.Helper()
	events := decode(t, fleet.MustCtl("events", "--match", match, "--since", "1h", "--count", count, "--out=jsonl"))
	if events[0].Tag != api.GapTag || events[0].Data.Reason != "history" {
		t.Fatalf("the reader was not told that the master is younger than an hour: %+v", events[0])
	}
	return events[1:]
}

func call(fleet *rig.Fleet, minion *rig.Daemon, args ...string) rig.Result {
	return rig.Run(fleet.T, append([]string{fleet.Program("minion"), "call", "-c", minion.Dir}, args...)...)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %s", part, text)
		}
	}
}

func TestTextOfAnotherMinionIsNeverRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	notes, made := filepath.Join(dir, "notes"), filepath.Join(dir, "made")
	for name, content := range map[string]string{
		"shell.sls": "a: {local.cmd.run: [tgt: db, arg: ['echo {{ data.data.text }}']]}",
		"pass.sls":  "a: {local.state.apply: [tgt: db, kwarg: {mods: note, pillar: {text: {{ data.data.text }}}}]}",
		"note.sls":  "note:\n  cmd.run:\n    - name: printf %s {{ pillar.text|quote }} >" + notes + "\n",
		"mine.sls":  "note:\n  cmd.run:\n    - name: echo {{ salt['mine.get']('web', 'text').web }}\n",
	} {
		rig.WriteFile(t, filepath.Join(dir, name), content)
	}
	fleet := rig.New(t, bin)
	fleet.Master.Configure("file_roots: {base: ["+dir+"]}", "reactor_role: admin",
		"reactor: [{shell: ['salt://shell.sls']}, {pass: ['salt://pass.sls']}]")
	fleet.Master.Start()
	web := fleet.NewMinion("web")
	fleet.Enrol(fleet.NewMinion("db"), web)
	text := "hi; touch " + made + "\nevil:\n  cmd.run:\n    - name: touch " + made + " #"
	data, _ := json.Marshal(map[string]string{"text": text})

	call(fleet, web, "event.send", "shell", string(data))
	contains(t, await(t, fleet, "salt/reactor/error", "1")[0].Data.Error, "filter quote")
	call(fleet, web, "mine.send", "text", "mine_function=test.echo", text)
	contains(t, fleet.Ctl("db", "state.apply", "mine").Stdout, "filter quote")
	call(fleet, web, "event.send", "pass", string(data))
	rig.Until(t, "the state has written the text whole", func() bool {
		written, _ := os.ReadFile(notes)
		return string(written) == text
	})
	if _, err := os.Stat(made); err == nil {
		t.Error("the text ran as a command")
	}
}

func TestReactions(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	pool := filepath.Join(dir, "pool.conf")
	for name, content := range map[string]string{
		"start.sls": "update_pool:\n  local.state.apply:\n    - tgt: lb\n    - args:\n      - mods: pool\n      - queue: true\n",
		"pool.sls":  pool + ":\n  file.managed:\n    - source: salt://pool.jinja\n    - template: jinja\n",
		"pool.jinja": "{% for id, port in salt['mine.get']('web*', 'port')|dictsort %}" +
			"server {{ id }}:{{ port }}\n{% endfor %}",
		"echo.sls":   "a: {local.test.echo: [tgt: {{ data.id }}, arg: ['{{ data.data.text }}']]}",
		"denied.sls": "a: {local.cmd.run: [tgt: lb, arg: [id]]}",
		"loop.sls":   "a: {local.event.send: [tgt: lb, arg: [loop]]}",
		"accept.sls": "{% if data.act == 'pend' and data.id == 'web2' %}a: {wheel.key.accept: [match: {{ data.id }}]}{% endif %}",
		"fire.sls": "changes: {test.succeed_with_changes: [fire_event: true]}\nnamed: {test.nop: [fire_event: my/name]}\n" +
			"st/sent: {event.send: [data: {a: 1}, b: 2]}\nst/idle: {event.wait: [watch: [named]]}\nst/watched: {event.wait: [watch: [changes]]}",
	} {
		rig.WriteFile(t, filepath.Join(dir, name), content)
	}
	settings := []string{
		"file_roots: {base: [" + dir + "]}", "reactor_role: auto",
		"roles: {auto: {run: {lb: [state.apply, test.echo, event.send]}, keys: [accept]}}",
	}
	rules := "reactor: [{'salt/minion/web*/start': [" + dir + "/start.sls]}, {salt/auth: ['salt://accept.sls']}, " +
		"{echo: ['salt://echo.sls']}, {loop: ['salt://loop.sls']}"
	fleet := rig.New(t, bin)
	fleet.Master.Configure(append(settings, rules+"]")...)
	fleet.Master.Start()
	lb := fleet.NewMinion("lb")
	fleet.Enrol(lb)

	t.Run("the load balancer lists each web minion that starts", func(t *testing.T) {
		fleet.Enrol(fleet.NewMinion("web1", "mine_functions: {port: [mine_function: test.echo, '81']}"))
		rig.Until(t, "web1 is listed", func() bool { return slices.Contains(rig.Lines(pool), "server web1:81") })
		// A reaction accepts this one's key.
		fleet.NewMinion("web2", "mine_functions: {port: [mine_function: test.echo, '82']}").Launch()
		rig.Until(t, "both are listed", func() bool {
			return strings.HasPrefix(strings.Join(rig.Lines(pool), ","), "server web1:81,server web2:82")
		})
		contains(t, fleet.MustCtl("audit", "--user", "reactor", "--out=jsonl"),
			dir+"/start.sls, for the event salt/minion/web2/start", "salt://accept.sls, for the event salt/auth")
	})
	t.Run("data stays data", func(t *testing.T) {
		const text = `"']]}\nevil: {local.test.echo: [tgt: lb, arg: ['x"`
		call(fleet, lb, "event.send", "echo", `{"text": `+text+`}`)
		rig.Until(t, "the job is done", func() bool { return strings.Contains(fleet.MustCtl("job", "list", "--out=jsonl"), "test.echo") })
		reader := fleet.BeginCtl("events", "--match", "salt/job/*/ret/lb", "--since", "1h", "--out=jsonl")
		rig.Until(t, "the text comes back whole", func() bool { return strings.Contains(reader.Stdout(), `"return": `+text) })
	})
	t.Run("a reload adds a rule, which the role limits", func(t *testing.T) {
		fleet.Master.Configure(append(settings, rules+", {denied: ['salt://denied.sls']}]")...)
		fleet.Master.Signal(syscall.SIGHUP)
		fleet.Master.AwaitLog("reloaded")
		call(fleet, lb, "event.send", "denied")
		contains(t, await(t, fleet, "salt/reactor/error", "1")[0].Data.Error, "reactor may not run cmd.run")
		contains(t, fleet.MustCtl("audit", "--refused", "--out=jsonl"), "salt://denied.sls, for lb's event denied")
	})
	t.Run("a loop through event.send ends", func(t *testing.T) {
		call(fleet, lb, "event.send", "loop")
		contains(t, await(t, fleet, "salt/reactor/error", "2")[1].Data.Kind, "loop")
	})
	t.Run("states send events", func(t *testing.T) {
		fleet.MustCtl("lb", "state.apply", "fire", "test=true", "queue=true")
		jid := fleet.Async("lb", "state.apply", "fire", "queue=true")
		results, sent := await(t, fleet, "salt/state_result/*", "2"), await(t, fleet, "st/*", "2")
		got := []string{results[0].Tag, results[1].Tag, sent[0].Tag + string(sent[0].Data.Data), sent[1].Tag}
		want := []string{"salt/state_result/" + jid + "/lb/changes", "salt/state_result/" + jid + "/lb/my/name", `st/sent{"b": 2, "a": 1}`, "st/watched"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		contains(t, string(results[0].Data.Data), `{"ret": {"name": "changes"`)
	})
}

func TestEventsOutlastAnOutage(t *testing.T) {
	t.Parallel()
	pillar := t.TempDir()
	rig.WriteFile(t, filepath.Join(pillar, "top.sls"), "base: {'*': [all]}")
	rig.WriteFile(t, filepath.Join(pillar, "all.sls"), "{shown: 1, secret: 2}")
	fleet := rig.New(t, bin, "pillar_roots: {base: ["+pillar+"]}")
	fleet.Master.Start()
	web := fleet.NewMinion("web", "grains: {role: shop}")
	fleet.Enrol(web)

	for want, args := range map[string][]string{
		"the master's alone": {"event.send", "Salt/minion/db/start"},
		"leave --local out":  {"--local", "event.send", "t"},
		"a list of keys":     {"event.send", "t", "with_pillar=shown"},
		"as data":            {"event.send", "t", "with_env=true"},
	} {
		if result := call(fleet, web, args...); result.Status == 0 || !strings.Contains(result.Stdout+result.Stderr, want) {
			t.Errorf("%q gave %+v", args, result)
		}
	}
	fleet.MustCtl("web", "event.send", "shop/0", "{build: 42}", "id=db", "with_grains=[role]", "with_pillar=[shown]")
	got := await(t, fleet, "shop/*", "1")[0].Data
	const want = `{"grains": {"role": "shop"}, "pillar": {"shown": 1}, "id": "db", "build": 42}`
	if got.ID != "web" || got.Cmd != "_minion_event" || got.Tag != "shop/0" || string(got.Data) != want {
		t.Errorf("got %+v with %s", got, got.Data)
	}

	reader := fleet.BeginCtl("events", "--match", "shop/*", "--count", "3", "--out=jsonl")
	rig.Until(t, "it listens", func() bool { return strings.Contains(reader.Stderr(), "Listening") })
	fleet.Master.Kill()
	call(fleet, web, "event.send", "shop/1")
	call(fleet, web, "event.fire_master", "text", "shop/2")
	web.Kill()
	fleet.Master.Start()
	rig.Until(t, "it is told of the break", func() bool { return strings.Contains(reader.Stdout(), "reconnected") })
	web.Start()
	fleet.AwaitConnected("web", true)
	fleet.MustCtl("web", "event.send", "shop/3")
	var tags []string
	for _, each := range decode(t, reader.Wait().Stdout) {
		tags = append(tags, each.Tag)
	}
	if !slices.Equal(tags, []string{api.GapTag, "shop/1", "shop/2", "shop/3"}) {
		t.Errorf("the reader got %q", tags)
	}
}
