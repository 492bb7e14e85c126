package grains

import (
	"context"
	"errors"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/minion/internal/extension"
	"brine/minion/internal/module"
	"brine/minion/internal/module/saltutil"

	readers "brine/internal/module/grains"
	"brine/internal/value"
	"brine/internal/value/valuetest"
	"brine/minion/internal/grains"
	"brine/minion/internal/scope"
)

type noDNS struct{}

func (noDNS) LookupCNAME(context.Context, string) (string, error) { return "", errors.ErrUnsupported }
func (noDNS) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return nil, errors.ErrUnsupported
}

type minion struct {
	*testing.T
	functions module.Functions
	static    *value.Map
	staticErr error
}

func newMinion(t *testing.T) *minion {
	m := &minion{T: t}
	m.static = valuetest.JSON(t, `{"role":"web","site":{"name":"north","rack":4},"disks":[{"sda":1},"sdb"]}`).(*value.Map)
	store, err := grains.Open(grains.Options{ID: "web1", Static: m.static, File: filepath.Join(t.TempDir(), "grains"), Resolver: noDNS{}})
	if err != nil {
		t.Fatal(err)
	}
	send := func(context.Context) {}
	refresh := saltutil.Module(saltutil.Options{
		Grains: store, SendGrains: send, StaticGrains: func() (*value.Map, error) { return m.static, m.staticErr },
		Extensions: extension.Open(extension.Options{Dir: t.TempDir()}),
	})
	read := scope.New(scope.Options{Grains: store.All}).Jobs(readers.Functions())
	m.functions = slices.Concat(Module(store, send).Functions, refresh.Functions, read)
	return m
}

// run takes a command whose words have a bar between them.
func (m *minion) run(command string) (result value.Value, retcode int, err error) {
	words := strings.Split(command, "|")
	function, call := m.functions.Find(words[0]), &module.Call{}
	args, err := function.Bind(words[1:])
	if err != nil {
		m.Fatalf("%s: %v", command, err)
	}
	result, err = function.Run(m.Context(), call, args)
	return result, call.Retcode, err
}

func (m *minion) want(command, document string) {
	m.Helper()
	got, retcode, err := m.run(command)
	if err != nil || retcode != 0 {
		m.Errorf("%s: returned %v, code %d, error %v", command, got, retcode, err)
	} else if !value.Equal(got, valuetest.JSON(m, document)) {
		m.Errorf("%s: got %s, want %s", command, value.Repr(got), document)
	}
}

func (m *minion) wantFailure(command, hint string) {
	m.Helper()
	before, _, _ := m.run("grains.items")
	got, retcode, err := m.run(command)
	if err != nil {
		got, retcode = value.Text(err.Error()), 1
	}
	if retcode == 0 || !strings.Contains(value.Str(got), hint) {
		m.Errorf("%.80s: got %.200s with code %d, want a failure that says %q", command, value.Str(got), retcode, hint)
	}
	if after, _, _ := m.run("grains.items"); !value.Equal(before, after) {
		m.Errorf("%.80s failed but changed the grains", command)
	}
}

func TestReading(t *testing.T) {
	m := newMinion(t)
	m.want("grains.get|site:rack", `4`)
	m.want("grains.get|site/name|delimiter=/", `"north"`)
	m.want("grains.get|disks:sda", `1`)
	m.want("grains.get|nothing", `""`)
	m.want("grains.get|nothing|[1]", `[1]`)
	m.want("grains.item|role|site:rack|nothing", `{"role":"web","site:rack":4,"nothing":""}`)
	m.want("grains.item|nothing|default=7", `{"nothing":7}`)
	m.want("grains.item|id|host|role|sanitize=True", `{"id":"MINION.DOMAINNAME","host":"MINION","role":"web"}`)
	m.want("grains.has_value|site:rack", `true`)
	m.want("grains.has_value|site:row", `false`)

	items, _, _ := m.run("grains.items|sanitize=True")
	if id, _ := items.(*value.Map).Get("id"); id != value.Text("MINION.DOMAINNAME") {
		t.Errorf("the sanitized id is %v", id)
	}
	m.want("grains.get|id", `"web1"`)
	var names []string
	for name := range items.(*value.Map).All() {
		names = append(names, value.Str(name))
	}
	slices.Sort(names)
	m.want("grains.ls", `["`+strings.Join(names, `","`)+`"]`)
}

func TestSetting(t *testing.T) {
	m := newMinion(t)
	m.want("grains.setval|role|db", `{"role":"db"}`)
	m.want("grains.setvals|{a: 1, b: [x]}", `{"a":1,"b":["x"]}`)
	m.want("grains.item|role|a|b", `{"role":"db","a":1,"b":["x"]}`)
	m.want("grains.setval|a|None|destructive=True", `{"a":null}`)
	m.want("grains.has_value|a", `false`)
	m.wantFailure("grains.setvals|{c: 1, id: db1}", "cannot be set")
	m.wantFailure("grains.setval||1", "needs a name")
	m.wantFailure("grains.setval|os|None|destructive=True", "grains.delval")
	m.want("grains.setval|half|"+strings.Repeat("x", grains.MaxSize/2), `{"half":"`+strings.Repeat("x", grains.MaxSize/2)+`"}`)
	m.wantFailure("grains.setval|more|"+strings.Repeat("x", grains.MaxSize/2), "limit")
}

func TestLists(t *testing.T) {
	m := newMinion(t)
	m.want("grains.append|tags|a", `{"tags":["a"]}`)
	m.want("grains.append|tags|a", `"a is already in tags"`)
	m.want("grains.append|tags|[a, b, 3]", `{"tags":["a","b",3]}`)
	m.want("grains.remove|tags|b", `{"tags":["a",3]}`)
	m.want("grains.remove|tags|b", `"b is not in tags"`)
	m.want("grains.remove|nothing|b", `"b is not in nothing"`)
	m.want("grains.get|tags", `["a",3]`)
	m.want("grains.append|site:new:uses|x", `{"site":{"name":"north","rack":4,"new":{"uses":["x"]}}}`)
	m.want("grains.remove|site/new/uses|x|delimiter=/", `{"site":{"name":"north","rack":4,"new":{"uses":[]}}}`)
	m.want("grains.append|disks:sda|2|convert=True", `{"disks":[{"sda":[1,2]},"sdb"]}`)
	m.want("grains.append|disks:-1|sdc|convert=True", `{"disks":[{"sda":[1,2]},["sdb","sdc"]]}`)
	m.wantFailure("grains.append|role|db", "convert=True")
	m.wantFailure("grains.append|role:sub|db", "has no key")
	m.wantFailure("grains.remove|role|web", "not a list")
	m.wantFailure("grains.append|id|x|convert=True", "cannot be set")
	m.wantFailure("grains.append|"+strings.Repeat("a:", 200)+"a|x", "steps")
	m.want("grains.append|role|db|convert=True", `{"role":["web","db"]}`)
}

func TestDeleting(t *testing.T) {
	m := newMinion(t)
	done := func(changes string) string { return `{"comment":"","result":true,"changes":` + changes + `}` }
	m.wantFailure("grains.delkey|role", "configuration")
	m.wantFailure("grains.delval|site", "force=True")
	m.wantFailure("grains.delval|id", "cannot be set")
	m.want("grains.delval|role", done(`{"role":null}`))
	m.want("grains.get|role", `null`)
	m.want("grains.delkey|role", done(`{"role":null}`))
	m.want("grains.get|role", `"web"`)
	m.want("grains.delkey|site:rack", done(`{"site":{"name":"north"}}`))
	m.want("grains.delkey|disks:1", done(`{"disks":[{"sda":1}]}`))
	m.want("grains.delkey|site|force=True", done(`{"site":null}`))
	m.want("grains.get|site:rack", `4`)
	m.want("grains.delkey|nothing", done(`{"nothing":null}`))
	m.want("grains.delkey|no:such", `{"comment":"there is nothing to delete","result":true,"changes":{}}`)

	if _, _, err := m.run("grains.setval|ports|{80: http}"); err != nil {
		t.Fatal(err)
	}
	m.want("grains.delkey|ports:80", done(`{"ports":{}}`))
}

func TestRefresh(t *testing.T) {
	m := newMinion(t)
	m.want("grains.setval|kept|1", `{"kept":1}`)
	m.static = value.NewMap().Set("role", value.Text("db"))
	m.want("saltutil.refresh_grains|refresh_pillar=False", `true`)
	m.want("grains.item|role|site|kept", `{"role":"db","site":"","kept":1}`)

	m.static = value.NewMap().Set("big", value.Text(strings.Repeat("x", grains.MaxSize)))
	m.wantFailure("saltutil.refresh_grains", "limit")
	m.static, m.staticErr = nil, errors.New("minion:3: bad indentation")
	m.wantFailure("saltutil.refresh_grains", "minion:3")
}
